"""The frozen data that every system reads and returns."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

WordClasses = Literal["nouns", "content"]
"""Nouns and noun collocations (2009), or nouns, verbs and adjectives (2008)."""


@dataclass(frozen=True)
class Picture:
    """An image file, known by its hash and read only when a system looks at it."""

    sha256: str
    read: Callable[[], bytes] = field(compare=False, repr=False)

    @classmethod
    def from_path(cls, path: Path) -> Self:
        return cls(hashlib.sha256(path.read_bytes()).hexdigest(), path.read_bytes)


@dataclass(frozen=True)
class Document:
    """All that a system may see of a page. There is no field for the alt text: it is a gold."""

    title: str
    text: str
    """Paragraphs, apart by a blank line."""
    caption: str = ""
    paragraphs_before_image: int = 0
    picture: Picture | None = None


@dataclass(frozen=True)
class Keyword:
    word: str
    """In normal form."""
    score: float


@dataclass(frozen=True)
class Neighbour:
    """A training image, and its share (0 to 1) in a learner's choice of words."""

    sha256: str
    weight: float
    words: tuple[str, ...]


@dataclass(frozen=True)
class Ranking:
    """Distinct keywords, best first."""

    keywords: tuple[Keyword, ...]
    neighbours: tuple[Neighbour, ...] = ()

    @property
    def words(self) -> list[str]:
        return [keyword.word for keyword in self.keywords]


@dataclass(frozen=True)
class Example:
    """A page with its correct keywords, for a learner to train or tune on."""

    document: Document
    keywords: frozenset[str]
