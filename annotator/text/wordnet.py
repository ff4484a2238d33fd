"""Synonyms, what a word conveys, and how else two keywords are related, by WordNet 3.0."""

import sqlite3
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from annotator.cache import built_once
from annotator.text import sources
from annotator.text.languages import ENGLISH, Language
from annotator.text.normaliser import head_place, normalise
from annotator.text.sources import Synset, entries, senses, synsets


@lru_cache(maxsize=100_000)
def synonyms(keyword: str) -> frozenset[str]:
    """The other keywords whose commonest sense is a usual sense of this one, or the reverse.

    Sharing just any sense would make "cat" a synonym of "guy". The relation is symmetric.
    """
    keyword = normalise(keyword, 1)
    own = _senses(keyword)
    others = {normalise(name, 1) for sense in own for name in sense.names} - {keyword}
    senses_of = {other: _senses(other) for other in others}
    return frozenset(
        other for other, its in senses_of.items() if its and (own[0] in its or its[0] in own)
    )


def _senses(keyword: str) -> list[Synset]:
    """Those in ordinary use, commonest first; as a noun if it can be one."""
    for letter in "nva":
        if found := senses(keyword, letter):
            counted = [sense for sense in found if sense.uses]
            return [sense.synset for sense in counted or found[:2]]
    return []


# The normaliser keeps these apart, as each is a noun in its own right too.
_SINGULARS = {"people": "person", "cattle": "cow"}
# Everyday names that WordNet lacks or sets apart, with its own for the same thing.
_SAME = {
    "cell phone": "cellphone",
    "fridge": "refrigerator",
    "hot dog": "frankfurter",
    "hotdog": "frankfurter",
    "jeans": "jean",
    "labrador": "labrador retriever",
    "pit bull": "pit bull terrier",
    "pitbull": "pit bull terrier",
    "remote": "remote control",
    "tv": "television",
}
# "Entity", "object" and "whole" are above everything, and near to nothing.
_VAGUE_LEVELS = 4


class Meaning(NamedTuple):
    """Two keywords can be related only if the `own` of one meets the `reach` of the other."""

    plain: str
    shorter: frozenset[str]
    senses: frozenset[str]
    above: frozenset[str]
    own: frozenset[str]
    reach: frozenset[str]


def equivalence(word: str, other: str) -> str | None:
    """Why one may stand for the other: as a `variant`, a `synonym` or by its `head` noun."""
    first, second = meaning(word), meaning(other)
    if first.own.isdisjoint(second.reach) and second.own.isdisjoint(first.reach):
        return None
    if first.plain == second.plain:
        return "variant"
    if first.plain in second.shorter or second.plain in first.shorter:
        return "head"
    word, other = (_SAME.get(each, each) for each in (_singular(word), _singular(other)))
    if first.senses & second.senses and other in {word, *synonyms(word)}:
        return "synonym"
    return None


@lru_cache(maxsize=100_000)
def equivalence_keys(keyword: str) -> frozenset[str]:
    """Two keywords that are equivalent share one of these."""
    return meaning(keyword).own | meaning(keyword).shorter


def is_near(word: str, other: str) -> bool:
    """Whether they are equivalent, or one is broader than the other."""
    first, second = meaning(word), meaning(other)
    is_broader = first.senses & second.above or second.senses & first.above
    return bool(is_broader or equivalence(word, other))


@lru_cache(maxsize=100_000)
def meaning(keyword: str) -> Meaning:
    keyword = _singular(keyword)
    shorter = _shorter(keyword)
    known = next((phrase for phrase in (keyword, *shorter) if _nouns(phrase)), None)
    # Only by its commonest sense, or a dog would be a kind of sausage.
    wider = set(_ancestors(_nouns(known)[0])) if known else set()
    if known and known != keyword:
        wider.add(_nouns(known)[0])
    above = frozenset(one.key for one in wider if _depth(one) >= _VAGUE_LEVELS)
    usual = (
        _nouns(keyword) or synsets(keyword, "v", usual=True) or synsets(keyword, "a", usual=True)
    )
    plain, keys = _plain(keyword), frozenset(one.key for one in usual)
    heads, own = frozenset(map(_plain, shorter)), keys | {plain}
    return Meaning(plain, heads, keys, above, own, own | heads | above)


