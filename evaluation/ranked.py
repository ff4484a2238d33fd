"""Measures that reward putting the right words first: average precision and nDCG.

>>> from evaluation.tally import mark
>>> average_precision(mark([["sky", "dog"]], [{"dog", "ball"}]), 10).tolist()
[0.25]
"""

import numpy as np

from evaluation.scores import ratio
from evaluation.tally import Floats, Integers, Tally


def average_precision(tally: Tally, k: int) -> Floats:
    """For each covered item, the sum of the precision at each hit, over the size of its gold.

    Its mean is trec_eval's `map_cut`.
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
