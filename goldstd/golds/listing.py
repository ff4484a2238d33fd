"""What the Golds pages and their API list."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotator.text import normalise
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import LeftOut
from goldstd.models import Derived, Gold, GoldEdit, Study
from goldstd.storable import made_storable


@dataclass(frozen=True)
class LeftOutCount:
    reason: str
    items: int

    @property
    def label(self) -> str:
        return LeftOut(self.reason).label


@dataclass(frozen=True)
class GoldSize:
    """Over all splits. `distinct_keywords` are counted before the gold rule.

    `topping_up` counts the items whose top-up is not yet full, and `described` those with keywords
    from people's descriptions.
    """

    gold: str
    rule: str
    items: int
    keywords_per_item: float | None
    distinct_keywords: int
    topping_up: int
    described: int
    left_out: list[LeftOutCount]


@dataclass(frozen=True)
class Keyword:
    """`votes` are by gold, before its rule. `counts_as` is null if it is struck out."""

    keyword: str
    images: int
    votes: dict[str, int]
    counts_as: str | None


@dataclass(frozen=True)
class Suggestion:
    """The `reason` is `spacing`, `spelling` or `synonym`."""

    word: str
    into: str
    reason: str
    images: int


def gold_sizes(counted: Derived | None) -> list[GoldSize]:
    sizes = {gold: counted.data[gold] for gold in Gold} if counted else {}
    return [
        GoldSize(gold, **size | {"left_out": _in_order(size["left_out"])})
        for gold, size in sizes.items()
    ]


def _in_order(counts: dict[str, int]) -> list[LeftOutCount]:
    return [LeftOutCount(reason, counts[reason]) for reason in LeftOut if reason in counts]


def keyword_counts(
    counted: Derived | None, containing: str = "", *, rarest_first: bool = False
) -> list[Any]:
    """Rows as `count_golds` stores them."""
    typed = " ".join(made_storable(containing).casefold().split())
    # "Glasses" should find "glass", and "glasses case" too.
    normal = normalise(typed) or typed
    rows = counted.data["keywords"] if counted else []
    found = [row for row in rows if typed in row[0] or normal in row[0]]
    return found[::-1] if rarest_first else found


def keyword_rows(study: Study, counts: Iterable[Any]) -> list[Keyword]:
    """With the edits made since they were counted, so that a page never offers one twice."""
    edits = edits_of(study)
    return [
        Keyword(word, images, dict(zip(Gold.values, votes, strict=True)), edits.get(word, word))
        for word, images, votes in counts
    ]


def open_suggestions(study: Study, found: Derived | None) -> list[Suggestion]:
    """Those that no edit has overtaken since they were found."""
    edits = edits_of(study)
    return [
        Suggestion(**row | {"into": into})
        for row in (found.data["pairs"] if found else [])
        if row["word"] not in edits
        and (into := edits.get(row["into"], row["into"])) not in (None, row["word"])
    ]


def edit_log(study: Study) -> QuerySet[GoldEdit]:
    return study.gold_edits.select_related("made_by", "undone_by").order_by("-pk")
