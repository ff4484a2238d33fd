"""The one normal form of a keyword, for people, systems and captions alike (rule 6)."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from annotator.cache import built_once
from annotator.text import sources
from annotator.text.tokens import fold

_WHOLE = """
    acoustics aesthetics aids alps analytics athletics auspices barracks basics bellows belongings
    billiards binoculars blues boxers braces briefs ceramics checkers clothes commons
    congratulations corps crossroads customs data dice dynamics earnings economics electronics
    ethics eyeglasses fries glasses goggles goods graffiti graphics grits headquarters humanities
    jeans leggings linguistics mars mathematics means measles mechanics media mores news odds
    olympics optics outdoors outskirts overalls pajamas panties pants paparazzi physics pliers
    politics premises pyjamas rapids remains riches scissors scrubs series shears shorts slacks
    species spectacles statistics sunglasses surroundings suspenders thanks tights tongs trivia
    tropics trousers tweezers underpants wales woods
    alas capita does dui has https ses was
"""
"""Words that look plural, but whose singular is another thing or no word at all."""

_SETTLED = {
    "ads": "ad",
    "axes": "axe",
    "bacteria": "bacterium",
    "bases": "base",
    "bikers": "biker",
    "cds": "cd",
    "darts": "dart",
    "djs": "dj",
    "ids": "id",
    "pcs": "pc",
    "protestors": "protestor",
    "tvs": "tv",
    "wine glasses": "wine glass",
}
"""Plurals that the rules would miss, or give the rarer reading."""

_SHORTEST_SINGULAR = 3
_LEAST_FREQUENCY = 5e-8


def plural_table() -> dict[str, str]:
    """Each plural with its singular. A phrase that must stay as it is maps to itself."""
    nouns = list(sources.entries("noun"))
    words = _word_plurals(nouns)
    return words | _phrase_plurals(nouns, words)


def _regular_plurals(noun: str) -> Iterator[str]:
    if noun.endswith(("s", "x", "z", "ch", "sh", "o")):
        yield noun + "es"
    if not noun.endswith("s"):
        yield noun + "s"
    if noun.endswith("y"):
        yield noun[:-1] + "ies"
    if noun.endswith("man"):
        yield noun[:-3] + "men"
    if noun.endswith("sis"):
        yield noun[:-2] + "es"


def _word_plurals(nouns: list[str]) -> dict[str, str]:
    from wordfreq import get_frequency_dict  # needed only to build the table

    known = set(nouns)
    common = {name for one in sources.all_synsets("n") for name in one.names if name.islower()}
    tags, uses = sources.usual_tags(), sources.use_counts("noun")
    frequency = get_frequency_dict("en")
    whole = set(_WHOLE.split())

    readings: dict[str, list[str]] = {}
    for noun in nouns:
        if noun.isalpha() and len(noun) >= _SHORTEST_SINGULAR:
            for plural in _regular_plurals(noun):
                readings.setdefault(plural, []).append(noun)
    for plural, singulars in sources.irregular_forms("noun").items():
        if plural.isalpha():
            readings.setdefault(plural, []).extend(s for s in singulars if s.isalpha())
    for plural, singular in _newer_plurals(frequency, known):
        if not readings.get(plural) and plural not in known:
            readings[plural] = [singular]

    def is_plural(word: str, singular: str) -> bool:
        if word in whole or word == singular:
            return False
        if word in tags:
            return tags[word] in ("NNS", "VBZ") or (word not in known and singular in common)
        if word in known:
            return word in common and singular in common and word.endswith("s")
        return singular in common or tags.get(word.title()) != "NNP"

    table = {}
    for plural, singulars in readings.items():
        if singulars:
            singular = max(singulars, key=lambda noun: (uses[noun], frequency.get(noun, 0)))
            if is_plural(plural, singular):
                table[plural] = singular
    return table | _SETTLED


def _newer_plurals(frequency: dict[str, float], known: set[str]) -> Iterator[tuple[str, str]]:
    """Pairs that WordNet lacks, such as "selfies": both in use, and the singular not far rarer."""
    for word, share in frequency.items():
        if share < _LEAST_FREQUENCY or word in known or not (word.isascii() and word.isalpha()):
            continue
        plural = word + "es" if word.endswith(("x", "ch", "sh")) else word + "s"
        in_use = _LEAST_FREQUENCY / 4 <= frequency.get(plural, 0) <= 4 * share
        if in_use and len(word) > _SHORTEST_SINGULAR and not word.endswith(("s", "u")):
            yield plural, word


def _phrase_plurals(nouns: list[str], words: dict[str, str]) -> dict[str, str]:
    """The phrases for which the singular of the last word would be the wrong answer."""
    phrases = {noun for noun in nouns if " " in noun}
    whole = set(_WHOLE.split())
    table = {
        plural: singulars[0]
        for plural, singulars in sources.irregular_forms("noun").items()
        if " " in plural and plural not in phrases
    }
    for phrase in sorted(phrases):
        singular = " ".join(words.get(word, word) for word in phrase.split())
        if singular != phrase and singular not in phrases:
            table[phrase] = phrase  # "united states"
        start, _, last = phrase.rpartition(" ")
        for plural in whole.intersection(_regular_plurals(last)):
            if f"{start} {plural}" not in phrases:
                table[f"{start} {plural}"] = phrase  # "hearing aids"
    return table


NORMALISER_VERSION = 2
"""Raised whenever any string would get another normal form."""

# A comma between digits is part of a number.
_SEPARATORS = re.compile(r"[;\n\r\t，；、]|,(?!\d{3}\b)|(?<!\d),")
_ARABIC_SEPARATORS = str.maketrans("\u060c\u061b", ";;")
_BRACKETS_AND_QUOTES = re.compile(r'[()\[\]{}"“”„«»]')
_LETTER_WITH_SIGN = re.compile(r"[a-z](\+\+?|#)")
_WORD_BREAK = re.compile(r"([ -])")
_PREPOSITIONS = frozenset(("of", "in", "on", "with", "at", "for", "from", "under"))


def normalise(typed: str, version: int = NORMALISER_VERSION) -> str:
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
    return normalise(words[head_place(words)])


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
    place = head_place(words)
    # The table may know the phrase that ends at the head: "red wine glasses".
    for start in (2 * place - 2, 2 * place):
        if start >= 0 and (phrase := "".join(pieces[start : 2 * place + 1])) in plurals:
            pieces[start : 2 * place + 1] = [plurals[phrase]]
            break
    return "".join(pieces)


def head_place(words: list[str]) -> int:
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
