"""A knowledge base on disk: inverted indexes, and the `index.json` that says what they hold.

An index has, for each term, the documents that have it and a weight for each.
A term is the lemma of a content word, known by a 64-bit hash. So building and reading need no
vocabulary in memory, however large the corpus.
"""

import hashlib
import json
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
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
_PILE_BITS = 10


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
        with ExitStack() as stack:
            paths = (self._stem.with_suffix(f".{column}") for column in _COLUMNS)
            files = [stack.enter_context(path.open("wb")) for path in paths]
            piles = sorted(self._stem.parent.glob(f"{self._stem.name}.spill*"))
            for done, pile in enumerate(piles, 1):
                records = self._best_of_each_term(np.fromfile(pile, _RECORD))
                pile.unlink()
                # Documents arrive in order and every step keeps it, so a stable sort is enough.
                records = records[np.argsort(records["term"], kind="stable")]
                terms, sizes = np.unique(records["term"], return_counts=True)
                weights = records["weight"] if self._weighted else np.empty(0)
                columns = (terms, sizes, records["document"], weights)
                for file, kind, values in zip(files, _COLUMNS.values(), columns, strict=True):
                    file.write(values.astype(kind).tobytes())
                yield done / len(piles)

    def _flush(self) -> None:
        """Deal the records into files by their terms' first bits, so that each fits in memory."""
        records = np.rec.fromarrays([self._terms, self._documents, self._weights], dtype=_RECORD)
        kept = self._best_of_each_term(np.asarray(records))
        kept = kept[np.argsort(kept["term"], kind="stable")]
        piles, starts = np.unique(kept["term"] >> (64 - _PILE_BITS), return_index=True)
        for pile, part in zip(piles, np.split(kept, starts)[1:], strict=True):
            with self._stem.with_suffix(f".spill{pile:04}").open("ab") as file:
                file.write(part.tobytes())
        self._terms, self._documents, self._weights = array("Q"), array("I"), array("f")

    def _best_of_each_term(self, records: NDArray[np.void]) -> NDArray[np.void]:
        if self._best is None:
            return records
        order = np.lexsort((-records["weight"], records["term"]))
        terms = records["term"][order]
        rank = np.arange(len(terms)) - terms.searchsorted(terms)
        return records[np.sort(order[rank < self._best])]


class KnowledgeError(Exception):
    """A knowledge base cannot be built or read. The message says why, and is meant for the user."""


FORMAT = "1.1"
"""The layout and the way of indexing, then the normaliser that made the terms."""

_NAME = "index.json"


@dataclass(frozen=True)
class Manifest:
    format: str
    articles: int
    concepts: int
    rarest_idf: float | None
    """The idf of a word that the base's frequency list lacks; None if it has no list."""
    sizes: dict[str, int]
    """Of each array's file, in bytes."""
    sha256: str
    """Of all the arrays."""


def write_manifest(folder: Path, articles: int, concepts: int, rarest_idf: float | None) -> None:
    digest, sizes = hashlib.sha256(f"{FORMAT} {rarest_idf}".encode()), {}
    for path in sorted(folder.iterdir()):
        sizes[path.name] = path.stat().st_size
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    manifest = Manifest(FORMAT, articles, concepts, rarest_idf, sizes, digest.hexdigest())
    (folder / _NAME).write_text(json.dumps(asdict(manifest), indent=2), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    if not (folder / _NAME).is_file():
        raise KnowledgeError(f"{folder} is not a knowledge base: it has no {_NAME}.")
    advice = "Delete the folder and build it again."
    try:
        fields = json.loads((folder / _NAME).read_bytes())
        if fields["format"] != FORMAT:
            raise KnowledgeError(
                f"The knowledge base in {folder} has format {fields['format']}, "
                f"and this version reads format {FORMAT}. {advice}"
            )
        manifest = Manifest(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise KnowledgeError(f"{folder / _NAME} is damaged. {advice}") from error
    for name, size in manifest.sizes.items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise KnowledgeError(f"{folder / name} is missing or incomplete. {advice}")
    return manifest
