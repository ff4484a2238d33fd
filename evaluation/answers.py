"""What people said about an item."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import zip_longest

from evaluation.matching import Edits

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
