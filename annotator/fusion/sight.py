"""How well words match an image, by SigLIP alone."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.fusion.meanings import meaning
from annotator.fusion.parameters import Settings
from annotator.fusion.reading import Reading
from annotator.fusion.vocabulary import picturable_nouns
from annotator.systems.base import strongest
from annotator.vision.embeddings import Embeddings
from annotator.vision.vector_store import Vectors

_LEAST_CONCRETENESS = 0.1


WordVectors = tuple[Sequence[str], Vectors]


def words_to_match(
    reading: Reading, embeddings: Embeddings, settings: Settings
) -> list[WordVectors]:
    """The page's picturable words, and the general vocabulary."""
    own = picturable_page_words(reading, settings["page_words"])
    general = picturable_nouns()[: settings["vocabulary"]]
    return [(own, embeddings.of_words(own)), vocabulary_vectors(embeddings, general)]


def cosines(groups: Iterable[WordVectors], image: NDArray[Any]) -> dict[str, float]:
    found: dict[str, float] = {}
    for words, vectors in groups:
        if words:
            # Unlike a matrix product, this adds in one order on any number of threads (rule 9).
            products = np.einsum("wd,d->w", vectors, image, dtype=np.float64)
            found |= zip(words, products.tolist(), strict=True)
    return found


@lru_cache(maxsize=8)
def vocabulary_vectors(embeddings: Embeddings, words: tuple[str, ...]) -> WordVectors:
    """For words that every image is tried with, so worth keeping in memory."""
    return words, embeddings.of_words(words)


def picturable_page_words(reading: Reading, count: int) -> list[str]:
    """The words most worth the cost of a vector."""
    worth = {
        word: nearness * reading.topic[word]
        for word, nearness in reading.nearness.items()
        if meaning(word).concreteness > _LEAST_CONCRETENESS
    }
    return list(strongest(worth, count))
