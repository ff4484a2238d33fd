"""An inverted index on disk: for each term, the documents that have it, and a weight for each.

A term is the lemma of a content word, known by a 64-bit hash. So building and reading need no
vocabulary in memory, however large the corpus.
"""

import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.text.normaliser import normalise
from annotator.text.sources import entries, usual_tags
from annotator.text.tagging import lemma
from annotator.text.tokens import fold

_WORD = re.compile(r"[^\W_]{2,}")
_CONTENT_TAGS = ("NN", "VB", "JJ", "RB", "FW")
_EMPTY_WORDS = frozenset(("is", "are", "was", "were", "be", "been", "has", "have", "had", "not"))
_LONGEST_WORD = 40


def hashed(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest())


def term_counts(text: str) -> dict[int, int]:
    """How often each term occurs."""
    counts = Counter(map(_term, _WORD.findall(fold(text))))
    return {term: count for term, count in counts.items() if term is not None}


@lru_cache(maxsize=200_000)
def _term(word: str) -> int | None:
    if word in _EMPTY_WORDS or word.isdigit() or len(word) > _LONGEST_WORD:
        return None
    if word not in entries("noun") and not usual_tags().get(word, "NN").startswith(_CONTENT_TAGS):
        return None
    noun = normalise(word, 1)
    return hashed(noun if noun in entries("noun") else lemma(noun, "verb"))


RECORDS_IN_MEMORY = 1_000_000

_RECORD = np.dtype([("term", "<u8"), ("document", "<u4"), ("weight", "<f4")])
_COLUMNS = {"terms": "<u8", "sizes": "<u4", "documents": "<u4", "weights": "<f4"}
_BITS_PER_SPLIT = 4


class Postings:
    """A written index. Its arrays are mapped, so processes share them and load what they use."""

    def __init__(self, stem: Path) -> None:
        self._terms = _mapped(stem, "terms")
        self._ends = np.cumsum(_mapped(stem, "sizes"), dtype=np.int64)
        self._documents = _mapped(stem, "documents")
        self._weights = _mapped(stem, "weights")

    def documents(self, term: int) -> NDArray[np.uint32]:
        """In ascending order."""
        return self._documents[self._span(term)]

    def weights(self, term: int) -> NDArray[np.float32]:
        return self._weights[self._span(term)]

    def _span(self, term: int) -> slice:
        row = int(self._terms.searchsorted(np.uint64(term)))
        if row == len(self._terms) or int(self._terms[row]) != term:
            return slice(0)
        return slice(self._ends[row - 1] if row else 0, self._ends[row])


def _mapped(stem: Path, column: str) -> NDArray[Any]:
    path = stem.with_suffix(f".{column}")
    if not path.stat().st_size:  # an empty file cannot be mapped
        return np.empty(0, _COLUMNS[column])
    return np.asarray(np.memmap(path, _COLUMNS[column], mode="r"))


class PostingsWriter:
    """Takes documents one by one and sorts them by term on disk, in bounded memory."""

    def __init__(self, stem: Path, *, weighted: bool = True, best: int | None = None) -> None:
        """`best` keeps only so many documents for each term: those of greatest weight."""
        self.documents = 0
        self._stem, self._weighted, self._best = stem, weighted, best
        self._spill = stem.with_suffix(".spill")
        self._terms, self._documents, self._weights = array("Q"), array("I"), array("f")

    def add(self, weights: Mapping[int, float]) -> None:
        self._terms.extend(weights)
        self._weights.extend(weights.values())
        self._documents.extend([self.documents] * len(weights))
        self.documents += 1
        if len(self._terms) >= RECORDS_IN_MEMORY:
            self._flush()

    def finish(self) -> Iterator[float]:
        """Write the index, yielding the share that is done."""
        self._flush()
        total, done = self._spill.stat().st_size // _RECORD.itemsize, 0
        with ExitStack() as stack:
            files = {
                column: stack.enter_context(self._stem.with_suffix(f".{column}").open("wb"))
                for column in _COLUMNS
            }
            for part in _parts(self._spill, shift=64 - _BITS_PER_SPLIT):
                records = self._best_of_each_term(part)
                # Documents arrive in order and every step keeps it, so a stable sort is enough.
                records = records[np.argsort(records["term"], kind="stable")]
                terms, sizes = np.unique(records["term"], return_counts=True)
                weights = records["weight"] if self._weighted else np.empty(0)
                columns = (terms, sizes, records["document"], weights)
                for (column, kind), values in zip(_COLUMNS.items(), columns, strict=True):
                    files[column].write(values.astype(kind).tobytes())
                done += len(part)
                yield done / max(total, 1)

    def _flush(self) -> None:
        records = np.empty(len(self._terms), _RECORD)
        records["term"], records["document"] = self._terms, self._documents
        records["weight"] = self._weights
        with self._spill.open("ab") as spill:
            spill.write(self._best_of_each_term(records).tobytes())
        del self._terms[:], self._documents[:], self._weights[:]

    def _best_of_each_term(self, records: NDArray[np.void]) -> NDArray[np.void]:
        if self._best is None:
            return records
        order = np.lexsort((-records["weight"], records["term"]))
        terms = records["term"][order]
        rank = np.arange(len(terms)) - terms.searchsorted(terms)
        return records[np.sort(order[rank < self._best])]


def _parts(spill: Path, shift: int) -> Iterator[NDArray[np.void]]:
    """The file's records in parts that fit in memory, by ascending term. It is then deleted.

    A larger file is dealt into smaller ones by the next bits of the term, until none are left.
    """
    if shift < 0 or spill.stat().st_size <= RECORDS_IN_MEMORY * _RECORD.itemsize:
        yield np.fromfile(spill, _RECORD)
        spill.unlink()
        return
    piles = [spill.with_name(f"{spill.name}{digit:x}") for digit in range(2**_BITS_PER_SPLIT)]
    with spill.open("rb") as source:
        while len(records := np.fromfile(source, _RECORD, RECORDS_IN_MEMORY)):
            digits = (records["term"] >> shift) % len(piles)
            for digit, pile in enumerate(piles):
                with pile.open("ab") as target:
                    target.write(records[digits == digit].tobytes())
    spill.unlink()
    for pile in piles:
        yield from _parts(pile, shift - _BITS_PER_SPLIT)
