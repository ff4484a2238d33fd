"""A page's candidates, and the keywords of a caption or an alt text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from annotator.document import Document, WordClasses
from annotator.text.languages import ENGLISH, Language
from annotator.text.sources import WordClass, usual_tags
from annotator.text.tagging import Token, collocation_starts, is_noun, lemma, tag
from annotator.text.tokens import around_image, paragraphs, sentences

LONGEST_KEYWORD = 60
"""In characters. Anything longer is a code or an accident."""

_CLASS_OF_TAG: dict[str, WordClass] = {"NN": "noun", "VB": "verb", "JJ": "adj"}
_ORDINAL = re.compile(r"\d+(st|nd|rd|th)")
_FUNCTION_WORDS = """
    be have do other such many much more most less least few several own same
    anybody anyone anything everybody everyone everything nobody none nothing somebody someone
    something one e.g i.e etc et al vs dr mr mrs ms jr
"""
"""The tagger counts these as nouns, verbs or adjectives, but they name nothing."""
_NEVER_KEYWORDS = frozenset(_FUNCTION_WORDS.split())


class Mention(NamedTuple):
    word: str
    """In normal form."""
    place: int
    """Of its first word, counting words from the sentence's own place."""
    length: int
    word_class: WordClass
    is_name: bool


def mentions(
    sentence: list[Token], word_classes: WordClasses, language: Language = ENGLISH, place: int = 0
) -> Iterator[Mention]:
    """In reading order, with a collocation before its own words."""
    places = list(accumulate((token.is_word for token in sentence), initial=place))
    name_ends = 0
    for start, token in enumerate(sentence):
        for end, phrase in _collocations(sentence, start):
            is_name = token.is_name and sentence[end - 1].is_name
            name_ends = max(name_ends, end if is_name else 0)
            length = places[end] - places[start]
            yield Mention(language.normalise(phrase), places[start], length, "noun", is_name)

        word_class = _CLASS_OF_TAG.get(token.tag[:2])
        if not token.is_word or not word_class:
            continue
        if word_classes == "nouns" and word_class != "noun":
            continue
        # "New York" says nothing of "new", nor "United States" of "state".
        if start < name_ends and token.text in usual_tags():
            continue
        if word := _keyword(token.text, word_class, language):
            yield Mention(word, places[start], 1, word_class, token.is_name)


def _collocations(sentence: list[Token], start: int) -> Iterator[tuple[int, str]]:
    """The end and text of each WordNet noun of several words that starts here."""
    first = sentence[start]
    if not first.tag.startswith(("NN", "JJ", "VBG", "VBN")):
        return
    phrase = first.text
    for end, token in enumerate(sentence[start + 1 : start + 8], start + 2):
        if phrase not in collocation_starts():
            return
        phrase += token.text if token.tag == "POS" else f" {token.text}"
        if token.is_word and token.tag.startswith(("NN", "VBG")) and is_noun(phrase):
            yield end, phrase


@lru_cache(maxsize=100_000)
def _keyword(text: str, word_class: WordClass, language: Language) -> str:
    word = language.normalise(text if word_class == "noun" else lemma(text, word_class))
    letters = sum(map(str.isalpha, word))
    if letters < 2 or len(word) > LONGEST_KEYWORD or word in _NEVER_KEYWORDS:
        return ""
    return "" if _ORDINAL.fullmatch(word) else word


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


def candidates(
    document: Document, word_classes: WordClasses = "nouns", language: Language = ENGLISH
) -> Candidates:
    """The possible keywords of a page, whose caption stands directly after the image."""
    return _candidates(replace(document, picture=None), word_classes, language)


def text_keywords(
    text: str, word_classes: WordClasses = "nouns", language: Language = ENGLISH
) -> list[str]:
    """The distinct keywords of a text, in order. Of a caption, they are the `caption` gold."""
    found, _ = _read(paragraphs(text), word_classes, language)
    return list(dict.fromkeys(mention.word for mention in found))


def alt_keywords(
    text: str, word_classes: WordClasses = "nouns", language: Language = ENGLISH
) -> list[str]:
    """The `alt` gold: the text's keywords, less those that name the medium."""
    found = text_keywords(text, word_classes, language)
    return [word for word in found if word not in MEDIUM_WORDS]


@lru_cache(maxsize=512)
def _candidates(document: Document, word_classes: WordClasses, language: Language) -> Candidates:
    earlier, later = around_image(document)
    first_sentence = "".join(sentences("".join((earlier + later)[:1]))[:1])
    before, image_place = _read(earlier, word_classes, language)
    caption, caption_end = _read(paragraphs(document.caption), word_classes, language, image_place)
    after, length = _read(later, word_classes, language, caption_end)

    by_word: dict[str, list[Mention]] = {}
    for mention in (*before, *caption, *after):
        by_word.setdefault(mention.word, []).append(mention)
    return Candidates(
        words={word: _candidate(found, image_place) for word, found in by_word.items()},
        length=length,
        image_place=image_place,
        caption_places=range(image_place, caption_end),
        title=tuple(text_keywords(document.title, word_classes, language)),
        first_sentence=tuple(text_keywords(first_sentence, word_classes, language)),
    )


def _read(
    text: list[str], word_classes: WordClasses, language: Language, place: int = 0
) -> tuple[list[Mention], int]:
    """The mentions in paragraphs that start at `place`, and the place after them."""
    found = []
    for paragraph in text:
        own, length = _read_paragraph(paragraph, word_classes, language)
        found += [Mention(mention.word, place + mention.place, *mention[2:]) for mention in own]
        place += length
    return found, place


@lru_cache(maxsize=2000)
def _read_paragraph(
    paragraph: str, word_classes: WordClasses, language: Language
) -> tuple[list[Mention], int]:
    """Kept, since a page is read with and without its caption, and for each of its images."""
    found: list[Mention] = []
    place = 0
    for sentence in map(tag, sentences(paragraph)):
        found += mentions(sentence, word_classes, language, place)
        place += sum(token.is_word for token in sentence)
    return found, place


def _candidate(found: list[Mention], image_place: int) -> Candidate:
    ends = [(each.place, each.place + each.length - 1) for each in found]
    return Candidate(
        places=tuple(mention.place for mention in found),
        distance=min(max(first - image_place + 1, image_place - last) for first, last in ends),
        word_class=found[0].word_class,
        is_name=2 * sum(mention.is_name for mention in found) > len(found),
    )
