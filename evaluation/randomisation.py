"""The paired randomisation test, on the very average that a table shows.

If two runs are equally good, swapping their words on any image should not matter. The p-value is
the share of random swaps whose difference is at least as large as the real one, either way round.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, product

import numpy as np

from evaluation.averages import METRICS, Average, from_counts, per_image, ratio, with_f
from evaluation.bootstrap import BATCH
from evaluation.scores import summarise
from evaluation.significance import Difference
from evaluation.tally import Floats, Tally

# Holm's correction multiplies the least p-value by the number of pairs, 91 for 14 systems.
SWAPS = 9999
TIE = 1e-7  # differences this close are equal but for rounding

Pair = tuple[str, str]


def randomisation_tests(
    runs: Mapping[str, Tally], average: Average = "micro", *, swaps: int = SWAPS, seed: int = 0
) -> dict[Pair, dict[str, Difference]]:
    """Test every pair of runs for each metric, on the items that both cover.

    The runs must be marked against the same golds. A difference is the first less the second.
    With few enough items every possible swap is tried, and the p-value is exact.
    """
    pairs = list(combinations(runs, 2))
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
    swapper = _WordSwapper(runs) if average == "word" else _Swapper(runs, average)
    observed = np.abs(swapper.differences(np.zeros((1, size)), pairs))
    extreme, tried = np.zeros((len(pairs), len(METRICS))), 0
    for swapped in _swaps(size, swaps, seed):
        extreme += (np.abs(swapper.differences(swapped, pairs)) >= observed - TIE).sum(axis=1)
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


class _Swapper:
    """The micro and image averages depend on three totals, which a swap moves between the runs."""

    def __init__(self, runs: Mapping[str, Tally], average: Average) -> None:
        self.micro = average == "micro"
        self.rows = {
            name: tally.counts if self.micro else per_image(tally) / len(tally)
            for name, tally in runs.items()
        }

    def differences(self, swapped: Floats, pairs: list[Pair]) -> Floats:
        """Pairs by swaps by metrics."""
        given = {name: swapped @ rows for name, rows in self.rows.items()}
        kept = {name: rows.sum(axis=0) - given[name] for name, rows in self.rows.items()}

        def average(name: str, other: str) -> Floats:
            totals = kept[name] + given[other]
            return from_counts(totals) if self.micro else totals

        return np.array([average(a, b) - average(b, a) for a, b in pairs])


class _WordSwapper:
    """The word average needs totals for each word that a run ever gets right."""

    def __init__(self, runs: Mapping[str, Tally]) -> None:
        self.correct, self.proposed, self.recall, self.found = {}, {}, {}, {}
        relevant = next(iter(runs.values())).word_counts[2].sum(axis=0)
        self.vocabulary_size = max(1, int(np.count_nonzero(relevant)))
        words = np.unique(np.concatenate([run.word_counts[0].indices for run in runs.values()]))
        for name, tally in runs.items():
            correct, proposed, _ = tally.word_counts
            # Single precision holds these counts exactly, and halves the memory to be read.
            self.correct[name] = correct[:, words].T.astype(np.float32).tocsr()
            self.proposed[name] = proposed[:, words].T.astype(np.float32).tocsr()
            self.found[name] = self.correct[name].sum(axis=1) > 0
            self.recall[name] = correct @ ratio(np.ones(len(relevant)), relevant)

    def differences(self, swapped: Floats, pairs: list[Pair]) -> Floats:
        """Pairs by swaps by metrics."""
        sides = [np.ascontiguousarray(side.T, dtype=np.float32) for side in (1 - swapped, swapped)]
        correct, proposed, recall = (
            {name: [rows @ side for side in sides] for name, rows in table.items()}
            for table in (self.correct, self.proposed, self.recall)
        )

        def average(name: str, other: str) -> Floats:
            words = np.flatnonzero(self.found[name] | self.found[other])
            hits = correct[name][0][words] + correct[other][1][words]
            tries = np.maximum(proposed[name][0][words] + proposed[other][1][words], 1)
            return with_f(
                (hits / tries).sum(axis=0, dtype=np.float64) / self.vocabulary_size,
                (recall[name][0] + recall[other][1]) / self.vocabulary_size,
            )

        return np.array([average(a, b) - average(b, a) for a, b in pairs])
