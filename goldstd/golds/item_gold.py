"""One item's gold, and what it was made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby

_WHY_LEFT_OUT = {
    "not_asked": "that nobody was asked about",
    "unanswered": "with no answer yet",
    "unfilled": "still short of answers",
    "no_caption": "with no caption",
    "no_alt": "with no alt text",
    "caption_repeats_alt": "whose caption repeats the alt text",
    "held_back": "held back",
}


class LeftOut(StrEnum):
    """Why an item has no gold."""

    NOT_ASKED = "not_asked"
    UNANSWERED = "unanswered"
    UNFILLED = "unfilled"
    NO_CAPTION = "no_caption"
    NO_ALT = "no_alt"
    CAPTION_REPEATS_ALT = "caption_repeats_alt"
    HELD_BACK = "held_back"

    @property
    def label(self) -> str:
        """It follows a count: "3 with no caption"."""
        return _WHY_LEFT_OUT[self]


def left_out_counts(counts: Mapping[str, int]) -> list[dict[str, str | int]]:
    return [
        {"reason": reason.value, "items": counts[reason], "label": reason.label}
        for reason in LeftOut
        if counts.get(reason)
    ]


@dataclass(frozen=True, slots=True)
class Vote:
    """One counted answer, normalised and edited."""

    person: int
    round: int
    ticked: frozenset[str]
    """Or typed."""
    shown: frozenset[str] | None
    """Holds all that is ticked. None for intuition, and for imported ticks with no known pool."""
    described: bool = False
    """Its keywords were extracted from a description that the person wrote."""
    imported: bool = False


@dataclass(frozen=True, slots=True)
class ItemGold:
    item: int
    key: str
    split: str
    left_out: LeftOut | None = None
    """If set, the item must not be scored, and the fields below are empty."""
    full: bool = False
    """Its first ballot has all its answers, or it has the text."""
    topping_up: bool = False
    """A later round is still short of answers."""
    keywords: Mapping[str, int] = field(default_factory=dict)
    """The gold, with each keyword's votes; most votes first, or for a text in its order."""
    votes: Mapping[str, int] = field(default_factory=dict)
    """The same before the gold rule: every keyword that anyone gave."""
    answers: tuple[Vote, ...] = ()
    """By round, then earliest first."""
    judged: frozenset[str] | None = None
    """The words that people were shown. None where that is not known, and outside context."""

    @property
    def provisional(self) -> bool:
        return not self.left_out and not self.full

    @property
    def dropped(self) -> dict[str, int]:
        """The votes of the keywords that the gold rule does not keep."""
        return {word: n for word, n in self.votes.items() if word not in self.keywords}

    @property
    def described(self) -> bool:
        return any(vote.described for vote in self.answers)

    @property
    def rounds(self) -> list[list[Vote]]:
        return [list(votes) for _, votes in groupby(self.answers, lambda vote: vote.round)]
