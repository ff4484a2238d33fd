"""The difference between two runs once some items' words are swapped, for many swaps at once.

`swapped` has a row for each swap, with a 1 for each item that changes sides. `differences`
returns pairs by swaps by metrics.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from evaluation.averages import ratio, with_f
from evaluation.tally import Floats, Tally

Pair = tuple[str, str]

WORDS_AT_ONCE = 64  # with a batch of swaps, about what fits the processor's cache


class WordSwapper:
    """The word average depends on totals for every word."""

    def __init__(self, runs: Mapping[str, Tally], pairs: Sequence[Pair]) -> None:
        self.pairs = [_WordPair(runs[first], runs[second]) for first, second in pairs]

    def differences(self, swapped: Floats) -> Floats:
        # Single precision holds the counts exactly, and halves the memory to be read.
        columns = np.ascontiguousarray(swapped.T, dtype=np.float32)
        return np.array([pair.differences(swapped, columns) for pair in self.pairs])


class _WordPair:
    """Sums of the words' precision and recall.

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
        self.blocks = [
            [
                part.astype(np.float32)
                for part in (hits[block], tries[block], totals[..., block, None])
            ]
            for block in np.split(words, range(WORDS_AT_ONCE, len(words), WORDS_AT_ONCE))
        ]

    def differences(self, swapped: Floats, columns: NDArray[np.float32]) -> Floats:
        moved = self.moves @ swapped.T
        first, second = self.unswapped[:, :1] + moved, self.unswapped[:, 1:] - moved
        for hits, tries, (ours, theirs) in self.blocks:
            correct, proposed = hits @ columns, tries @ columns
            first[0] += ((ours[0] + correct) / np.maximum(ours[1] + proposed, 1)).sum(axis=0)
            second[0] += ((theirs[0] - correct) / np.maximum(theirs[1] - proposed, 1)).sum(axis=0)
        return with_f(*first / self.vocabulary_size) - with_f(*second / self.vocabulary_size)
