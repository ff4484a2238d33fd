"""The one normal form of a keyword, for people, systems and captions alike (rule 6)."""

import json
import re
import unicodedata
from functools import cache
from pathlib import Path

from annotator.text.building import built_once
from annotator.text.plurals import plural_table
from annotator.text.spelling import fold

NORMALISER_VERSION = 1
"""Raised whenever any string would get another normal form."""

# A comma between digits is part of a number.
_SEPARATORS = re.compile(r"[;\n\r\t，；、]|,(?!\d{3}\b)|(?<!\d),")
_ARABIC_SEPARATORS = str.maketrans("\u060c\u061b", ";;")
_BRACKETS_AND_QUOTES = re.compile(r'[()\[\]{}"“”„«»]')
_LETTER_WITH_SIGN = re.compile(r"[a-z](\+\+?|#)")
_WORD_BREAK = re.compile(r"([ -])")
_PREPOSITIONS = frozenset(("of", "in", "on", "with", "at", "for", "from", "under"))


def normalise(typed: str) -> str:
    """The keyword as it is counted, or "" if it has no letter or digit.

    >>> normalise("Sore  Throats!")
    'sore throat'
    """
    # One step can uncover work for another ("dogs.'s"); repeating them makes the whole idempotent.
    while (keyword := _singular(_tidy(typed))) != typed:
        typed = keyword
    return keyword


def split_keywords(typed: str) -> list[str]:
    """The keywords in one box, as typed: apart at commas, semicolons and line ends."""
    parts = _SEPARATORS.split(typed.translate(_ARABIC_SEPARATORS))
    return [part.strip() for part in parts if normalise(part)]


def head(keyword: str) -> str:
    """The word that names the kind of thing: "throat" of "sore throat", "cup" of "cup of tea"."""
    words = normalise(keyword).split(" ")
    return normalise(words[_head_place(words)])


def _tidy(typed: str) -> str:
    text = " ".join(_BRACKETS_AND_QUOTES.sub(" ", _SEPARATORS.sub(" ", fold(typed))).split())
    letters = [place for place, character in enumerate(text) if character.isalnum()]
    if not letters:
        return ""
    start, end = letters[0], letters[-1] + 1
    if signed := _LETTER_WITH_SIGN.fullmatch(text, start):  # "c++" is not "c"
        return signed[0]
    while end < len(text) and unicodedata.category(text[end]) in ("Mn", "Mc"):
        end += 1
    return text[start:end].removesuffix("'s")


def _singular(keyword: str) -> str:
    plurals = _plurals()
    if keyword in plurals:
        return plurals[keyword]
    pieces = _WORD_BREAK.split(keyword)
    words = pieces[::2]
    place = _head_place(words)
    # The table may know the phrase that ends at the head: "red wine glasses".
    for start in (2 * place - 2, 2 * place):
        if start >= 0 and (phrase := "".join(pieces[start : 2 * place + 1])) in plurals:
            pieces[start : 2 * place + 1] = [plurals[phrase]]
            break
    return "".join(pieces)


def _head_place(words: list[str]) -> int:
    """The last word, or the one before the first preposition that has words on both sides."""
    for place in range(1, len(words) - 1):
        if words[place] in _PREPOSITIONS:
            return place - 1
    return len(words) - 1


@cache
def _plurals() -> dict[str, str]:
    folder = built_once(f"normaliser-{NORMALISER_VERSION}", _write_plurals)
    table: dict[str, str] = json.loads((folder / "plurals.json").read_bytes())
    return table


def _write_plurals(folder: Path) -> None:
    (folder / "plurals.json").write_text(json.dumps(plural_table()), encoding="utf-8")