def _singular(keyword: str) -> str:
    *before, last = keyword.split(" ")
    return " ".join([*before, _SINGULARS.get(last, last)])


def _plain(keyword: str) -> str:
    return keyword.replace(" ", "").replace("-", "")


def _shorter(keyword: str) -> list[str]:
    """What it still names without its modifiers: a "red tennis ball" is a ball.

    A compound that WordNet knows must be a kind of its head, so a "sea lion" is no lion.
    """
    words = keyword.split(" ")
    end = head_place(words) + 1
    kept, compound = [], keyword
    for phrase in (" ".join(words[start:end]) for start in range(end)):
        if phrase != keyword and (not _nouns(compound) or _is_kind_of(compound, phrase)):
            kept.append(phrase)
            compound = phrase
    return kept


def _is_kind_of(compound: str, head: str) -> bool:
    """Or a state of it, if that is a part of the body: WordNet has "sore throat" as an illness."""
    own, heads = _nouns(compound), _nouns(head)
    if heads and (own[0].kind, heads[0].kind) == (sources.STATE, sources.BODY_PART):
        return True
    return any(not _ancestors(sense).isdisjoint(heads) for sense in own)


def _nouns(phrase: str) -> list[Synset]:
    return synsets(_SAME.get(phrase, phrase), "n", usual=True)


@cache
def _ancestors(sense: Synset) -> frozenset[Synset]:
    return frozenset(sense.parents()).union(*map(_ancestors, sense.parents()))


@cache
def _depth(sense: Synset) -> int:
    return max((_depth(parent) + 1 for parent in sense.parents()), default=0)


def conveys(word: str, keyword: str, language: Language = ENGLISH) -> bool:
    """Whether the word is that keyword, a synonym, or narrower. Both are in normal form.

    >>> conveys("poodle", "dog"), conveys("dog", "poodle")
    (True, False)
    """
    return keyword in conveyed(word, language)


@lru_cache(maxsize=100_000)
def conveyed(word: str, language: Language = ENGLISH) -> frozenset[str]:
    """Every keyword that the word conveys, itself included. WordNet knows only English."""
    if not language.is_english:
        return frozenset([word])
    words, found = word.split(" "), {word}
    end = head_place(words) + 1
    # Modifiers go one by one until a noun is left: "red tennis ball" is a tennis ball.
    with closing(sqlite3.connect(_table())) as table:
        for phrase in (word, *(" ".join(words[start:end]) for start in range(end))):
            found.add(phrase)
            if row := table.execute("SELECT wider FROM nouns WHERE noun = ?", [phrase]).fetchone():
                found.update(row[0].split(";"))
                break
    return frozenset(found if language.version == 1 else [word, *map(language.normalise, found)])


@cache
def _table() -> Path:
    """In normaliser 1's forms. The first number is raised whenever a row would change."""
    return built_once("conveys-1-1", _write_table) / "nouns.sqlite3"


def _write_table(folder: Path) -> None:
    every = sorted({*entries("noun"), *_SAME, *_WIDER})
    # A "cup of tea" is a cup, whatever WordNet says of the idiom.
    nouns = [noun for noun in every if normalise(noun, 1) == noun and " of " not in noun]
    with closing(sqlite3.connect(folder / "nouns.sqlite3")) as table, table:
        table.execute("CREATE TABLE nouns (noun TEXT PRIMARY KEY, wider TEXT)")
        rows = ((noun, ";".join(_wider(noun))) for noun in nouns)
        table.executemany("INSERT INTO nouns VALUES (?, ?)", rows)


def _pairs(text: str) -> dict[str, list[str]]:
    pairs = (pair.replace("_", " ").split(">") for pair in text.split())
    return {word: others.split(",") for word, others in pairs}


