"""A page's candidates, and the keywords of a caption or an alt text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from types import MappingProxyType

from annotator.document import Document, WordClasses
from annotator.text.mentions import Mention, mentions
from annotator.text.sources import WordClass
from annotator.text.tagging import tag
from annotator.text.tokens import around_image, paragraphs, sentences

MEDIUM_WORDS = frozenset(("photo", "photograph", "image", "picture"))


@dataclass(frozen=True, slots=True)
class Candidate:
    """A possible keyword. Places count the page's words from 0, without punctuation."""

    places: tuple[int, ...]
    """Where each occurrence starts."""
    distance: int
    """Words from the image to the nearest occurrence: 1 for a word next to it."""
    word_class: WordClass
    """At its first occurrence."""
    is_name: bool
    """Whether most occurrences are tagged as a name."""

    @property
    def count(self) -> int:
        return len(self.places)


@dataclass(frozen=True)
class Candidates:
    words: Mapping[str, Candidate]
    """Of the text and caption, by normal form, in order of first occurrence."""
    length: int
    """Words in the text and caption."""
    image_place: int
    """Words before the image."""
    caption_places: range
    title: tuple[str, ...]
    """The title's keywords. The title is not part of the text."""
    first_sentence: tuple[str, ...]
    """The keywords of the text's first sentence."""


def candidates(document: Document, word_classes: WordClasses = "nouns") -> Candidates:
    """The possible keywords of a page, whose caption stands directly after the image."""
    return _candidates(replace(document, picture=None), word_classes)


def text_keywords(text: str, word_classes: WordClasses = "nouns") -> list[str]:
    """The distinct keywords of a text, in order. Of a caption, they are the `caption` gold."""
    found, _ = _read(paragraphs(text), word_classes)
    return list(dict.fromkeys(mention.word for mention in found))


def alt_keywords(text: str, word_classes: WordClasses = "nouns") -> list[str]:
    """The `alt` gold: the text's keywords, less those that name the medium."""
    return [word for word in text_keywords(text, word_classes) if word not in MEDIUM_WORDS]


@lru_cache(maxsize=512)
def _candidates(document: Document, word_classes: WordClasses) -> Candidates:
    earlier, later = around_image(document)
    text = earlier + later
    before, image_place = _read(earlier, word_classes)
    caption, caption_end = _read(paragraphs(document.caption), word_classes, image_place)
    after, length = _read(later, word_classes, caption_end)

    by_word: dict[str, list[Mention]] = {}
    for mention in (*before, *caption, *after):
        by_word.setdefault(mention.word, []).append(mention)
    return Candidates(
        words=MappingProxyType(
            {word: _candidate(found, image_place) for word, found in by_word.items()}
        ),
        length=length,
        image_place=image_place,
        caption_places=range(image_place, caption_end),
        title=tuple(text_keywords(document.title, word_classes)),
        first_sentence=tuple(text_keywords(sentences(text[0])[0], word_classes)) if text else (),
    )


def _read(text: list[str], word_classes: WordClasses, place: int = 0) -> tuple[list[Mention], int]:
    """The mentions in paragraphs that start at `place`, and the place after them."""
    found = []
    for paragraph in text:
        own, length = _read_paragraph(paragraph, word_classes)
        found += [Mention(mention.word, place + mention.place, *mention[2:]) for mention in own]
        place += length
    return found, place


@lru_cache(maxsize=2000)
def _read_paragraph(paragraph: str, word_classes: WordClasses) -> tuple[list[Mention], int]:
    """Kept, since a page is read with and without its caption, and for each of its images."""
    found: list[Mention] = []
    place = 0
    for sentence in map(tag, sentences(paragraph)):
        found += mentions(sentence, word_classes, place)
        place += sum(token.is_word for token in sentence)
    return found, place


def _candidate(found: list[Mention], image_place: int) -> Candidate:
    def distance(mention: Mention) -> int:
        last = mention.place + mention.length - 1
        return max(mention.place - image_place + 1, image_place - last)

    return Candidate(
        places=tuple(mention.place for mention in found),
        distance=min(map(distance, found)),
        word_class=found[0].word_class,
        is_name=2 * sum(mention.is_name for mention in found) > len(found),
    )
