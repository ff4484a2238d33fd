"""What people said about an item, edits to it, and which of a system's words match it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import zip_longest

Matches = Callable[[str, str], bool]
"""Whether a proposed word (first) may stand for a different gold word (second)."""

Edits = Mapping[str, str | None]
"""What each merged word becomes, or None for a word that is struck out."""


@dataclass(frozen=True)
class KeyedMatches:
    """`Matches` that hold only between words that share a key, which spares most comparisons."""

    matches: Matches
    keys: Callable[[str], Set[str]]

    def __call__(self, word: str, gold: str) -> bool:
        return self.matches(word, gold)

    def shortlists(self, words: Sequence[str], targets: list[str]) -> dict[str, list[str]]:
        keys = {target: self.keys(target) for target in targets}
        known = set[str]().union(*keys.values())
        return {
            word: [target for target in targets if not own.isdisjoint(keys[target])]
            for word in words
            if not known.isdisjoint(own := self.keys(word))
        }


def edited_ranks(ranked: Sequence[str], edits: Edits) -> Iterator[tuple[int, str]]:
    """Each distinct word after the edits, with its rank from 1 before them.

    Keeping the old ranks puts the cut at k before the edits: a merge or a strike never lets a
    system's k+1st word in.
    """
    seen = set()
    for rank, original in enumerate(ranked, start=1):
        word = edits.get(original, original)
        if word is not None and word not in seen:
            seen.add(word)
            yield rank, word


def credits(words: Sequence[str], gold: Set[str], matches: Matches | None) -> list[str | None]:
    """For each distinct word, best first, the gold word that it adds to those already found.

    Matching is one to one, so "puppy" and "hound" cannot both score for "dog". Words join by
    augmenting paths (Kuhn's algorithm), which makes the matching a largest one at every k.
    """
    if matches is None:
        return [word if word in gold else None for word in words]
    return [gained for gained, _ in matchings(words, gold, matches)]


def matchings(
    words: Sequence[str], gold: Set[str], matches: Matches
) -> Iterator[tuple[str | None, dict[str, str]]]:
    """As each word joins: the gold word gained, and the word that now stands for each found."""
    targets = sorted(gold)
    shortlists = dict.fromkeys(words, targets)
    if isinstance(matches, KeyedMatches):
        shortlists = matches.shortlists(words, targets)
    options = {word: [word] if word in gold else [] for word in words}
    for word, shortlist in shortlists.items():
        options[word] += [g for g in shortlist if g != word and matches(word, g)]
    holder: dict[str, str] = {}

    def place(word: str, tried: set[str]) -> str | None:
        for target in options[word]:
            if target in tried:
                continue
            tried.add(target)
            gained = place(holder[target], tried) if target in holder else target
            if gained is not None:
                holder[target] = word
                return gained
        return None

    for word in words:
        yield place(word, set()), holder


Answers = Sequence[Set[str]]
"""One item's answers: each person's keywords."""


@dataclass(frozen=True)
class Ticks:
    """One person's answer to a list of words."""

    person: Hashable
    shown: Set[str]
    ticked: Set[str]


def edited(words: Iterable[str], edits: Edits) -> frozenset[str]:
    """The words after merges, less those struck out."""
    if not edits:
        return frozenset(words)
    return frozenset(word for old in words if (word := edits.get(old, old)) is not None)


def votes(answers: Answers) -> Counter[str]:
    return Counter(word for answer in answers for word in answer)


def judgements(item: Sequence[Ticks]) -> dict[str, dict[Hashable, bool]]:
    """For each word shown, who saw it and whether they ticked it, in any round."""
    verdicts: dict[str, dict[Hashable, bool]] = defaultdict(dict)
    for answer in item:
        for word in sorted({*answer.shown, *answer.ticked}):
            earlier = verdicts[word].get(answer.person, False)
            verdicts[word][answer.person] = earlier or word in answer.ticked
    return dict(verdicts)


def joined(rounds: Sequence[Answers]) -> list[frozenset[str]]:
    """An item's rounds as one, by joining the first answers of each, then the second, and so on.

    A top-up asks other people about other words. Joined, each answer spans the whole pool, as the
    human reference and the gold's growth need.
    """
    nothing: Set[str] = frozenset()
    return [frozenset[str]().union(*seat) for seat in zip_longest(*rounds, fillvalue=nothing)]


@dataclass(frozen=True)
class Measure:
    """Either a value, or the reason that there is none."""

    value: float | None
    reason: str | None = None


def undefined(reason: str) -> Measure:
    return Measure(None, reason)
