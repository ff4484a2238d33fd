"""An item's gold as a pure function of answers, edits and a rule (rule 7)."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain, groupby
from typing import NamedTuple, Self

from annotator.text import Language
from evaluation.answers import Edits, Ticks, edited
from goldstd.core.errors import Refusal


class LeftOut(StrEnum):
    """Why an item has no gold. A `label` follows a count: "3 with no caption"."""

    label: str

    NOT_ASKED = "not_asked", "that nobody was asked about"
    NOT_SAMPLED = "not_sampled", "outside the random sample"
    UNANSWERED = "unanswered", "with no answer yet"
    UNFILLED = "unfilled", "still short of answers"
    NO_CAPTION = "no_caption", "with no caption"
    NO_ALT = "no_alt", "with no alt text"
    CAPTION_REPEATS_ALT = "caption_repeats_alt", "whose caption repeats the alt text"
    ENGLISH_ONLY = "english_only", "whose texts give no gold outside English"
    HELD_BACK = "held_back", "held back"

    def __new__(cls, value: str, label: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.label = value, label
        return member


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
    rejected: frozenset[str] | None = None
    """Those of them that fewer than half of the people who saw them ticked."""
    seen: Mapping[str, int] = field(default_factory=dict)
    """How many people saw each of the judged words."""

    @property
    def provisional(self) -> bool:
        return not self.left_out and not self.full

    @property
    def dropped(self) -> dict[str, int]:
        """The votes of the keywords that the gold rule does not keep."""
        return {word: n for word, n in self.votes.items() if word not in self.keywords}

    @property
    def people(self) -> int:
        return len({vote.person for vote in self.answers})

    @property
    def described(self) -> bool:
        return any(vote.described for vote in self.answers)

    @property
    def rounds(self) -> list[list[Vote]]:
        return [list(votes) for _, votes in groupby(self.answers, lambda vote: vote.round)]


@dataclass(frozen=True)
class Rule:
    """Prints as `union`, `at-least-N` or `dawid-skene`."""

    votes: int = 1
    dawid_skene: bool = False

    @classmethod
    def parse(cls, name: str) -> Self:
        if name in ("union", "dawid-skene"):
            return cls(dawid_skene=name == "dawid-skene")
        if at_least := re.fullmatch(r"at-least-([1-9][0-9]?)", name):
            return cls(votes=int(at_least[1]))
        raise Refusal(
            f"There is no gold rule called “{name[:40]}”. "
            "Choose union, at-least-N (such as at-least-3) or dawid-skene."
        )

    def __str__(self) -> str:
        if self.dawid_skene:
            return "dawid-skene"
        return "union" if self.votes == 1 else f"at-least-{self.votes}"

    @property
    def label(self) -> str:
        if self.dawid_skene:
            return "Dawid-Skene"
        return "union" if self.votes == 1 else f"at least {self.votes} votes"


UNION = Rule()
DAWID_SKENE = Rule(dawid_skene=True)


class BallotVotes(NamedTuple):
    seats: int
    votes: list[Vote]
    """Those that count, earliest first."""

    @property
    def is_full(self) -> bool:
        return len(self.votes) >= self.seats


def gold_from_answers(
    item: int, key: str, split: str, rounds: Sequence[BallotVotes], *, provisional: bool | None
) -> ItemGold:
    """The union. A top-up counts once it is full; until then its words stay unjudged.

    A `provisional` gold also counts ballots that are not full. With None, only an item that would
    otherwise be left out is provisional.
    """
    if not any(ballot.votes for ballot in rounds):
        return ItemGold(item, key, split, LeftOut.UNANSWERED if rounds else LeftOut.NOT_ASKED)
    if provisional is None:
        provisional = not rounds[0].is_full
    if not rounds[0].is_full and not provisional:
        return ItemGold(item, key, split, LeftOut.UNFILLED)

    answers = [vote for ballot in rounds if provisional or ballot.is_full for vote in ballot.votes]
    # After a merge, someone who answered two rounds may have ticked the same keyword in both.
    by_person: dict[int, set[str]] = defaultdict(set)
    seen: dict[int, set[str]] = defaultdict(set)
    for answer in answers:
        by_person[answer.person] |= answer.ticked
        seen[answer.person].update(answer.shown or ())
    counts = Counter(word for words in by_person.values() for word in words)
    votes = dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
    saw = Counter(chain.from_iterable(seen.values()))
    is_known = all(answer.shown is not None for answer in answers)
    return ItemGold(
        item,
        key,
        split,
        full=rounds[0].is_full,
        topping_up=not all(ballot.is_full for ballot in rounds[1:]),
        keywords=votes,
        votes=votes,
        answers=tuple(answers),
        judged=frozenset(saw) if is_known else None,
        rejected=frozenset(w for w in saw if 2 * votes.get(w, 0) < saw[w]) if is_known else None,
        seen=saw if is_known else {},
    )


def counted_as(typed: Iterable[str], edits: Edits, language: Language) -> frozenset[str]:
    return edited(filter(None, map(language.normalise, typed)), edits)


def under_rule(golds: Iterable[ItemGold], rule: Rule) -> Iterator[ItemGold]:
    """The same golds under another rule, without reading the answers again."""
    if rule.dawid_skene:
        yield from _weighed(list(golds))
        return
    for gold in golds:
        yield replace(gold, keywords={w: n for w, n in gold.votes.items() if n >= rule.votes})


def keeping(gold: ItemGold, words: Collection[str]) -> ItemGold:
    return replace(gold, keywords={word: n for word, n in gold.votes.items() if word in words})


def _weighed(golds: list[ItemGold]) -> Iterator[ItemGold]:
    """People are weighed within each split, so test answers never shape training labels."""
    from evaluation.gold import dawid_skene  # It loads scipy.

    kept: dict[int, Set[str]] = {}
    for split in {gold.split for gold in golds}:
        answered = [gold for gold in golds if gold.split == split and not gold.left_out]
        full = [gold for gold in answered if gold.full]
        # Full items are weighed last and by themselves: unfinished ones must not move their gold.
        for together in [full] if len(full) == len(answered) else [answered, full]:
            verdicts = dawid_skene([_ticks(gold) for gold in together])
            kept |= {gold.item: words for gold, words in zip(together, verdicts, strict=True)}
    return (keeping(gold, kept.get(gold.item, ())) for gold in golds)


def _ticks(gold: ItemGold) -> list[Ticks]:
    """Where the pool is not known, a person is taken to have seen what their round ticked."""
    ticks = []
    for votes in gold.rounds:
        ticked = frozenset[str]().union(*(vote.ticked for vote in votes))
        ticks += [Ticks(v.person, ticked if v.shown is None else v.shown, v.ticked) for v in votes]
    return ticks
