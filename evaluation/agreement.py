"""Plain measures of how far people agree. Krippendorff's alpha is in `evaluation.alpha`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from evaluation.answers import Answers, Measure, undefined

MAJORITY = 3


def vote_spread(items: Sequence[Mapping[str, int]]) -> dict[int, int]:
    """How many keywords got one vote, two, and so on, from each item's `votes`."""
    spread = Counter(count for item in items for count in item.values())
    return {count: spread[count] for count in range(1, max(spread, default=0) + 1)}


def majority_share(items: Sequence[Mapping[str, int]]) -> Measure:
    """The 2009 paper's agreement: the share of all keywords that three or more people gave."""
    spread = vote_spread(items)
    if not spread:
        return undefined("nobody gave a keyword")
    agreed = sum(keywords for count, keywords in spread.items() if count >= MAJORITY)
    return Measure(agreed / sum(spread.values()))


def overlap(answers: Answers) -> Measure:
    """The mean share of their words that two people have in common: 2|A ∩ B| / (|A| + |B|).

    Two people who both chose nothing agree fully.
    """
    if len(answers) < 2:
        return undefined("fewer than two people answered")
    pairs = combinations(answers, 2)
    return Measure(fmean(2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0 for a, b in pairs))


def mean_overlap(items: Sequence[Answers]) -> Measure:
    overlaps = _overlaps(items).values()
    return Measure(fmean(overlaps)) if overlaps else undefined("no item has two answers")


def least_agreed(items: Sequence[Answers], count: int) -> list[tuple[int, float]]:
    """The index and overlap of the items with least overlap, lowest first."""
    return sorted(_overlaps(items).items(), key=lambda entry: entry[1])[:count]


def _overlaps(items: Sequence[Answers]) -> dict[int, float]:
    values = (overlap(answers).value for answers in items)
    return {index: value for index, value in enumerate(values) if value is not None}
