"""A page as the ranker reads it, before it knows anything of training keywords."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from annotator.document import Document
from annotator.fusion.meanings import meaning
from annotator.systems.base import Setup, strongest
from annotator.text import Candidates, candidates
from annotator.text.spelling import fold
from annotator.text.tokens import WORD, around_image

MOST_PAGE_WORDS = 300

_FOCUS_WORDS = 30
_HALF_WEIGHT_DISTANCE = 15
_TITLE_WEIGHT = 0.4
_TEXT_WEIGHT = 0.4
_WORDS_EACH_SIDE = 40

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Reading:
    document: Document
    page: Candidates
    paragraph_before: str
    paragraph_after: str
    nearness: Weights
    """The page's words, nearest first: 1 in the caption, and less the further from the image."""
    focus: Weights
    """The nearest words, by nearness · idf."""
    topic: Weights
    """The page's words, by tf·idf."""
    hypernyms: Weights
    """What the focus words are kinds of, by the nearness of those words."""
    wording: Weights
    """Every word around the image. "She" or "painted" hints at a picture as a noun does."""


def read(document: Document, setup: Setup) -> Reading:
    page = candidates(document, setup.word_classes)
    idf = setup.knowledge.idf
    counts = Counter({word: found.count for word, found in page.words.items()})
    counts.update(page.title)
    topic = {word: math.log1p(count) * idf(word) for word, count in counts.items()}
    nearness = {word: _nearness(word, page) for word in topic}
    # On a long page, a word that is both far from the image and seldom used stands no chance.
    kept = strongest({word: nearness[word] * counts[word] for word in topic}, MOST_PAGE_WORDS)
    nearness = strongest({word: nearness[word] for word in kept})
    nearest = strongest(nearness, _FOCUS_WORDS)
    before, after = around_image(document)
    return Reading(
        document=document,
        page=page,
        paragraph_before="".join(before[-1:]),
        paragraph_after="".join(after[:1]),
        nearness=nearness,
        focus={word: weight * idf(word) for word, weight in nearest.items()},
        topic={word: topic[word] for word in nearness},
        hypernyms=hypernyms_of(nearest),
        wording=_wording(before, document.caption, after),
    )


def hypernyms_of(weights: Weights) -> dict[str, float]:
    """Each word's weight, passed up its is-a links and summed. It fades with every link."""
    passed: dict[str, float] = {}
    for word, weight in weights.items():
        for place, hypernym in enumerate(meaning(word).hypernyms, 2):
            passed[hypernym] = passed.get(hypernym, 0) + weight / math.log2(place)
    return passed


def _nearness(word: str, page: Candidates) -> float:
    least = _TITLE_WEIGHT if word in page.title else 0.0
    if word not in page.words:
        return least
    found = page.words[word]
    if any(place in page.caption_places for place in found.places):
        return 1.0
    return max(least, 0.6 / (1 + found.distance / _HALF_WEIGHT_DISTANCE))


def _wording(before: list[str], caption: str, after: list[str]) -> dict[str, float]:
    earlier, own, later = (WORD.findall(" ".join(part)) for part in (before, [caption], after))
    around = [*earlier[-_WORDS_EACH_SIDE:], *later[:_WORDS_EACH_SIDE]]
    return dict.fromkeys(map(fold, around), _TEXT_WEIGHT) | dict.fromkeys(map(fold, own), 1.0)
