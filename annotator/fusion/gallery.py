"""What SigLIP and the training images that look alike suggest for another image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.document import Neighbour
from annotator.fusion.cues import Columns, by_rank, column
from annotator.fusion.memory import Memory, Recollection, Regression, nearest
from annotator.fusion.parameters import Settings
from annotator.fusion.reading import Reading, hypernyms_of
from annotator.fusion.sight import cosines, vocabulary_vectors, words_to_match
from annotator.fusion.table import Floats
from annotator.systems.base import strongest
from annotator.vision.embeddings import Embeddings

_RIDGE = 1.5
_JOINT_RIDGE = 1.5
_TEXT_WEIGHT = 0.4
_NEIGHBOURS = 20
_NEIGHBOURS_SHOWN = 5
_SHARPNESS = 10
_COMMON_KEYWORDS = 300
_BEST_MATCHES = 20


@dataclass(frozen=True)
class Matches:
    """Cosines of words with one image. Most of a page's words have none."""

    plain: dict[str, float]
    unusual: dict[str, float]
    """Less the word's mean over the training images: some words match everything."""

    def suggestions(self, count: int) -> list[str]:
        return [*strongest(self.plain, count), *strongest(self.unusual, count)]

    def columns(self, words: Sequence[str]) -> Columns:
        columns: Columns = {"has match": [word in self.plain for word in words]}
        for name, found in (("match", self.plain), ("unusual match", self.unusual)):
            middle = float(np.median(list(found.values()) or [0]))
            best = by_rank(list(strongest(found)))
            columns[name] = [found.get(word, middle) for word in words]
            columns[f"{name} above others"] = [found.get(word, middle) - middle for word in words]
            columns[f"{name} rank"] = column(words, best)
            columns[f"hypernym of {name}"] = column(
                words, hypernyms_of(strongest(best, _BEST_MATCHES))
            )
        return columns


class Gallery:
    """The images of a memory's pages, in the same order."""

    def __init__(self, memory: Memory, images: Floats, embeddings: Embeddings) -> None:
        self._memory, self._embeddings = memory, embeddings
        self._mean = images.mean(axis=0)
        self._images = self._direction(images)
        kernel = self._images @ self._images.T
        self._regression = Regression(kernel, memory.keywords, _RIDGE)
        joint = kernel + _TEXT_WEIGHT * memory.likeness
        self._joint_regression = Regression(joint, memory.keywords, _JOINT_RIDGE)
        self._common = memory.keywords.best(memory.prior, _COMMON_KEYWORDS)

    def match(self, reading: Reading, image: Floats, settings: Settings) -> Matches:
        common = self._common[: settings["vocabulary"]]
        groups = [
            *words_to_match(reading, self._embeddings, settings),
            vocabulary_vectors(self._embeddings, tuple(common)),
        ]
        return Matches(cosines(groups, image), cosines(groups, image - self._mean))

    def recall(self, reading: Reading, image: Floats) -> Recollection:
        kernel = self._images @ self._direction(image)
        joint = kernel + _TEXT_WEIGHT * self._memory.likeness_to(reading)
        scores = {
            "image regression": self._regression.predict(kernel),
            "joint regression": self._joint_regression.predict(joint),
            "similar images": self._shares(image) @ self._memory.keywords.matrix,
        }
        return Recollection(self._memory.keywords, scores)

    def neighbours(self, image: Floats, hashes: Sequence[str]) -> tuple[Neighbour, ...]:
        """The most alike images, each with its share of the vote of similar images."""
        shares, keywords = self._shares(image), self._memory.keywords
        weights: dict[str, float] = {}
        words: dict[str, set[str]] = {}
        for page in np.flatnonzero(shares).tolist():
            sha256 = hashes[page]
            weights[sha256] = weights.get(sha256, 0) + float(shares[page])
            words.setdefault(sha256, set()).update(keywords.words_of(page))
        return tuple(
            Neighbour(sha256, min(1.0, weight), tuple(sorted(words[sha256])))
            for sha256, weight in strongest(weights, _NEIGHBOURS_SHOWN).items()
        )

    def _shares(self, image: Floats) -> Floats:
        return nearest(np.exp(_SHARPNESS * (self._images @ self._direction(image))), _NEIGHBOURS)

    def _direction(self, images: Floats) -> Floats:
        # All of SigLIP's image vectors lean the same way, which says nothing about any of them.
        offsets = images - self._mean
        lengths = np.linalg.norm(offsets, axis=-1, keepdims=True)
        directions: Floats = offsets / np.maximum(lengths, 1e-9)
        return directions
