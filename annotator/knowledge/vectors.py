"""Arithmetic on sparse vectors. None of it uses threads, so it repeats exactly (rule 9)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Ids = NDArray[np.uint32]
"""Distinct and ascending."""

IDS_SAMPLED = 2000
"""`shared_counts` is exact for a list this long or shorter, and samples a longer one evenly."""


class Vector(NamedTuple):
    ids: Ids
    weights: NDArray[np.float64]


def common(one: Ids, other: Ids) -> Ids:
    """The ids in both, at a cost that follows the shorter."""
    short, long = sorted((one, other), key=len)
    return short.compress(long.take(long.searchsorted(short), mode="clip") == short)


def dot_products(rows: Sequence[Vector], columns: Sequence[Vector]) -> Matrix:
    ids = np.concatenate([vector.ids for vector in (*rows, *columns)])
    # Transposing takes memory for every possible id, and Wikipedia has tens of millions.
    if ids.max(initial=0) > max(10 * len(ids), 1_000_000):
        ids = np.unique(ids, return_inverse=True)[1].astype(np.uint32)
    split, width = sum(len(row.ids) for row in rows), int(ids.max(initial=0)) + 1
    left, right = _stacked(rows, ids[:split], width), _stacked(columns, ids[split:], width)
    products: Matrix = (left @ right.T).toarray()
    return products


def shared_counts(lists: Sequence[Ids]) -> Matrix:
    """How many ids each two lists share. Sampling bounds the work on a corpus of any size."""
    samples = [ids[:: 1 + max(len(ids) - 1, 0) // IDS_SAMPLED] for ids in lists]
    scales = [len(ids) / max(len(sample), 1) for ids, sample in zip(lists, samples, strict=True)]
    if sum(map(len, lists)) > 10 * sum(map(len, samples)):
        sampled = np.unique(np.concatenate(samples))
        lists = [common(ids, sampled) for ids in lists]
    counts: Matrix = dot_products(_ones(samples), _ones(lists)) * np.array(scales)[:, None]
    return counts


def _ones(lists: Sequence[Ids]) -> list[Vector]:
    return [Vector(ids, np.ones(len(ids))) for ids in lists]


def _stacked(vectors: Sequence[Vector], ids: Ids, width: int) -> Any:
    from scipy.sparse import csr_array  # slow to import, and only ESA needs it

    weights = np.concatenate([vector.weights for vector in vectors])
    starts = np.cumsum([0, *(len(vector.ids) for vector in vectors)], dtype=np.int32)
    return csr_array((weights, ids.astype(np.int32), starts), shape=(len(vectors), width))
