"""Pairs of keywords that a researcher may want to merge."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, combinations, filterfalse

from wordfreq import zipf_frequency

from annotator.text import Language, synonyms
from annotator.text.sources import Synset, entries, senses

MOST_OF_A_KIND = 500
# Any shorter, and one changed letter makes too many other words.
SHORTEST_MISSPELLING = 4
LONGEST_MISSPELLING = 40
# On Zipf's scale, about two in a million words. Even "recieve" is rarer.
COMMON = 3.3

Pair = tuple[str, str]


@dataclass
class Usage:
    """How a study uses its keywords, gathered an item at a time."""

    language: Language
    in_golds: Counter[str] = field(default_factory=Counter)
    proposed: Counter[str] = field(default_factory=Counter)
    typed: set[str] = field(default_factory=set)
    synonyms_met: Counter[Pair] = field(default_factory=Counter)

    def add(self, in_golds: Set[str], typed: Set[str], proposed: Set[str]) -> None:
        self.in_golds.update(in_golds)
        self.proposed.update(proposed)
        self.typed |= typed
        present = {*in_golds, *proposed}
        if self.language.is_english:
            pairs = {(a, self.language.normalise(b)) for a in in_golds for b in synonyms(a)}
            met = {(min(a, b), max(a, b)) for a, b in pairs if a != b and b in present}
            self.synonyms_met.update(met)

    def preference(self, word: str) -> tuple[int, int, int, str]:
        """Of two spellings, the one for which this is higher is kept."""
        return self.in_golds[word], self.proposed[word], -len(word), word


def suggest(usage: Usage) -> list[dict[str, str | int]]:
    """The surest kinds first, and the most used first within each. A word is merged away once."""
    kinds = {"spacing": _spacings(usage)}
    # Without a dictionary, a slip cannot be told from another word: nino, niño, nina.
    if usage.language.is_english:
        kinds["spelling"] = chain(_variants(usage), _misspellings(usage))
        kinds["synonym"] = _synonyms(usage)
    found: dict[str, dict[str, str | int]] = {}
    for reason, pairs in kinds.items():
        limit = len(found) + MOST_OF_A_KIND
        for images, word, into in sorted(pairs, key=lambda row: (-row[0], row[1:])):
            is_reverse = into in found and found[into]["into"] == word
            if word not in found and not is_reverse and len(found) < limit:
                found[word] = {"word": word, "into": into, "reason": reason, "images": images}
    return list(found.values())


def _spacings(usage: Usage) -> Iterator[tuple[int, str, str]]:
    """The same letters but for spaces, hyphens, full stops and apostrophes."""
    groups = defaultdict(list)
    # In other languages a gap must stay: "medio día" is half a day, and "mediodía" is noon.
    gap = "" if usage.language.is_english else " "
    for word in {*usage.in_golds, *usage.proposed}:
        # Normaliser 1 keeps the article that a person types, and systems give none.
        bare = re.sub("^(an?|the) ", "", word) if usage.language.version == 1 else word
        # Between digits they have a meaning: 1-5 is not 15.
        groups[re.sub(r"(?<!\d)[ .'-]|[ .'-](?!\d)", gap, bare)].append(word)
    for spellings in groups.values():
        into = max(spellings, key=usage.preference)
        for word in spellings:
            if word != into and usage.in_golds[into]:
                yield usage.in_golds[word] or usage.proposed[word], word, into


def _variants(usage: Usage) -> Iterator[tuple[int, str, str]]:
    """Two right spellings of one keyword, such as "grey heron" and "gray heron"."""
    groups = defaultdict(list)
    for keyword in filter(_could_be_a_slip, {*usage.in_golds, *usage.proposed}):
        groups[_consonants(keyword)].append(keyword)
    # By the use of each word, so that "racket" and "tennis racket" go the same way.
    uses = Counter(word for keyword in usage.in_golds.elements() for word in keyword.split())
    for alike in groups.values():
        alike.sort(key=lambda each: (sum(uses[w] for w in each.split()), usage.preference(each)))
        for word, into in combinations(alike, 2):
            in_a_gold = usage.in_golds[word] or usage.in_golds[into]
            if in_a_gold and all(map(_mean_the_same, word.split(), into.split())):
                yield usage.in_golds[word] or usage.proposed[word], word, into


def _consonants(keyword: str) -> str:
    """What British and American spellings share: they differ in vowels, doubling, c, s and z."""
    consonants = re.sub(r"(?<=[a-z])([aeiouwy]|gh)", "", keyword.replace("ph", "f"))
    return re.sub(r"([a-z])\1+", r"\1", re.sub("ch?|[kqz]", "s", consonants))


def _mean_the_same(word: str, other: str) -> bool:
    """Whether the commonest sense of one is a sense of the other."""
    return word == other or any(
        ours and theirs and (ours[0] in theirs or theirs[0] in ours)
        for ours, theirs in zip(_senses(word), _senses(other), strict=True)
    )


@lru_cache(maxsize=1000)
def _senses(word: str) -> list[list[Synset]]:
    """As a noun, a verb and an adjective."""
    return [[sense.synset for sense in senses(word, letter)] for letter in "nva"]


def _misspellings(usage: Usage) -> Iterator[tuple[int, str, str]]:
    """A typed keyword that is no English word, a slip away from one that the study uses."""
    by_remainder = defaultdict(list)
    # A system's words come from the pages, so a name that it proposes is spelt as intended.
    for word in filterfalse(_is_english, filter(_could_be_a_slip, usage.typed - {*usage.proposed})):
        # The normaliser cannot make a misspelt plural singular.
        for remainder in _less_one_letter(word) | _less_one_letter(word.removesuffix("s")):
            by_remainder[remainder].append(word)
    near = defaultdict(set)
    for other in filter(_could_be_a_slip, {*usage.in_golds, *usage.proposed}):
        for remainder in _less_one_letter(other):
            for word in by_remainder.get(remainder, ()):
                near[word].add(other)
    for word, others in near.items():
        if sound := [other for other in others if usage.proposed[other] or _is_english(other)]:
            yield usage.in_golds[word], word, max(sound, key=usage.preference)


def _synonyms(usage: Usage) -> Iterator[tuple[int, str, str]]:
    for pair, images in usage.synonyms_met.items():
        word, into = sorted(pair, key=usage.preference)
        yield images, word, into


def _could_be_a_slip(word: str) -> bool:
    fits = SHORTEST_MISSPELLING <= len(word) <= LONGEST_MISSPELLING
    return fits and not any(map(str.isdigit, word))


def _less_one_letter(word: str) -> set[str]:
    """Two words share one of these if a letter was added, dropped, changed or moved."""
    return {word, *(word[:place] + word[place + 1 :] for place in range(len(word)))}


def _is_english(keyword: str) -> bool:
    return all(
        any(word in entries(word_class) for word_class in ("noun", "verb", "adj"))
        or zipf_frequency(word, "en") >= COMMON
        for word in re.split("[ -]", keyword)
        if word
    )
