"""The studentised paired randomisation test, on the very average that a table shows.

If two runs are equally good, it should not matter in whose favour any image counts. The p-value is
the share of random swaps whose difference is at least as large as the real one, either way round.
benchmarks/significance.md has the method and its measured level (rule 16).
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, product

import numpy as np

from evaluation._studentised import allowance, terms
from evaluation.averages import METRICS, Average
from evaluation.bootstrap import BATCH
from evaluation.scores import summarise
from evaluation.significance import Difference
from evaluation.swapping import Pair, WordSwapper
from evaluation.tally import Floats, Tally

# Holm's correction multiplies the least p-value by the number of pairs, 91 for 14 systems.
SWAPS = 9999
TIE = 1e-6  # differences this close are equal but for rounding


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
    differences = _differences(runs, pairs, average)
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


def _differences(
    runs: Mapping[str, Tally], pairs: list[Pair], average: Average
) -> Callable[[Floats], Floats]:
    """From a batch of swaps to their differences, as pairs by swaps by metrics."""
    if average == "word":
        return WordSwapper(runs, pairs).differences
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
