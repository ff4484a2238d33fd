"""A version's file: what it holds, and reading one that anyone may have written.

docs/golds.md describes the fields. Those with a default came after format 1.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, InstanceOf, TypeAdapter, ValidationError

from annotator.text import NORMALISER_VERSION, Language, UnknownLanguage, get_language
from goldstd.core.errors import Refusal
from goldstd.reports.choices import DEEPEST, MOST_CUTOFFS, OPTIONS
from goldstd.reports.types import Agreement, Facts, Report

FORMAT = 3
STRUCK_OUT = "struck-out-"
"""With its rank after it, this stands in a run for a word that must not be published."""


def _encodable(text: str) -> str:
    text.encode()  # JSON can spell half of a surrogate pair, which nothing could print.
    return text


def _printable(name: str) -> str:
    if not name.isprintable():  # A terminal would obey its codes.
        raise ValueError(name)
    return name


Text = Annotated[str, AfterValidator(_encodable)]
Name = Annotated[str, AfterValidator(_printable)]
GoldName = Literal["intuition", "context", "caption", "alt"]
SplitName = Literal["train", "dev", "test"]
Votes = dict[Text, Annotated[int, Field(ge=1, le=10_000)]]


@dataclass(frozen=True)
class GoldEntry:
    item: Text
    split: SplitName
    keywords: Votes
    judged: list[Text] | None = None
    dropped: Votes = field(default_factory=dict)
    """Given by someone, and not kept by the rule."""
    people: int = 0
    pooled: dict[Text, list[Text]] = field(default_factory=dict)
    topping_up: bool = False
    rejected: list[Text] | None = None
    seen_by: Votes = field(default_factory=dict)
    """For a judged word that not all of its people saw, how many did."""

    @property
    def votes(self) -> dict[str, int]:
        return self.keywords | self.dropped

    @property
    def seen(self) -> dict[str, int]:
        known = () if self.rejected is None else self.judged or ()
        return {word: self.seen_by.get(word, self.people) for word in known}

    def as_json(self) -> dict[str, Any]:
        """Without the fields that are at their defaults."""
        bare = GoldEntry(self.item, self.split, self.keywords)
        given = {name: value for name, value in vars(self).items() if value != getattr(bare, name)}
        return {"item": self.item, "split": self.split, "keywords": self.keywords} | given


@dataclass(frozen=True)
class ItemEntry:
    item: Text
    split: SplitName
    blind_id: str = ""
    image_name: Text = ""
    image_sha256: str = ""
    has_caption: bool = False
    fields: dict[Text, Text] = field(default_factory=dict)
    """The values by which it can be grouped."""
    left_out: dict[str, str] = field(default_factory=dict)
    runs: dict[str, list[Text]] = field(default_factory=dict)
    order: int = 0
    """In a release, its place among the study's own ids, on which seeded tests depend."""
    known_as: list[str] = field(default_factory=list)
    """In a release that replaced its id, digests by which a run that has the study's finds it."""
    judge_fits: dict[Text, bool] = field(default_factory=dict)
    """A model's verdicts on its runs' words. They are in no gold (rule 21)."""


@dataclass(frozen=True)
class FrozenRun:
    system: Name
    name: Name
    built_in: bool
    caption: Literal["seen", "withheld"]
    learnt_from: GoldName | None


@dataclass(frozen=True)
class Answered:
    """What single people's answers to a split showed, when they could still be read."""

    agreement: Agreement
    facts: Facts
    collecting: bool


@dataclass(frozen=True)
class Absence:
    reason: str
    items: int
    label: Text


@dataclass(frozen=True)
class FrozenGold:
    items: list[GoldEntry]
    rule: str | None
    left_out: list[Absence]
    report: Report | None
    runs: Annotated[list[str], Field(max_length=500)] = field(default_factory=list)
    unscored: list[Text] = field(default_factory=list)
    hidden_runs: int = 0
    from_descriptions: bool = False
    other_splits: dict[str, Answered] = field(default_factory=dict)

    @property
    def answered(self) -> dict[str, Answered]:
        """By split."""
        if not (report := self.report):
            return self.other_splits
        scored = Answered(report.agreement, report.facts, report.collecting)
        return {report.split: scored} | self.other_splits


@dataclass(frozen=True)
class Record:
    """All that the file says of one item."""

    entry: ItemEntry
    golds: dict[str, GoldEntry]


