"""What a version's file holds, and reading one that anyone may have written. No database.

docs/golds.md describes the fields. Those with a default came after format 1.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from goldstd.errors import Refusal
from goldstd.results.choices import DEEPEST, MOST_CUTOFFS, OPTIONS
from goldstd.results.report.types import Agreement, Facts, Report

FORMAT = 2
STRUCK_OUT = "struck-out-"
"""With its rank after it, this stands in a run for a word that must not be published."""
ITEM_LINE = b'{"item": '

T = TypeVar("T")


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
    rule: str | None
    left_out: list[Absence]
    report: Report | None
    runs: Annotated[list[str], Field(max_length=500)] = field(default_factory=list)
    unscored: list[Text] = field(default_factory=list)
    hidden_runs: int = 0
    other_splits: dict[str, Answered] = field(default_factory=dict)

    @property
    def answered(self) -> dict[str, Answered]:
        """By split."""
        if not (report := self.report):
            return self.other_splits
        scored = Answered(report.agreement, report.facts, report.collecting)
        return {report.split: scored} | self.other_splits


@dataclass(frozen=True)
class Head:
    format: int
    study: Text
    title: Text
    version: Text
    frozen: datetime
    simulated: bool
    normaliser: int
    word_classes: Literal["nouns", "content"]
    people_per_item: int
    merged: dict[Text, Text]
    struck_out: int
    golds: dict[str, FrozenGold]
    struck_out_sha256: list[str] = field(default_factory=list)
    runs: dict[Name, FrozenRun] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    """All that the file says of one item."""

    entry: ItemEntry
    golds: dict[str, GoldEntry]


_HEAD, _ITEM, _GOLD = TypeAdapter(Head), TypeAdapter(ItemEntry), TypeAdapter(GoldEntry)
Place = int | dict[str, Any]
"""Where an item's line begins; or the entry itself, in a file that someone has laid out anew."""


def digest(word: str, study: str, frozen: datetime) -> str:
    """Tells a word that was struck out, or an id that was replaced, without spelling it."""
    salt = f"{study} {frozen.isoformat(timespec='seconds')}"
    return hashlib.sha256(f"{salt} {word}".encode()).hexdigest()


class Frozen:
    """An open version's file. Items are read as they are asked for, so memory stays small."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        document = self._outline()
        self.head = self._checked(_HEAD, document, "")
        self._check_head()
        self._places: dict[str, dict[str, Place]] = defaultdict(dict)
        self.splits: dict[str, str] = {}
        """Each item's, in the order of the file."""
        if self.head.format > 1 or "items" in document:
            self._index("", document.get("items"))
        for gold in self.head.golds:
            self._index(gold, document["golds"][gold].get("items"))

    @property
    def reports(self) -> dict[str, Report]:
        """By gold, for those that had items in the scored split."""
        found = {gold: frozen.report for gold, frozen in self.head.golds.items()}
        return {gold: report for gold, report in found.items() if report and report.items}

    @property
    def cutoffs(self) -> list[int]:
        """The study's values of k."""
        return next((g.report.cutoffs for g in self.head.golds.values() if g.report), [10, 15, 20])

    def entry(self, key: str) -> ItemEntry:
        place = self._places[key].get("", {"item": key, "split": self.splits[key]})
        return self._checked(_ITEM, self._entry(place), "items")

    def gold(self, key: str, name: str) -> GoldEntry | None:
        place = self._places[key].get(name)
        return self._checked(_GOLD, self._entry(place), name) if place else None

    def record(self, key: str) -> Record:
        golds = {name: entry for name in self.head.golds if (entry := self.gold(key, name))}
        return Record(self.entry(key), golds)

    def records(self) -> Iterator[Record]:
        return map(self.record, self.splits)

    def damaged(self, how: str) -> Refusal:
        return Refusal(f"{self._name} is damaged: {how}. Get another copy.")

    def _outline(self) -> dict[str, Any]:
        """The document, with each item's line replaced by its place."""
        parts, place = [], self._file.seek(0)
        for line in iter(self._file.readline, b""):
            is_item = place and line.startswith(ITEM_LINE)
            parts.append(b"%d" % place + b"," * line.rstrip().endswith(b",") if is_item else line)
            place += len(line)
        if not parts or not parts[0].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
            raise Refusal(f"{self._name} is neither a release nor the file of a frozen version.")
        document: dict[str, Any] = self._parsed(b"".join(parts))
        number = document.get("format")
        if type(number) is int and number > FORMAT:
            raise Refusal(
                f"{self._name} was made by a newer goldstd: it has format {number}, and this one "
                f"reads up to format {FORMAT}. Upgrade goldstd to open it."
            )
        if type(number) is not int or "golds" not in document:
            raise Refusal(f"{self._name} is neither a release nor the file of a frozen version.")
        return document

    def _check_head(self) -> None:
        head = self.head
        if head.format < 1 or set(head.golds) != set(OPTIONS["gold"]):
            raise self.damaged("it lacks a gold")
        if any(label not in head.runs for gold in head.golds.values() for label in gold.runs):
            raise self.damaged("a gold names a run that it does not hold")
        if not 0 < len(self.cutoffs) <= MOST_CUTOFFS or not all(
            1 <= k <= DEEPEST for k in self.cutoffs
        ):
            raise self.damaged("its values of k are out of range")
        for gold in head.golds.values():
            for part in gold.answered.values():
                spread, kind = part.agreement.spread, part.agreement.alpha_kind
                if kind not in (None, "masi", "nominal") or (spread and sum(spread) <= 0):
                    raise self.damaged("its agreement cannot be read")

    def _index(self, gold: str, places: object) -> None:
        if not isinstance(places, list):
            raise self.damaged("a list of items is missing")
        report = self.reports.get(gold)
        items = keywords = 0
        for place in places:
            raw = self._entry(place)
            entry = self._checked(_GOLD, raw, gold) if gold else self._checked(_ITEM, raw, "items")
            if gold in self._places[entry.item]:
                raise self.damaged(f"it has the item {entry.item[:60]!r} twice")
            if self.splits.setdefault(entry.item, entry.split) != entry.split:
                raise self.damaged(f"it has the item {entry.item[:60]!r} in two splits")
            self._places[entry.item][gold] = place
            if report and isinstance(entry, GoldEntry) and entry.split == report.split:
                items, keywords = items + 1, keywords + len(entry.keywords)
        if report and (items, keywords) != (report.items, report.relevant):
            raise self.damaged(f"its {gold} gold is not the one that its scores were made from")

    def _entry(self, place: Place) -> Any:
        if type(place) is not int or not 0 <= place < 2**60:
            return place
        self._file.seek(place)
        return self._parsed(self._file.readline().rstrip(b",\r\n"))

    def _parsed(self, text: bytes) -> Any:
        try:
            return json.loads(text, parse_constant=int)  # Which refuses NaN and Infinity.
        except (ValueError, RecursionError):
            raise self.damaged("it is cut short, or is not JSON") from None

    def _checked(self, shape: TypeAdapter[T], value: object, part: str) -> T:
        try:
            return shape.validate_python(value)
        except ValidationError as error:
            where = ".".join(str(step)[:40] for step in [part, *error.errors()[0]["loc"]])
            raise self.damaged(f"{where.strip('.')!r} is missing or of the wrong kind") from None
