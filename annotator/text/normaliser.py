"""The one normal form of an English keyword, for people, systems and captions alike (rule 6)."""

import re
import unicodedata

from annotator.text import forms
from annotator.text.tokens import fold

NORMALISER_VERSION = 2
"""Raised whenever any string would get another normal form."""

# A comma between digits is part of a number.
_SEPARATORS = re.compile(r"[;\n\r\t，；、]|,(?!\d{3}\b)|(?<!\d),")
_OTHER_SEPARATORS = str.maketrans("\u060c\u061b\uff64", ";;;")
_BRACKETS_AND_QUOTES = re.compile(r'[()\[\]{}"“”„«»]')
_LETTER_WITH_SIGN = re.compile(r"[a-z](\+\+?|#)")
_WORD_BREAK = re.compile(r"([ -])")
_PREPOSITIONS = frozenset(("of", "in", "on", "with", "at", "for", "from", "under"))
# Before single letters alone, "a" is a letter too.
_ARTICLES = re.compile(
    r"^(?:(?:an?|the) (?!(?:cappella|capella|la|priori|posteriori|hague)\b|\w(?: \w){,9}$)(?=\w))+"
)
_JOINING_WORDS = _PREPOSITIONS | {"a", "an", "the"}
_PREFIXES = {
    *("afro", "all", "anti", "co", "cross", "de", "ex", "mid", "multi", "neo", "non", "pre"),
    *("pro", "quasi", "re", "self", "semi", "socio", "sub", "un"),
}
_LONGEST_COMPOUND = 4


def normalise(typed: str, version: int = NORMALISER_VERSION) -> str:
    """The keyword as it is counted, or "" if it has no letter or digit.

    >>> normalise("The  T shirts!"), normalise("The  T shirts!", version=1)
    ('t-shirt', 'the t shirt')
    """
    # One step can uncover work for another ("dogs.'s"); repeating them makes the whole idempotent.
    seen = []
    while typed not in seen:
        seen.append(typed)
        typed = tidy(fold(typed)).removesuffix("'s")
        if version > 1:
            typed = _respelt(_ARTICLES.sub("", typed))
        typed = _singular(typed, version)
    return min(seen[seen.index(typed) :])


def split_keywords(typed: str) -> list[str]:
    """The keywords in one box, as typed: apart at commas, semicolons and line ends."""
    parts = _SEPARATORS.split(typed.translate(_OTHER_SEPARATORS))
    return [part.strip() for part in parts if tidy(fold(part))]


def head(keyword: str, version: int = NORMALISER_VERSION) -> str:
    """The word that names the kind of thing: "throat" of "sore throat", "cup" of "cup of tea"."""
    words = normalise(keyword, version).split(" ")
    return normalise(words[head_place(words)], version)


def head_place(words: list[str]) -> int:
    """The last word, or the one before the first preposition that has words on both sides."""
    for place in range(1, len(words) - 1):
        if words[place] in _PREPOSITIONS:
            return place - 1
    return len(words) - 1


def tidy(folded: str) -> str:
    """With single spaces, no brackets or quotes, and no punctuation at either end."""
    text = " ".join(_BRACKETS_AND_QUOTES.sub(" ", _SEPARATORS.sub(" ", folded)).split())
    letters = [place for place, character in enumerate(text) if character.isalnum()]
    if not letters:
        return ""
    start, end = letters[0], letters[-1] + 1
    if signed := _LETTER_WITH_SIGN.fullmatch(text, start):  # "c++" is not "c"
        return signed[0]
    while end < len(text) and unicodedata.category(text[end]) in ("Mn", "Mc"):
        end += 1
    return text[start:end]


def _respelt(keyword: str) -> str:
    """Each known compound in its one spelling, and spaces for the hyphens that are not needed."""
    pieces = _WORD_BREAK.split(" ".join(map(_unhyphenated, keyword.split(" "))))
    place = 0
    while place < len(pieces):
        for end in range(min(place + 2 * _LONGEST_COMPOUND - 1, len(pieces)), place, -2):
            words, breaks = pieces[place:end:2], pieces[place + 1 : end : 2]
            # A "walk in closet" may be a walk-in, but a "walk in snow" is not.
            is_open = " " in breaks and end - place < len(pieces)
            spelling = forms.spellings().get(" ".join(words))
            if spelling and not (is_open and _JOINING_WORDS.intersection(words)):
                pieces[place:end] = [spelling]
                break
        place += 2
    return "".join(pieces)


def _unhyphenated(word: str) -> str:
    parts = word.split("-")
    is_bound = parts[0] in _PREFIXES or _JOINING_WORDS.intersection(parts)
    are_words = all(len(part) > 1 and part.isalpha() for part in parts)
    return " ".join(parts) if are_words and not is_bound else word


def _singular(keyword: str, version: int) -> str:
    plurals = forms.plurals(version)
    if keyword in plurals:
        return plurals[keyword]
    pieces = _WORD_BREAK.split(keyword)
    words = pieces[::2]
    if version > 1:  # In "walk-in closets", "in" is no preposition.
        words = _WORD_BREAK.split(re.sub(r"-\w+ ", "-_ ", keyword))[::2]
    place = head_place(words)
    # The table may know the phrase that ends at the head: "red wine glasses".
    for start in (2 * place - 2, 2 * place):
        if start >= 0 and (phrase := "".join(pieces[start : 2 * place + 1])) in plurals:
            pieces[start : 2 * place + 1] = [plurals[phrase]]
            break
    return "".join(pieces)
