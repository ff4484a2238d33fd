"""What an image suggests: by SigLIP, by training images that look alike, and by its description."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator import Progress
from annotator.cache import built_once, cache_folder
from annotator.document import Neighbour, Picture
from annotator.fusion import MOST_NOUNS, Settings
from annotator.fusion.cues import Columns, by_rank, column
from annotator.fusion.memory import Floats, Memory, Recollection, Regression, nearest
from annotator.fusion.pages import Reading, hypernyms_of, meaning
from annotator.knowledge import PICTURE_WORDS
from annotator.systems.base import Setup, strongest
from annotator.text import ENGLISH, Language, alt_keywords, get_language
from annotator.text.replies import NotUnderstood, described_keywords
from annotator.vision.embeddings import Embeddings
from annotator.vision.vector_store import Vectors
from annotator.vlm import NoReply, Question, local, prompts

_FIRST = get_language("en", 1)
_WORDS_CONSIDERED = 13_000
_LEAST_SHARE = 0.4
_MOST_COARSE = 0.08


@cache
def picturable_nouns(language: Language = ENGLISH) -> tuple[str, ...]:
    """Ogden's picture words, then other nouns by how often they name something visible."""
    folder = built_once("picturable-nouns-1-1", _write)
    return tuple(map(language.normalise, (folder / "nouns.txt").read_text("utf-8").splitlines()))


def _write(folder: Path) -> None:
    from wordfreq import top_n_list, word_frequency  # slow to import

    words = top_n_list("en", _WORDS_CONSIDERED)
    use = {word: _visible_use(word, word_frequency(word, "en")) for word in words}
    common = sorted((word for word in use if use[word]), key=lambda word: -use[word])
    nouns = list(dict.fromkeys([*sorted(map(_FIRST.normalise, PICTURE_WORDS)), *common]))
    (folder / "nouns.txt").write_text("\n".join(nouns[:MOST_NOUNS]), encoding="utf-8")


def _visible_use(word: str, frequency: float) -> float:
    # Reading the word as a keyword leaves out plurals, pronouns and names for the medium.
    if len(word) < 3 or alt_keywords(f"with {word}", "nouns", _FIRST) != [word]:
        return 0
    found = meaning(word)
    if min(found.concreteness, found.noun_share, 1 - found.name_share) < _LEAST_SHARE:
        return 0
    # These words end up on participants' ballots.
    if found.coarse_share > _MOST_COARSE:
        return 0
    return frequency * found.concreteness * found.noun_share


_LEAST_CONCRETENESS = 0.1
WordVectors = tuple[Sequence[str], Vectors]


def words_to_match(
    reading: Reading, embeddings: Embeddings, settings: Settings
) -> list[WordVectors]:
    """The page's picturable words, and the general vocabulary."""
    own = picturable_page_words(reading, settings["page_words"])
    general = picturable_nouns(reading.language)[: settings["vocabulary"]]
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
            best = by_rank(strongest(found))
            columns[name] = [found.get(word, middle) for word in words]
            columns[f"{name} above others"] = [found.get(word, middle) - middle for word in words]
            columns[f"{name} rank"] = column(words, best)
            hypernyms = hypernyms_of(strongest(best, _BEST_MATCHES))
            columns[f"hypernym of {name}"] = column(words, hypernyms)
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
        common = vocabulary_vectors(self._embeddings, tuple(self._common[: settings["vocabulary"]]))
        groups = [*words_to_match(reading, self._embeddings, settings), common]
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
        weights, words = defaultdict[str, float](float), defaultdict[str, set[str]](set)
        for page in np.flatnonzero(shares).tolist():
            weights[hashes[page]] += float(shares[page])
            words[hashes[page]].update(keywords.words_of(page))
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


def description_cues(words: Sequence[str], described: Sequence[str]) -> Columns:
    ranks = by_rank(described)
    return {
        "described": [word in ranks for word in words],
        "described rank": column(words, ranks),
        "hypernym of described": column(words, hypernyms_of(ranks)),
    }


def descriptions(
    pictures: Sequence[Picture], setup: Setup, learning: Progress | None = None
) -> list[list[str]]:
    """While `learning`, they are made in batches. That is quicker, and rounds differently."""
    prompt, tokens = prompts.CAPTION_PROMPT, prompts.LOCAL_TOKENS
    questions = [Question("", local.MODELS[0], prompt, one, tokens, 0, 0) for one in pictures]
    kind = f"{setup.word_classes}-{setup.language.version}-{'batched' if learning else 'alone'}"
    files = {one: cache_folder("descriptions", kind) / f"{one.key}.json" for one in questions}
    new = [question for question, file in files.items() if not file.exists()]
    replies = local.ask(new, lambda: True, in_batches=bool(learning))
    for done, (question, reply) in enumerate(replies, 1):
        if isinstance(reply, NoReply):
            raise reply
        words = []
        with suppress(NotUnderstood):  # The other cues still speak.
            words = described_keywords(reply.text, setup.word_classes, setup.language)
        with NamedTemporaryFile("w", dir=files[question].parent, delete=False) as draft:
            json.dump(words, draft)
        Path(draft.name).replace(files[question])
        if learning:
            learning("Describing the images in words", done, len(new))
    return [json.loads(files[question].read_text()) for question in questions]
