"""One folder's indexes, looked up by keyword."""

from functools import lru_cache, reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.knowledge.manifest import read_manifest
from annotator.knowledge.postings import Postings
from annotator.knowledge.terms import hashed, term_counts
from annotator.knowledge.vectors import Ids, Vector, common


class Index:
    """One folder's postings, looked up by keyword."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        self._concepts = Postings(folder / "concepts")
        self._articles = Postings(folder / "articles")
        self._idf = Postings(folder / "idf")
        self.vector = lru_cache(maxsize=4096)(self._vector)
        self.articles = lru_cache(maxsize=4096)(self._articles_with)

    def idf(self, keyword: str) -> float | None:
        listed = self._idf.weights(hashed(keyword))
        return float(listed[0]) if len(listed) else None

    def _articles_with(self, keyword: str) -> Ids:
        """Those that have every word of the keyword."""
        lists = [self._articles.documents(term) for term in term_counts(keyword)]
        return reduce(common, lists) if lists else np.empty(0, np.uint32)

    def _vector(self, keyword: str) -> Vector:
        """Its concepts and their weights, of length 1.

        A phrase is the sum of its words, on the concepts that they share if there are any: a
        control room is not like every room.
        """
        terms = term_counts(keyword)
        if not terms:
            return Vector(np.empty(0, np.uint32), np.empty(0))
        every = np.concatenate([self._concepts.documents(term) for term in terms])
        weights = np.concatenate([_unit(self._concepts.weights(term)) for term in terms])
        if len(terms) == 1:
            return Vector(every, weights)
        concepts, places, words = np.unique(every, return_inverse=True, return_counts=True)
        shared = words == len(terms)
        kept = shared if shared.any() else slice(None)
        return Vector(concepts[kept], _unit(np.bincount(places, weights)[kept]))


def _unit(weights: NDArray[np.number]) -> NDArray[np.float64]:
    exact = weights.astype(np.float64)
    unit: NDArray[np.float64] = exact / np.sqrt(np.square(exact).sum())
    return unit
