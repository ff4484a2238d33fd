"""What the training pages' keywords suggest for another page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from annotator.fusion.cues import Columns
from annotator.fusion.pages import Reading, Weights
from annotator.model import Arrays

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Table:
    matrix: sparse.csr_array
    """Pages by words."""
    words: list[str]
    """In alphabetical order."""

    @cached_property
    def columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @classmethod
    def of(cls, rows: Sequence[Weights]) -> Self:
        words = sorted({word for row in rows for word in row})
        columns = {word: column for column, word in enumerate(words)}
        values = np.array([weight for row in rows for weight in row.values()], dtype=np.float64)
        indices = np.array([columns[word] for row in rows for word in row], dtype=np.int64)
        starts = np.cumsum([0, *map(len, rows)])
        matrix = sparse.csr_array((values, indices, starts), shape=(len(rows), len(columns)))
        return cls(matrix.sorted_indices(), words)

    def vector(self, weights: Weights) -> Floats:
        """A row like the table's. Words that it lacks are dropped."""
        row = np.zeros(len(self.columns))
        for word, weight in weights.items():
            if word in self.columns:
                row[self.columns[word]] = weight
        return row

    def pick(self, values: Floats, words: Sequence[str]) -> Floats:
        """Each word's entry in a row like the table's, or 0."""
        return np.append(values, 0)[[self.columns.get(word, -1) for word in words]]

    def best(self, values: Floats, count: int) -> list[str]:
        """The words with the highest entries above 0 in a row like the table's."""
        order = np.argsort(-values, kind="stable")[:count]
        return [self.words[column] for column in order if values[column] > 0]

    def words_of(self, page: int) -> list[str]:
        start, end = self.matrix.indptr[page : page + 2]
        return [self.words[column] for column in self.matrix.indices[start:end]]

    def to_arrays(self, name: str) -> Arrays:
        return {
            f"{name}.words": np.array(self.words, dtype=str),
            f"{name}.values": self.matrix.data,
            f"{name}.columns": self.matrix.indices,
            f"{name}.starts": self.matrix.indptr,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> Self:
        words, values, columns, starts = (
            arrays[f"{name}.{part}"] for part in ("words", "values", "columns", "starts")
        )
        matrix = sparse.csr_array((values, columns, starts), shape=(len(starts) - 1, len(words)))
        # scipy would otherwise trust a damaged file's indices, and read outside the arrays.
        matrix.check_format()
        return cls(matrix, words.tolist())


_TABLES = ("keywords", "descriptions", "nearness")
_RIDGE = 3.0
_NEIGHBOURS = 20
_NEAR = 0.3
"""The nearness from which a word counts as standing by the image."""
_UNSEEN_PAGES = 3
"""Added to the pages that a rate is taken over, so that one page cannot make it 100%."""


class Regression:
    """Kernel ridge regression from a page's likeness to each training page, to its keywords."""

    def __init__(self, likeness: Floats, keywords: Table, ridge: float) -> None:
        self._keywords = keywords.matrix
        self._mean = likeness.mean(axis=0)
        centred = likeness - self._mean - self._mean[:, np.newaxis] + self._mean.mean()
        self._inverse = linalg.inv(centred + ridge * np.eye(len(likeness)))

    def predict(self, likeness: Floats) -> Floats:
        """Roughly each training keyword's probability."""
        offset = likeness - self._mean
        weights = self._inverse @ (offset - offset.mean()) + 1 / len(likeness)
        predicted: Floats = weights @ self._keywords
        return predicted


@dataclass(frozen=True)
class Recollection:
    """Scores for each training keyword, by the name of the feature."""

    keywords: Table
    scores: dict[str, Floats]

    def suggestions(self, count: int) -> list[str]:
        return [word for row in self.scores.values() for word in self.keywords.best(row, count)]

    def columns(self, words: Sequence[str]) -> Columns:
        # Most of these scores are tiny, and the root spreads them out.
        return {
            name: np.sqrt(self.keywords.pick(row, words).clip(0))
            for name, row in self.scores.items()
        }


class Memory:
    def __init__(self, keywords: Table, descriptions: Table, nearness: Table) -> None:
        self.keywords, self.descriptions, self.nearness = keywords, descriptions, nearness
        self.prior: Floats = keywords.matrix.mean(axis=0)
        self.likeness: Floats = (descriptions.matrix @ descriptions.matrix.T).toarray()
        self._regression = Regression(self.likeness, keywords, _RIDGE)
        self._near = (nearness.matrix >= _NEAR).astype(float).tocsc()
        self._rates = self._own_rates()

    def to_arrays(self) -> Arrays:
        tables = (getattr(self, name).to_arrays(name) for name in _TABLES)
        return {key: array for table in tables for key, array in table.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(*(Table.from_arrays(arrays, name) for name in _TABLES))

    def likeness_to(self, reading: Reading) -> Floats:
        own = self.descriptions.vector(description_of(reading))
        likeness: Floats = self.descriptions.matrix @ own
        return likeness

    def recall(self, reading: Reading) -> Recollection:
        likeness = self.likeness_to(reading)
        near = [word for word, weight in reading.nearness.items() if weight >= _NEAR]
        known = [self.nearness.columns[word] for word in near if word in self.nearness.columns]
        pages = self._near[:, known].T
        paired = (pages @ self.keywords.matrix).toarray()
        paired /= pages.sum(axis=1)[:, np.newaxis] + _UNSEEN_PAGES
        scores = {
            "prior": self.prior,
            "text regression": self._regression.predict(likeness),
            "similar pages": nearest(likeness**2, _NEIGHBOURS) @ self.keywords.matrix,
            "strongest pairing": paired.max(axis=0, initial=0),
            "mean pairing": paired.sum(axis=0) / max(1, len(known)),
        }
        return Recollection(self.keywords, scores)

    def rate_cues(self, words: Sequence[str]) -> Columns:
        """How often each word was a keyword of the training pages that used it."""
        return {name: self.nearness.pick(row, words) for name, row in self._rates.items()}

    def _own_rates(self) -> dict[str, Floats]:
        count = self.keywords.matrix.shape[0]
        own = [set(self.keywords.words_of(page)) for page in range(count)]
        chosen = self.nearness.matrix.copy()
        chosen.data = np.array(
            [word in own[page] for page in range(count) for word in self.nearness.words_of(page)]
        )
        rates = {}
        for name, used in (("on page", self.nearness.matrix > 0), ("near", self._near)):
            pages, hits = used.sum(axis=0), used.multiply(chosen).sum(axis=0)
            usual = hits.sum() / max(1, pages.sum())
            rates[f"lift {name}"] = np.log((hits + 1) / (pages * usual + 1))
            rates[f"pages {name}"] = np.sqrt(pages / count)
        return rates


def nearest(weights: Floats, count: int) -> Floats:
    """The highest weights as shares of their sum, and 0 for the rest."""
    kept = np.zeros_like(weights)
    best = np.argsort(-weights, kind="stable")[:count]
    kept[best] = weights[best]
    shares: Floats = kept / (kept.sum() or 1)
    return shares


def description_of(reading: Reading) -> Weights:
    """Four views of the page, each of length 1, so that a dot product sums their cosines."""
    views = {
        "topic": reading.topic,
        "focus": reading.focus,
        "hypernym": reading.hypernyms,
        "wording": reading.wording,
    }
    lengths = {name: math.hypot(*view.values()) or 1 for name, view in views.items()}
    return {
        f"{name} {word}": weight / lengths[name]
        for name, view in views.items()
        for word, weight in view.items()
    }
