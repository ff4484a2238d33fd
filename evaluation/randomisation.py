"""The studentised paired randomisation test, on the very average that a table shows.

If two runs are equally good, it should not matter in whose favour any image counts. The p-value is
the share of random swaps whose difference is at least as large as the real one, either way round.
benchmarks/significance.md has the method and its measured level (rule 16).
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluation.bootstrap import BATCH
from evaluation.scores import METRICS, Average, from_counts, per_image, ratio, summarise, with_f
from evaluation.significance import ROUNDING, Difference
from evaluation.tally import NOT_IN_GOLD, Flags, Floats, Tally

# Holm's correction multiplies the least p-value by the number of pairs, 91 for 14 systems.
SWAPS = 9999
TIE = 1e-6  # differences this close are equal but for rounding
_TYPICAL_SWAPS = 16
WORDS_AT_ONCE = 64  # with a batch of swaps, about what fits the processor's cache

Pair = tuple[str, str]


def randomisation_tests(
    runs: Mapping[str, Tally],
    average: Average = "micro",
    *,
    pairs: Sequence[Pair] = (),
    swaps: int = SWAPS,
    seed: int = 0,
) -> dict[Pair, dict[str, Difference]]:
    """Test these pairs of runs, or all, for each metric, on the items that both cover.

    The runs must be marked against the same golds. A difference is the first less the second.
    With few enough items every possible swap is tried, and the p-value is exact.
    """
    pairs = pairs or list(combinations(runs, 2))
    by_coverage: dict[bytes, list[Pair]] = defaultdict(list)
    for first, second in pairs:
        by_coverage[(runs[first].covered & runs[second].covered).tobytes()].append((first, second))
    results: dict[Pair, dict[str, Difference]] = {}
    for coverage, group in by_coverage.items():
        items = np.frombuffer(coverage, dtype=bool)
        tallies = {name: runs[name].only(items) for pair in group for name in pair}
        results |= _test_group(tallies, group, average, swaps, seed)
    return {pair: results[pair] for pair in pairs}


def _test_group(
    runs: Mapping[str, Tally], pairs: list[Pair], average: Average, swaps: int, seed: int
) -> dict[Pair, dict[str, Difference]]:
    size = len(runs[pairs[0][0]])
    if not size:
        nothing = Difference(None, None, "the two runs have no item in common")
        return {pair: dict.fromkeys(METRICS, nothing) for pair in pairs}

    scores = {name: summarise(tally, average) for name, tally in runs.items()}
    differences = swapped_differences(runs, pairs, average)
    observed = np.abs(differences(np.zeros((1, size))))
    observed *= [[allowance(runs[a], runs[b], average)] for a, b in pairs]
    extreme, tried = np.zeros((len(pairs), len(METRICS))), 0
    for swapped in _swaps(size, swaps, seed):
        extreme += (np.abs(differences(swapped)) >= observed - TIE).sum(axis=1)
        tried += len(swapped)

    results: dict[Pair, dict[str, Difference]] = {pair: {} for pair in pairs}
    for pair, p_values in zip(pairs, (extreme / tried).tolist(), strict=True):
        for metric, p in zip(METRICS, p_values, strict=True):
            first, second = (getattr(scores[name], metric) for name in pair)
            if first is None or second is None:
                test = Difference(None, None, scores[pair[first is not None]].reason)
            else:
                test = Difference(first - second, p)
            results[pair][metric] = test
    return results


def swapped_differences(
    runs: Mapping[str, Tally], pairs: list[Pair], average: Average
) -> Callable[[Floats], Floats]:
    """From a batch of `_swaps` to their differences, as pairs by swaps by metrics."""
    if average == "word":
        swappers = [WordSwapper(runs[a], runs[b]) for a, b in pairs]

        def differences(swapped: Floats) -> Floats:
            # Single precision holds the counts exactly, and halves the memory to be read.
            columns = np.ascontiguousarray(swapped.T, dtype=np.float32)
            return np.array([each.differences(swapped, columns) for each in swappers])

        return differences
    each = np.stack([terms(runs[a], runs[b], average) for a, b in pairs], axis=1)
    return lambda swapped: np.tensordot(1 - 2 * swapped, each, axes=1).swapaxes(0, 1)


def _swaps(size: int, swaps: int, seed: int) -> Iterator[Floats]:
    """Batches of rows with a 1 for each item that is swapped."""
    if 2**size <= swaps:
        every = np.array(list(product((0.0, 1.0), repeat=size)))
        yield from np.split(every, range(BATCH, len(every), BATCH))
        return
    # The real assignment is one of the draws, which keeps p above 0 (Phipson & Smyth 2010).
    yield np.zeros((1, size))
    generator = np.random.default_rng(seed)
    for start in range(0, swaps, BATCH):
        shape = (min(BATCH, swaps - start), size)
        yield generator.integers(2, size=shape, dtype=bool).astype(np.float64)


def terms(first: Tally, second: Tally, average: Average) -> Floats:
    """The difference in a micro or image average, as items by metrics.

    If the runs score the same, each term has a mean of 0, however long their lists are, and its
    sign can be flipped. Between lists of one length, that is the same as swapping them.
    """
    if average == "image":
        return (per_image(first) - per_image(second)) / len(first)
    pooled = _pooled(first, second)
    return _residuals(first, pooled) - _residuals(second, pooled)


def _pooled(first: Tally, second: Tally) -> Floats:
    return from_counts((first.counts + second.counts).sum(axis=0))


def _residuals(run: Tally, pooled: Floats) -> Floats:
    """How far each item takes the run's micro scores from those of both runs together."""
    correct, proposed, relevant = run.counts.T
    out_of = np.stack([proposed, relevant, (proposed + relevant) / 2], axis=1)
    return ratio(correct[:, None] - pooled * out_of, out_of.sum(axis=0))