# What a word is a kind of in everyday speech, though not in WordNet.
_WIDER = _pairs("""
    boy>child girl>child baby>child kitten>cat calf>cow foal>horse pony>horse lamb>sheep
    duckling>duck piglet>pig laptop>computer smartphone>cellphone bus>vehicle train>vehicle
    businessman>man fisherman>man policeman>man bride>woman businesswoman>woman photo>picture
""")
# And the reverse: nobody calls a bicycle a container.
_NOT_WIDER = _pairs("""
    vehicle>container plumbing_fixture>container beverage>food cookie>cake seed>fruit
    station>terminal pipe>tube,tubing booth>room,furniture,table couple>gathering family>gathering
    resort>building candle>lamp terminal>station swing>toy stall>room
""")
# People use these in so many senses that only their own phrases convey them.
_LOOSE = frozenset(
    ["area", "center", "centre", "middle", "piece", "position", "preparation", "surface", "work"]
)
# The numbers of a word's senses in a picture, where WordNet's newspapers and novels mislead.
_PICTURED = _pairs("""
    adult>1 appliance>2 bat>5 bike>1,2 cake>3 canary>4 chicken>1,2 controller>3 court>4 cub>3
    dock>3 drawing>2 female>2 food>1,2 girl>2 glass>2 group>1 hood>6 jersey>3 kite>3 male>2
    monitor>4 mouse>1,4 pepper>4 plant>2 plate>4 racket>4 ram>5 rose>1 runway>4 screen>3 seal>9
    sign>2,4 speaker>2 television>3 toilet>2 track>3 trailer>3 van>5
""")


@cache
def _pictured(noun: str) -> list[Synset]:
    """What the noun usually means when it is said of a picture: one sense, as a rule."""
    noun = _SAME.get(noun) or _SINGULARS.get(noun, noun)
    every = synsets(noun, "n")
    if noun in _PICTURED:
        return [every[int(number) - 1] for number in _PICTURED[noun]]
    common = [sense for sense in every if noun in sense.names] or every
    usual = [sense for sense in common if sense in _nouns(noun)] or common[:1]
    first = next((sense for sense in usual[:2] if sense.kind in sources.VISIBLE), None)
    if not first or (first.kind == sources.PERSON and first is not usual[0]):
        return usual[:1]
    # A tiger is an animal before it is a fierce person, and a banana a fruit before it is a herb.
    rather = {sources.PERSON: sources.ANIMAL, sources.PLANT: sources.FOOD}.get(first.kind)
    return [next((sense for sense in common[:2] if sense.kind == rather), first)]


def _wider(noun: str) -> set[str]:
    own = _pictured(noun)
    # A word of two senses conveys only what both do, and "girl" does not convey "little girl".
    shared = frozenset.intersection(*map(_names_from, own)) - _LOOSE if own else frozenset()
    names = {noun, *(name for name in shared if not name.endswith(f" {noun}"))}
    # A compound's head may have any sense that the compound is a kind of: "tennis racket".
    above = frozenset[Synset]().union(*map(_ancestors, own))
    words = noun.split(" ")
    heads = (" ".join(words[start:]) for start in range(1, len(words)))
    names.update(head for head in heads if not above.isdisjoint(synsets(head, "n")))
    names = names.union(*map(_wider, _listed(_WIDER, names) - names))
    names -= _listed(_NOT_WIDER, names) - set(words)
    return names | {other for other, name in (_SAME | _SINGULARS).items() if name in names}


def _listed(pairs: dict[str, list[str]], words: set[str]) -> set[str]:
    return {other for word in words & pairs.keys() for other in pairs[word]}


@cache
def _names_from(sense: Synset) -> frozenset[str]:
    """The keywords that usually mean this, or something wider that is not vague."""
    own = (name.lower() for name in sense.names)
    wider = (_names_from(parent) for parent in sense.parents() if _depth(parent) >= _VAGUE_LEVELS)
    return frozenset(normalise(name, 1) for name in own if sense in _pictured(name)).union(*wider)
