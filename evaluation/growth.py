"""Were five enough? The gold and the systems' ranking, had fewer people been asked.

Both use the union of answers, on the items that have the most answers.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from math import comb
from operator import add
from statistics import fmean

import numpy as np
from scipy import sparse

from evaluation.agreement import vote_spread
from evaluation.answers import Answers, Edits, votes
from evaluation.gold import union
from evaluation.scores import Average, summarise
from evaluation.tally import Flags, Tally, incidence, mark, vocabulary_of

PANELS = 10  # of each size: all that five people have, and a seeded sample for more


@dataclass(frozen=True)
class Stability:
    """Rankings by F from panels of `people`, against the ranking from everyone."""

    people: int
    tau: float | None  # mean Kendall's tau-b
    same_winner: float | None  # the share of panels that put the same systems first
    reason: str | None = None


def gold_growth(items: Sequence[Answers]) -> list[float]:
    """An item's mean number of keywords from one person, two, and so on, over all their orders."""
    people = max(map(len, items), default=0)
    full = [votes(answers) for answers in items if len(answers) == people]
    spread = vote_spread(full)
    growth = []
    for asked in range(1, people + 1):
        missed = {count: comb(people - count, asked) / comb(people, asked) for count in spread}
        growth.append(sum(spread[count] * (1 - missed[count]) for count in spread) / len(full))
    return growth


def ranking_stability(
    items: Sequence[Answers],
    runs: Mapping[str, Sequence[Sequence[str] | None]],
    k: int,
    average: Average = "micro",
    *,
    edits: Edits | None = None,
    seed: int = 0,
) -> list[Stability]:
    """One entry for each number of people, by exact matching."""
    people = max(map(len, items), default=0)
    full = [index for index, answers in enumerate(items) if len(answers) == people]
    golds = [union(items[index]) for index in full]
    vocabulary = vocabulary_of(golds)
    seats = [incidence([items[i][seat] for i in full], vocabulary) for seat in range(people)]
    marked = [mark([run[i] for i in full], golds, edits=edits).at(k) for run in runs.values()]
    tallies = [tally for tally in marked if len(tally)]
    givers = [_givers(tally, seats) for tally in tallies]

    def f_scores(panel: Sequence[int]) -> list[float]:
        gold_words = reduce(add, (seats[seat] for seat in panel)).sign()
        rescored = (
            replace(tally, gold_words=gold_words, hit=given[list(panel)].sum(axis=0) > 0)
            for tally, given in zip(tallies, givers, strict=True)
        )
        # Rounded, so that equal scores tie however their sums were ordered.
        return [round(summarise(tally, average).f or 0, 12) for tally in rescored]

    final = f_scores(range(people)) if people else []
    generator = random.Random(seed)
    return [
        _against(final, [f_scores(panel) for panel in _panels(people, size, generator)], size)
        for size in range(1, people + 1)
    ]


def _givers(tally: Tally, seats: Sequence[sparse.csr_array]) -> Flags:
    """Seats by proposed words: who gave each, so that no panel needs the run marked again."""
    given = np.zeros((len(seats), len(tally.hit)), dtype=bool)
    if tally.hit.any():
        given[:, tally.hit] = [seat[tally.item[tally.hit], tally.word[tally.hit]] for seat in seats]
    return given


def _panels(people: int, size: int, generator: random.Random) -> list[Sequence[int]]:
    if comb(people, size) <= PANELS:
        return list(combinations(range(people), size))
    return [generator.sample(range(people), size) for _ in range(PANELS)]


def _against(final: list[float], panels: list[list[float]], size: int) -> Stability:
    if len(final) < 2:
        return Stability(size, None, None, "a ranking needs at least two systems")
    if len(set(final)) == 1:
        return Stability(size, None, None, "all the systems tie")
    # A panel under which all the systems tie says nothing of their order: no correlation.
    taus = [kendall_tau(final, f) if len(set(f)) > 1 else 0.0 for f in panels]
    return Stability(size, fmean(taus), fmean(_winners(f) == _winners(final) for f in panels))


def kendall_tau(first: Sequence[float], second: Sequence[float]) -> float:
    """Tau-b, between two lists that each have at least two different values."""
    ours, theirs = (np.sign([a - b for a, b in combinations(x, 2)]) for x in (first, second))
    return float(np.clip(ours @ theirs / np.sqrt(ours @ ours) / np.sqrt(theirs @ theirs), -1, 1))


def _winners(scores: list[float]) -> set[int]:
    return {index for index, value in enumerate(scores) if value == max(scores)}
