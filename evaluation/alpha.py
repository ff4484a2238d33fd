"""Krippendorff's alpha: 1 − observed disagreement / the disagreement expected by chance."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations

import numpy as np

from evaluation.answers import Answers, Measure, Ticks, judgements, undefined
from evaluation.tally import Floats, incidence, vocabulary_of

BLOCK = 256  # answers compared with all the others at once, which bounds the memory

NO_PAIRS = undefined("nothing was judged by two people")
NO_VARIATION = undefined("every answer is the same, so chance agreement cannot be estimated")


def nominal_alpha(units: Iterable[Iterable[Hashable]]) -> Measure:
    """Alpha for categories. A unit lists the labels that it was given, with none for the absent."""
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for unit in units:
        labels = Counter(unit)
        if labels.total() > 1:
            observed += _unlike_pairs(labels) / (labels.total() - 1)
            totals.update(labels)
    if not totals:
        return NO_PAIRS
    if len(totals) == 1:
        return NO_VARIATION
    return Measure(1 - (totals.total() - 1) * observed / _unlike_pairs(totals))


def _unlike_pairs(labels: Counter[Hashable]) -> int:
    return labels.total() ** 2 - sum(count**2 for count in labels.values())


def tick_alpha(items: Sequence[Sequence[Ticks]]) -> Measure:
    """Nominal alpha over the words shown, each ticked or not by those who saw it."""
    units = (verdicts.values() for item in items for verdicts in judgements(item).values())
    return nominal_alpha(units)


def masi_alpha(items: Sequence[Answers]) -> Measure:
    """Alpha for sets of words, by the MASI distance (Passonneau 2006).

    The usual thresholds do not fit it: five people who share four of five words score 0.22.
    """
    items = [answers for answers in items if len(answers) > 1]
    totals = Counter(frozenset(answer) for answers in items for answer in answers)
    if not totals:
        return NO_PAIRS
    if len(totals) == 1:
        return NO_VARIATION
    pairs = [
        (len(first & second), len(first), len(second), 2 / (len(answers) - 1))
        for answers in items
        for first, second in combinations(answers, 2)
    ]
    shared, first_size, second_size, weight = np.array(pairs).T
    observed = weight @ (1 - _similarity(shared, first_size, second_size))
    expected = totals.total() ** 2 - _total_similarity(totals)
    return Measure(float(1 - (totals.total() - 1) * observed / expected))


def _similarity(shared: Floats, first: Floats, second: Floats) -> Floats:
    """MASI: Jaccard's index, times 1 for equal sets, 2/3 for a subset and 1/3 for other overlap."""
    either = first + second - shared
    monotonicity = (1 + (shared == first).astype(np.float64) + (shared == second)) / 3
    return np.where(either == 0, 1.0, monotonicity * shared / np.maximum(either, 1))


def _total_similarity(totals: Counter[frozenset[str]]) -> float:
    """Summed over all ordered pairs of answers.

    Pairs with no word in common add nothing, and a sparse product never visits them.
    """
    answers = incidence(list(totals), vocabulary_of(list(totals)))
    by_word = answers.T.tocsr()
    counts = np.array(list(totals.values()), dtype=np.float64)
    sizes = answers.sum(axis=1)
    total = float(totals[frozenset()] ** 2)
    for start in range(0, len(counts), BLOCK):
        shared = (answers[start : start + BLOCK] @ by_word).tocoo()
        first, second = shared.row + start, shared.col
        similarity = _similarity(shared.data, sizes[first], sizes[second])
        total += float((counts[first] * counts[second]) @ similarity)
    return total
