"""Synonyms, and how else two keywords are related, by WordNet 3.0."""

import warnings
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from annotator.cache import built_once
from annotator.text.normaliser import head_place, normalise
from annotator.text.sources import records_of, sense_counts, wordnet_folder


@cache
def wordnet() -> Any:
    """nltk's `WordNetCorpusReader`. The first call takes a few seconds."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need this map, and it would ask for nltk's own download."""

    folder = str(built_once("wordnet-3.0", _copy_with_unix_line_ends))
    nltk.data.path.append(folder)  # nltk reads nothing outside this path
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return EnglishWordNet(folder, None)


def _copy_with_unix_line_ends(folder: Path) -> None:
    # A synset is found by its byte offset, which the package's CR LF line ends have shifted.
    for source in wordnet_folder().iterdir():
        (folder / source.name).write_bytes(source.read_bytes().replace(b"\r\n", b"\n"))


@lru_cache(maxsize=100_000)
def synonyms(keyword: str) -> frozenset[str]:
    """The other keywords whose commonest sense is a usual sense of this one, or the reverse.

    Sharing just any sense would make "cat" a synonym of "guy". The relation is symmetric.
    """
    keyword = normalise(keyword)
    own = _senses(keyword)
    others = {normalise(name) for sense in own for name in sense.lemma_names()} - {keyword}
    return frozenset(
        other
        for other in others
        if (theirs := _senses(other)) and (own[0] in theirs or theirs[0] in own)
    )


def _senses(keyword: str) -> list[Any]:
    """Those in ordinary use, commonest first; as a noun if it can be one."""
    for word_class in "nva":
        if found := wordnet().lemmas(keyword.replace(" ", "_"), word_class):
            # nltk's own `lemma.count()` searches a file each time, at 20 times the cost.
            counted = [lemma for lemma in found if sense_counts().get(lemma.key())]
            return [lemma.synset() for lemma in counted or found[:2]]
    return []


# How two different keywords are related, by WordNet. Keywords are in normal form.
#
# An analysis asks about thousands of words, so this reads WordNet's files itself: nltk's reader
# takes a millisecond for each.


# The normaliser keeps these apart, as each is a noun in its own right too.
_SINGULARS = {"people": "person", "cattle": "cow"}
# Of the numbers that WordNet gives its kinds of noun.
_BODY_PART, _STATE = "08", "26"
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
    shorter, nouns = _shorter(keyword), _index("noun")
    known = next((phrase for phrase in (keyword, *shorter) if phrase in nouns), None)
    # Only by its commonest sense, or a dog would be a kind of sausage.
    sense = nouns[known][0] if known else None
    wider = set(_ancestors(sense)) if sense else set()
    if sense and known != keyword:
        wider.add(sense)
    above = frozenset(s for s in wider if _depth(s) >= _VAGUE_LEVELS)
    plain, senses = _plain(keyword), frozenset(_sense_ids(keyword))
    heads, own = frozenset(map(_plain, shorter)), senses | {plain}
    return Meaning(plain, heads, senses, above, own, own | heads | above)


def _singular(keyword: str) -> str:
    *before, last = keyword.split(" ")
    return " ".join([*before, _SINGULARS.get(last, last)])


def _plain(keyword: str) -> str:
    return keyword.replace(" ", "").replace("-", "")


def _shorter(keyword: str) -> list[str]:
    """What it still names without its modifiers: a "red tennis ball" is a ball.

    A compound that WordNet knows must be a kind of its head, so a "sea lion" is no lion.
    """
    words, nouns = keyword.split(" "), _index("noun")
    end = head_place(words) + 1
    kept, compound = [], keyword
    for phrase in (" ".join(words[start:end]) for start in range(end)):
        if phrase != keyword and (compound not in nouns or _is_kind_of(compound, phrase)):
            kept.append(phrase)
            compound = phrase
    return kept


def _is_kind_of(compound: str, head: str) -> bool:
    """Or a state of it, if that is a part of the body: WordNet has "sore throat" as an illness."""
    nouns = _index("noun")
    own, heads = nouns[compound], nouns.get(head, [])
    if heads and (_nouns()[own[0]][0], _nouns()[heads[0]][0]) == (_STATE, _BODY_PART):
        return True
    return any(not _ancestors(sense).isdisjoint(heads) for sense in own)


def _sense_ids(keyword: str) -> list[str]:
    return next(filter(None, (_index(c).get(keyword) for c in ("noun", "verb", "adj"))), [])


@cache
def _index(word_class: str) -> dict[str, list[str]]:
    """Each entry's usual senses, commonest first: those in WordNet's tagged texts, or two."""
    index = {}
    for entry, letter, number, *rest in records_of(wordnet_folder() / f"index.{word_class}"):
        tagged, *senses = rest[-int(number) - 1 :]
        index[entry.replace("_", " ")] = [letter + sense for sense in senses[: int(tagged) or 2]]
    return index


@cache
def _nouns() -> dict[str, tuple[str, list[str]]]:
    """Each sense's kind, and the senses just above it."""
    return {
        f"n{record[0]}": (
            record[1],
            [f"n{record[at + 1]}" for at in range(record.index("|")) if record[at] in ("@", "@i")],
        )
        for record in records_of(wordnet_folder() / "data.noun")
    }


@cache
def _ancestors(sense: str) -> frozenset[str]:
    parents = _nouns()[sense][1]
    return frozenset(parents).union(*map(_ancestors, parents))


@cache
def _depth(sense: str) -> int:
    return max((_depth(parent) + 1 for parent in _nouns()[sense][1]), default=0)
