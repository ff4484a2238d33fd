"""Weighted words for each training page, as a sparse matrix that a model file can hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from annotator.fusion.reading import Weights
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
