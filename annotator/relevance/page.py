"""What the relevance models use of a page."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.document import Document
from annotator.relevance.options import Options
from annotator.systems.base import Setup
from annotator.text import candidates
from annotator.vision.regions import region_features

Floats = NDArray[np.floating[Any]]
BEST_WORDS = 100


@dataclass(frozen=True, eq=False)
class Page:
    counts: Mapping[str, int]
    """Each word of the document, title included, with its number of occurrences."""
    best_words: tuple[str, ...]
    """Those of highest tf·idf, which join the vocabulary when this page is annotated."""
    regions: Floats | None

    @property
    def length(self) -> int:
        return sum(self.counts.values())


def read_page(document: Document, setup: Setup, options: Options) -> Page:
    found = candidates(document, setup.word_classes)
    counts = Counter(found.title)
    counts.update({word: candidate.count for word, candidate in found.words.items()})
    best = []
    if options.document:
        best = sorted(counts, key=lambda word: -counts[word] * setup.knowledge.idf(word))
    regions = region_features(document.picture) if options.image and document.picture else None
    return Page(counts, tuple(best[:BEST_WORDS]), regions)
