"""Precision, recall and F at k.

>>> result = score([["dog", "cat", "sky"]], [{"dog", "grass", "ball", "sky"}], k=2)
>>> result.precision, result.recall
(0.5, 0.25)
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from evaluation.averages import Average, weighted
from evaluation.matching import Edits, Matches
from evaluation.tally import Tally, mark


@dataclass(frozen=True)
class Score:
    """Ratios from 0 to 1; `reason` says why any of them is None."""

    items: int
    correct: int
    proposed: int
    relevant: int
    precision: float | None
    recall: float | None
    f: float | None
    reason: str | None = None


def score(
    ranked: Sequence[Sequence[str] | None],
    golds: Sequence[Set[str]],
    k: int,
    average: Average = "micro",
    *,
    matches: Matches | None = None,
    edits: Edits | None = None,
) -> Score:
    """Score each item's top k words against its gold; see `mark` for the arguments.

    `micro` sums the counts over items. `image` averages each item's P, R and F, where an item with
    no words or no gold counts as 0. `word` averages P and R over the gold's words, where a word
    never proposed has P = 0, and takes F from those two. Precision divides by the words proposed,
    which may be fewer than k.
    """
    return summarise(mark(ranked, golds, matches=matches, edits=edits).at(k), average)


def summarise(tally: Tally, average: Average = "micro") -> Score:
    """The score of a run that is already marked and cut."""
    items = len(tally)
    correct, proposed, relevant = (int(total) for total in tally.counts.sum(axis=0))
    precision, recall, f = weighted(tally, average, np.ones((1, items)))[0].tolist()
    reason = None
    if not items:
        precision = recall = f = None
        reason = "there is no item to score"
    elif not relevant and (not proposed or average == "word"):
        precision = recall = f = None
        reason = "the gold has no keywords"
    elif not relevant:
        recall, reason = None, "the gold has no keywords to recall"
    elif not proposed and average != "word":
        precision, reason = None, "the run proposed no keywords"
    return Score(items, correct, proposed, relevant, precision, recall, f, reason)


def curve(tally: Tally, depth: int, average: Average = "micro") -> list[Score]:
    """The score at each k from 1 to `depth`."""
    return [summarise(tally.at(k), average) for k in range(1, depth + 1)]
