"""Finding the possible keywords in one tagged sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from annotator.document import WordClasses
from annotator.text.lexicon import collocation_starts, is_noun, lemma
from annotator.text.normaliser import normalise
from annotator.text.sources import WordClass, usual_tags
from annotator.text.tagging import Token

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


def mentions(sentence: list[Token], word_classes: WordClasses, place: int = 0) -> Iterator[Mention]:
    """In reading order, with a collocation before its own words."""
    places = list(accumulate((token.is_word for token in sentence), initial=place))
    name_ends = 0
    for start, token in enumerate(sentence):
        for end, phrase in _collocations(sentence, start):
            is_name = token.is_name and sentence[end - 1].is_name
            name_ends = max(name_ends, end if is_name else 0)
            yield Mention(phrase, places[start], places[end] - places[start], "noun", is_name)

        word_class = _CLASS_OF_TAG.get(token.tag[:2])
        if not token.is_word or not word_class:
            continue
        if word_classes == "nouns" and word_class != "noun":
            continue
        # "New York" says nothing of "new", nor "United States" of "state".
        if start < name_ends and token.text in usual_tags():
            continue
        if word := _keyword(token.text, word_class):
            yield Mention(word, places[start], 1, word_class, token.is_name)


def _collocations(sentence: list[Token], start: int) -> Iterator[tuple[int, str]]:
    """The end and normal form of each WordNet noun of several words that starts here."""
    first = sentence[start]
    if not first.tag.startswith(("NN", "JJ", "VBG", "VBN")):
        return
    phrase = first.text
    for end, token in enumerate(sentence[start + 1 : start + 8], start + 2):
        if phrase not in collocation_starts():
            return
        phrase += token.text if token.tag == "POS" else f" {token.text}"
        if token.is_word and token.tag.startswith(("NN", "VBG")) and is_noun(phrase):
            yield end, normalise(phrase)


@lru_cache(maxsize=100_000)
def _keyword(text: str, word_class: WordClass) -> str:
    word = normalise(text if word_class == "noun" else lemma(text, word_class))
    letters = sum(map(str.isalpha, word))
    if letters < 2 or len(word) > LONGEST_KEYWORD or word in _NEVER_KEYWORDS:
        return ""
    return "" if _ORDINAL.fullmatch(word) else word