@dataclass(frozen=True)
class Frozen:
    """The whole file."""

    format: int
    study: Text
    title: Text
    version: Text
    frozen: datetime
    simulated: bool
    language: InstanceOf[Language]
    """In the file, its tag, with its version under `normaliser`."""
    word_classes: Literal["nouns", "content"]
    people_per_item: int
    merged: dict[Text, Text]
    struck_out: int
    golds: dict[str, FrozenGold]
    struck_out_sha256: list[str] = field(default_factory=list)
    runs: dict[Name, FrozenRun] = field(default_factory=dict)
    items: list[ItemEntry] = field(default_factory=list)
    spellings: dict[Text, Text] = field(default_factory=dict)
    sample_seeds: dict[str, int] = field(default_factory=dict)
    """For each split in which GScontext is of a random sample, the seed that drew it."""
    judge: Name | None = None

    def spelt(self, keyword: str) -> str:
        return self.spellings.get(keyword) or self.language.spelt(keyword)

    @cached_property
    def records(self) -> dict[str, Record]:
        """By id, in the order of the file. Format 1 names items only in its golds."""
        records = {entry.item: Record(entry, {}) for entry in self.items}
        for name, gold in self.golds.items():
            for entry in gold.items:
                if entry.item not in records:
                    records[entry.item] = Record(ItemEntry(entry.item, entry.split), {})
                records[entry.item].golds[name] = entry
        return records

    def rejected(self, entry: GoldEntry) -> frozenset[str] | None:
        """Of an entry of GScontext. An early version lists none, but its counts may settle it."""
        if entry.rejected is not None:
            return frozenset(entry.rejected)
        gold = self.golds["context"]
        answered = gold.answered.get(entry.split)
        if entry.judged is None or not answered or (self.format == 1 and gold.rule != "union"):
            return None
        # How many saw each word. Imported answers may each have had a pool of their own.
        (least, most), votes = answered.facts.answers_per_ballot, entry.votes
        if answered.facts.imported:
            least = 1
        if answered.facts.imported or self.merged:
            most *= answered.facts.rounds
        most = min(most, entry.people or most)
        if any(least <= 2 * votes.get(word, 0) < most for word in entry.judged):
            return None
        return frozenset(word for word in entry.judged if 2 * votes.get(word, 0) < least)

    @property
    def reports(self) -> dict[str, Report]:
        """By gold, for those that had items in the scored split."""
        found = {gold: frozen.report for gold, frozen in self.golds.items()}
        return {gold: report for gold, report in found.items() if report and report.items}

    @property
    def cutoffs(self) -> list[int]:
        """The study's values of k."""
        return next((g.report.cutoffs for g in self.golds.values() if g.report), [10, 15, 20])


_FROZEN = TypeAdapter(Frozen)


def digest(word: str, study: str, frozen: datetime) -> str:
    """Tells a word that was struck out, or an id that was replaced, without spelling it."""
    salt = f"{study} {frozen.isoformat(timespec='seconds')}"
    return hashlib.sha256(f"{salt} {word}".encode()).hexdigest()


def parse_version(content: bytes, name: str) -> Frozen:
    other = Refusal(f"{name} is neither a release nor the file of a frozen version.")
    if not content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        raise other
    try:
        document = json.loads(content, parse_constant=int)  # Which refuses NaN and Infinity.
    except (ValueError, RecursionError):
        raise damaged(name, "it is cut short, or is not JSON") from None
    if type(number := document.get("format")) is int and number > FORMAT:
        raise too_new(name, f"format {number}", FORMAT)
    if type(number) is not int or "golds" not in document:
        raise other
    if number > 1 and "items" not in document:
        raise damaged(name, "a list of items is missing")
    try:
        frozen = _FROZEN.validate_python(document | {"language": language_in(document, name)})
    except ValidationError as error:
        where = ".".join(str(step)[:40] for step in error.errors()[0]["loc"])
        raise damaged(name, f"{where!r} is missing or of the wrong kind") from None
    for fault in _contradictions(frozen):
        raise damaged(name, fault)
    return frozen


def language_in(head: dict[str, Any], name: str) -> Language:
    """Of a version or a bundle. Those from before studies had a language are English."""
    tag, normaliser = head.get("language", "en"), head.get("normaliser")
    if not isinstance(tag, str) or type(normaliser) is not int or normaliser < 1:
        raise damaged(name, "it does not name its language and normaliser")
    if normaliser > NORMALISER_VERSION:
        raise too_new(name, f"normaliser {normaliser}", NORMALISER_VERSION)
    try:
        return get_language(tag, normaliser)
    except UnknownLanguage:
        raise damaged(name, f"its language, {tag[:40]!a}, is unknown") from None


def damaged(name: str, how: str) -> Refusal:
    return Refusal(f"{name} is damaged: {how}. Get another copy.")


def too_new(name: str, has: str, newest: int) -> Refusal:
    return Refusal(
        f"{name} was made by a newer goldstd: it has {has}, and this one reads up to "
        f"{newest}. Upgrade goldstd to open it."
    )


def _contradictions(frozen: Frozen) -> Iterator[str]:
    if frozen.format < 1 or set(frozen.golds) != set(OPTIONS["gold"]):
        yield "it lacks a gold"
    cutoffs = frozen.cutoffs
    if not 0 < len(cutoffs) <= MOST_CUTOFFS or not all(1 <= k <= DEEPEST for k in cutoffs):
        yield "its values of k are out of range"
    if len({entry.item for entry in frozen.items}) < len(frozen.items):
        yield "it has an item twice"
    for name, gold in frozen.golds.items():
        if any(label not in frozen.runs for label in gold.runs):
            yield "a gold names a run that it does not hold"
        for part in gold.answered.values():
            spread, kind = part.agreement.spread, part.agreement.alpha_kind
            if kind not in (None, "masi", "nominal") or (spread and sum(spread) <= 0):
                yield "its agreement cannot be read"
        for entry in gold.items:
            if frozen.records[entry.item].golds[name] is not entry:
                yield f"it has the item {entry.item[:60]!r} twice"
            if frozen.records[entry.item].entry.split != entry.split:
                yield f"it has the item {entry.item[:60]!r} in two splits"
        if report := frozen.reports.get(name):
            sizes = [len(entry.keywords) for entry in gold.items if entry.split == report.split]
            if (len(sizes), sum(sizes)) != (report.items, report.relevant):
                yield f"its {name} gold is not the one that its scores were made from"
