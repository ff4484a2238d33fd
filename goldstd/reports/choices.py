"""What to evaluate, and how."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any, Self, cast

from goldstd.core.errors import Refusal, check_storable
from goldstd.core.options import option

MOST_CUTOFFS, DEEPEST = 6, 100

GOLD_NAMES = {
    "intuition": "GSintuition",
    "context": "GScontext",
    "caption": "Caption",
    "alt": "Alt text",
}
PEOPLES_GOLDS = ("intuition", "context")
OPTIONS: dict[str, dict[str, str]] = {
    "gold": GOLD_NAMES,
    "split": {"test": "test", "dev": "dev", "train": "train"},
    "average": {"micro": "micro", "image": "over images", "word": "over words"},
    "matching": {"exact": "exact", "lenient": "lenient"},
}
ANALYSES = ("errors", "head-to-head", "golds", "items")


@dataclass(frozen=True)
class Choices:
    gold: str
    split: str = "test"
    average: str = "micro"
    matching: str = "exact"
    # Left empty, these two are the study's.
    rule: str = ""
    cutoffs: tuple[int, ...] = ()
    # Whether items that still lack answers count too.
    provisional: bool = False
    # Fields and values. An item counts if it has, for each field here, one of its values.
    where: tuple[tuple[str, str], ...] = ()
    # The field whose groups are set side by side.
    by: str = ""
    # The rows of the tables, in their order; left empty, every system.
    systems: tuple[str, ...] = ()
    # What the marks of significance refer to; left empty, the 2009 paper's two baselines.
    baseline: str = ""
    # Those of `ANALYSES` that the report is to hold too.
    analyses: tuple[str, ...] = ()
    # The systems that meet head to head; left empty, the best two.
    pair: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, options in OPTIONS.items():
            if (value := getattr(self, name)) not in options:
                raise Refusal(f"There is no {name} “{value[:40]}”. Choose {', '.join(options)}.")
        if unknown := [name for name in self.analyses if name not in ANALYSES]:
            raise Refusal(
                f"There is no analysis “{unknown[0][:40]}”. Choose {', '.join(ANALYSES)}."
            )
        for typed in (self.by, self.baseline, *self.systems, *self.pair, *chain(*self.where)):
            check_storable(typed, "A field, value or system's name")
        if self.pair:
            object.__setattr__(self, "analyses", (*self.analyses, "head-to-head"))
        # In one order, so that equal requests share a stored report.
        object.__setattr__(self, "analyses", tuple(a for a in ANALYSES if a in self.analyses))
        if self.pair and not len(self.pair) == len(set(self.pair)) == 2:
            raise Refusal("Choose two different systems to set head to head.")

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**{name: _as_tuples(value) for name, value in fields.items()})

    def as_json(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads(json.dumps(asdict(self))))

    @property
    def subset(self) -> dict[str, list[str]]:
        """The values that `where` allows, by field."""
        return {field: [v for f, v in self.where if f == field] for field, _ in self.where}

    @property
    def from_people(self) -> bool:
        return self.gold in PEOPLES_GOLDS


@dataclass(frozen=True)
class Scoring:
    """Choices as someone types them, in a command, an API request or the dashboard's address."""

    gold: str = option(choices=GOLD_NAMES)
    split: str = option("test", choices=OPTIONS["split"])
    average: str = option("micro", choices=OPTIONS["average"])
    matching: str = option("exact", choices=OPTIONS["matching"])
    rule: str = option("", "`union`, `at-least-N` or `dawid-skene`; else the study's.")
    k: str = option("", "Such as `5,10`; else the study's.")
    provisional: bool = option(False, "Also score the items that still lack answers.")
    where: Sequence[str] = option((), "A subset, as FIELD=VALUE.", metavar="FIELD=VALUE")
    by: str = option("", "Score each value of this field apart.", metavar="FIELD")
    system: Sequence[str] = option((), "A row; else every system.", metavar="NAME")
    baseline: str = option("", "Of the marks; else the 2009 paper's two.", metavar="NAME")
    analysis: Sequence[str] = option((), choices=ANALYSES)
    pair: Sequence[str] = option((), "Given twice, for `head-to-head`.")

    def choices(self) -> Choices:
        same = (*OPTIONS, "rule", "provisional", "by", "baseline")
        return Choices(
            **{name: getattr(self, name) for name in same},
            cutoffs=parse_cutoffs(self.k),
            where=parse_where(self.where),
            systems=tuple(filter(None, self.system)),
            analyses=tuple(self.analysis),
            pair=tuple(filter(None, self.pair)),
        )


@dataclass(frozen=True)
class Summarising:
    """What can be chosen for the summary, as someone types it."""

    split: str = option("test", choices=OPTIONS["split"])
    k: str = option("", "Else the study's least.")
    provisional: bool = option(False, "Also count the items that still lack answers.")
    where: Sequence[str] = option((), "A subset, as FIELD=VALUE.")
    system: Sequence[str] = option((), "One to compare; else every system.")
    most_rejected: float | None = option(
        None,
        "Settle a trade-off: set aside systems with more than this share of their words rejected.",
        least=0,
        most=100,
        metavar="PERCENT",
    )

    def choices(self) -> Choices:
        """The summary counts every vote, whatever the study's gold rule."""
        same = {n: getattr(self, n) for n in ("split", "k", "provisional", "where", "system")}
        return Scoring("intuition", rule="union", **same).choices()


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def parse_where(typed: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """Conditions as someone types them, such as "book=history"."""
    conditions = set()
    for condition in filter(None, typed):
        field, _, value = (part.strip() for part in condition.partition("="))
        if not field or not value:
            raise Refusal(
                f"“{condition[:60]}” will not do for a subset. Give a field and a value, such as "
                "has_caption=yes."
            )
        conditions.add((field, " ".join(value.split())))
    return tuple(sorted(conditions))


def parse_cutoffs(typed: str) -> tuple[int, ...]:
    """Values of k as someone types them, such as "5, 10"."""
    parts = [part for part in re.split(r"[\s,;]+", typed) if part]
    if len(parts) > MOST_CUTOFFS or not all(
        re.fullmatch("[0-9]{1,3}", part) and 1 <= int(part) <= DEEPEST for part in parts
    ):
        raise Refusal(
            f"“{typed[:40]}” will not do for k. Give up to {MOST_CUTOFFS} whole numbers from 1 to "
            f"{DEEPEST}, such as 5, 10."
        )
    return tuple(map(int, parts))
