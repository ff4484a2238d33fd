"""Synonyms, and how else two keywords are related, by WordNet 3.0."""

from functools import cache, lru_cache
from typing import NamedTuple

from annotator.text.normaliser import head_place, normalise
from annotator.text.sources import Synset, senses, synsets


@lru_cache(maxsize=100_000)
def synonyms(keyword: str) -> frozenset[str]:
    """The other keywords whose commonest sense is a usual sense of this one, or the reverse.

    Sharing just any sense would make "cat" a synonym of "guy". The relation is symmetric.
    """
    keyword = normalise(keyword)
    own = _senses(keyword)
    others = {normalise(name) for sense in own for name in sense.names} - {keyword}
    return frozenset(
        other
        for other in others
        if (theirs := _senses(other)) and (own[0] in theirs or theirs[0] in own)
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
# Of the numbers that WordNet gives its kinds of noun.
_BODY_PART, _STATE = 8, 26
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
    if first.senses & second.senses and _singular(other) in synonyms(_singular(word)):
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
    usual = next(filter(None, (synsets(keyword, letter, usual=True) for letter in "nva")), [])
    plain, keys = _plain(keyword), frozenset(one.key for one in usual)
    heads, own = frozenset(map(_plain, shorter)), keys | {plain}
    return Meaning(plain, heads, keys, above, own, own | heads | above)


def conveys(word: str, keyword: str) -> bool:
    """Whether the word is that keyword, a synonym, or narrower. Both are in normal form.

    >>> conveys("poodle", "dog"), conveys("dog", "poodle")
    (True, False)
    """
    return keyword in conveyed(word)


@lru_cache(maxsize=100_000)
def conveyed(word: str) -> frozenset[str]:
    """Every keyword that the word conveys, itself included."""
    phrases = [word, _singular(word), *_shorter(_singular(word))]
    own = next(filter(None, map(_nouns, phrases)), [])
    wider = {one for sense in own for one in (sense, *_ancestors(sense))}
    names = {
        normalise(name) for one in wider for name in one.names if one in _nouns(name.lower())[:1]
    }
    return frozenset(phrases) | names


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
    if heads and (own[0].kind, heads[0].kind) == (_STATE, _BODY_PART):
        return True
    return any(not _ancestors(sense).isdisjoint(heads) for sense in own)


def _nouns(phrase: str) -> list[Synset]:
    return synsets(phrase, "n", usual=True)


@cache
def _ancestors(sense: Synset) -> frozenset[Synset]:
    return frozenset(sense.parents()).union(*map(_ancestors, sense.parents()))


@cache
def _depth(sense: Synset) -> int:
    return max((_depth(parent) + 1 for parent in sense.parents()), default=0)