def allowance(first: Tally, second: Tally, average: Average) -> Floats:
    """For each metric, the standard error that swaps give over the true one, and 1 at most.

    Swapping mixes two runs. Where one has far shorter lists, the mixtures vary less than that run
    does, and an ordinary difference would look rare among them.
    """
    if average == "word":
        swaps = np.zeros((1 + _TYPICAL_SWAPS, len(first.covered)), dtype=bool)
        lots = np.random.default_rng(0).random((_TYPICAL_SWAPS, len(first)))
        swaps[1:, first.covered] = lots < 0.5
        real, *mixed = _word_variances(first, second, swaps)
        swapped = np.mean(mixed, axis=0)
    else:
        each = terms(first, second, average)
        swapped = (each**2).sum(axis=0)
        # A run of short lists that had no lucky word hardly varies, and so seems surely worse.
        # This makes its variance binomial at the pooled rate, as in the test of two proportions.
        coarser = _worth(second, average) - _worth(first, average)
        real = swapped + each.sum(axis=0) * coarser * (1 - 2 * _pooled(first, second)[0])
    return np.sqrt(ratio(swapped + ROUNDING**2, np.maximum(real, swapped) + ROUNDING**2))


def _worth(run: Tally, average: Average) -> Floats:
    """What one correct word adds to each metric, on a typical item with words."""
    _, proposed, relevant = run.counts.T
    one_each = np.stack([proposed > 0, proposed, relevant], axis=1)
    if average == "image":
        scores = from_counts(one_each).mean(axis=0)
    else:
        scores = from_counts(one_each.sum(axis=0))
    return ratio(scores, one_each[:, 0].sum())


def _word_variances(first: Tally, second: Tally, swaps: Flags) -> list[Floats]:
    """After each swap, the jackknife variance of the difference in the word average, to scale."""
    sides = enumerate((first, second))
    entries = np.hstack([[r.item, r.word, r.hit, np.full_like(r.item, side)] for side, r in sides])
    item, word, hit, side = entries[:, entries[1] != NOT_IN_GOLD]
    recall = ratio(hit, first.word_counts[2].sum(axis=0)[word])
    variances = []
    for swapped in swaps:
        run = side ^ swapped[item]
        own = 2 * word + run
        correct, proposed = np.bincount(own, hit)[own], np.bincount(own)[own].astype(np.float64)
        precision = correct / proposed - ratio(correct - hit, proposed - 1)
        without_each: list[Any] = [
            np.bincount(run, share, 2)
            - np.bincount(2 * item + run, lost, 2 * len(swapped)).reshape(-1, 2)[first.covered]
            for share, lost in ((hit / proposed, precision), (recall, recall))
        ]
        scores = with_f(*without_each)
        variances.append((scores[:, 0] - scores[:, 1]).var(axis=0))
    return variances


class WordSwapper:
    """Differences in the word average, from sums of the words' precision and recall.

    Swapping an item moves a fixed amount of recall from one run to the other. The same holds for
    the precision of a word on which the runs differ in only one item, which is most words. Only
    the others need to be counted again for each swap.
    """

    def __init__(self, first: Tally, second: Tally) -> None:
        relevant = first.word_counts[2].sum(axis=0)
        self.vocabulary_size = max(1, int(np.count_nonzero(relevant)))
        # Runs by (correct, proposed) by words.
        totals = np.array([[m.sum(axis=0) for m in run.word_counts[:2]] for run in (first, second)])
        hits, tries = ((second.word_counts[n] - first.word_counts[n]).T.tocsr() for n in (0, 1))
        changed = (abs(hits) + abs(tries)).sign()
        recounted = (np.diff(changed.indptr) > 1) & totals[:, 0].any(axis=0)

        precision = ratio(totals[:, 0], totals[:, 1]) * ~recounted
        worth = ratio(np.ones(len(relevant)), relevant)
        self.unswapped = np.array([precision.sum(axis=1), totals[:, 0] @ worth])
        self.moves = np.array([(precision[1] - precision[0]) @ changed, worth @ hits])
        words = np.flatnonzero(recounted)
        blocks = np.split(words, range(WORDS_AT_ONCE, len(words), WORDS_AT_ONCE))
        hits, tries, totals = (part.astype(np.float32) for part in (hits, tries, totals))
        self.blocks = [(hits[block], tries[block], totals[..., block, None]) for block in blocks]

    def differences(self, swapped: Floats, columns: NDArray[np.float32]) -> Floats:
        moved = self.moves @ swapped.T
        first, second = self.unswapped[:, :1] + moved, self.unswapped[:, 1:] - moved
        for hits, tries, (ours, theirs) in self.blocks:
            correct, proposed = hits @ columns, tries @ columns
            first[0] += ((ours[0] + correct) / np.maximum(ours[1] + proposed, 1)).sum(axis=0)
            second[0] += ((theirs[0] - correct) / np.maximum(theirs[1] - proposed, 1)).sum(axis=0)
        return with_f(*first / self.vocabulary_size) - with_f(*second / self.vocabulary_size)
