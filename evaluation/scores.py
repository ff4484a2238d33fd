"""Precision, recall and F at k, under three averages; and measures of order, MAP and nDCG.

>>> result = score([["dog", "cat", "sky"]], [{"dog", "grass", "ball", "sky"}], k=2)
>>> result.precision, result.recall
(0.5, 0.25)

Each average is a function of totals over items.
A resample only changes how often each item is counted, so one formula serves the score, its
interval and its significance test. Totals have a row for each resample, and every result has the
columns precision, recall and F.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from evaluation.answers import Edits, Matches
from evaluation.tally import Floats, Integers, Tally, mark

Average = Literal["micro", "image", "word"]
AVERAGES: tuple[Average, ...] = get_args(Average)
METRICS = ("precision", "recall", "f")


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Division in which 0/0 is 0, as in trec_eval."""
    return numerator / np.where(denominator == 0, 1, denominator)


def from_counts(counts: Floats) -> Floats:
    """P = correct/proposed, R = correct/relevant, F = 2·correct/(proposed + relevant)."""
    correct, proposed, relevant = counts.T
    precision, recall = ratio(correct, proposed), ratio(correct, relevant)
    return np.stack([precision, recall, ratio(2 * correct, proposed + relevant)], axis=-1)


def with_f(precision: Floats, recall: Floats) -> Floats:
    f = ratio(2 * precision * recall, precision + recall)
    return np.stack([precision, recall, f], axis=-1)


def per_image(tally: Tally) -> Floats:
    """Each covered item's precision, recall and F."""
    return from_counts(tally.counts)


def weighted(tally: Tally, average: Average, weights: Floats) -> Floats:
    """The average for each row of `weights`, which says how many times each item counts."""
    if average == "micro":
        return from_counts(weights @ tally.counts)
    if average == "image":
        return ratio(weights @ per_image(tally), weights.sum(axis=1, keepdims=True))
    if average != "word":
        raise ValueError(f"no average is called {average!r}: choose from {', '.join(AVERAGES)}")
    correct, proposed, relevant = tally.word_counts
    vocabulary_size = np.count_nonzero(weights @ relevant, axis=1).astype(np.float64)
    # A word that is never right adds nothing to either sum.
    found = np.unique(correct.indices)
    hits = weights @ correct[:, found]
    precision = ratio(hits, weights @ proposed[:, found]).sum(axis=1)
    recall = ratio(hits, weights @ relevant[:, found]).sum(axis=1)
    return with_f(ratio(precision, vocabulary_size), ratio(recall, vocabulary_size))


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


def average_precision(tally: Tally, k: int) -> Floats:
    """For each covered item, the sum of the precision at each hit, over the size of its gold.

    Its mean is trec_eval's `map_cut`.

    >>> average_precision(mark([["sky", "dog"]], [{"dog", "ball"}]), 10).tolist()
    [0.25]
    """
    top = tally.at(k)
    items = top.item[top.hit]
    precisions = _places(items) / _places(top.item)[top.hit]
    return ratio(_by_item(top, precisions), top.counts[:, 2])


def ndcg(tally: Tally, k: int) -> Floats:
    """For each covered item, the sum of 1 / log2(1 + place) over its hits, over the most possible.

    Every gold word has a gain of 1. Its mean is trec_eval's `ndcg_cut`.
    """
    top = tally.at(k)
    ideal = np.cumsum([0, *(1 / np.log2(np.arange(k) + 2))])
    gains = 1 / np.log2(1 + _places(top.item)[top.hit])
    return ratio(_by_item(top, gains), ideal[np.minimum(top.counts[:, 2], k).astype(int)])


def _places(items: Integers) -> Integers:
    """Each entry's place within its item, from 1. Unlike a rank, it skips words struck out."""
    return np.arange(len(items)) - np.searchsorted(items, items) + 1


def _by_item(tally: Tally, of_hits: Floats) -> Floats:
    sums = np.bincount(tally.item[tally.hit], of_hits, minlength=len(tally.covered))
    return sums.astype(np.float64)[tally.covered]
