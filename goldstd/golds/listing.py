"""What the Golds pages and their API list, and whether a keyword occurs in the study at all."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from goldstd.core.errors import made_storable
from goldstd.golds.edits import edits_of, spellings
from goldstd.golds.tasks import count_golds
from goldstd.jobs.derived import last_build
from goldstd.models import Answer, Derived, Gold, GoldEdit, Output, Study, TextGold
from goldstd.reports.voting import LeftOut, counted_as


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
    spelling: str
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


def gold_sizes(study: Study, counted: Derived | None) -> list[GoldSize]:
    sizes = {gold: counted.data[gold] for gold in map(Gold, study.golds)} if counted else {}
    return [
        GoldSize(gold, **size | {"left_out": [LeftOutCount(*pair) for pair in size["left_out"]]})
        for gold, size in sizes.items()
    ]


def keyword_counts(
    study: Study, counted: Derived | None, containing: str = "", *, rarest_first: bool = False
) -> list[Any]:
    """Rows as `count_golds` stores them."""
    typed = " ".join(made_storable(containing).casefold().split())
    # "Glasses" should find "glass", and "glasses case" too.
    normal = study.language.normalise(typed) or typed
    rows = counted.data["keywords"] if counted else []
    found = [row for row in rows if typed in row[0] or normal in row[0]]
    return found[::-1] if rarest_first else found


def keyword_rows(study: Study, counts: Iterable[Any]) -> list[Keyword]:
    """With the edits made since they were counted, so that a page never offers one twice."""
    edits, spelt, golds = edits_of(study), spellings(study), study.golds
    return [
        Keyword(
            word, spelt(word), images, dict(zip(golds, votes, strict=False)), edits.get(word, word)
        )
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


def found_nowhere(study: Study, typed: Iterable[str]) -> set[str]:
    """The normal forms of those that are in no answer, caption, alt text or system's list."""
    edits = edits_of(study)
    normal = counted_as(map(made_storable, typed), {}, study.language)
    missing = {word for word in normal if word not in edits and word not in edits.values()}
    if counted := last_build(study, count_golds):
        missing -= {row[0] for row in counted.data["keywords"]}
    # Only a word that was typed, and is not in the list of keywords, costs a pass over the study.
    lists = _word_lists(study)
    while missing and (words := next(lists, None)) is not None:
        missing.difference_update(words)
    if not study.language.is_english:
        return missing
    untagged = study.items.exclude(pk__in=TextGold.objects.values("item"))
    return {
        word
        for word in missing
        if not untagged.filter(Q(caption__icontains=word) | Q(alt__icontains=word)).exists()
    }


def _word_lists(study: Study) -> Iterator[Iterable[str]]:
    for caption, alt in TextGold.objects.filter(item__study=study).values_list("caption", "alt"):
        yield caption + alt
    for typed in Answer.objects.filter(ballot__study=study).values_list("keywords", flat=True):
        yield counted_as(typed, {}, study.language)
    yield from Output.objects.filter(run__study=study).values_list("words", flat=True).iterator()
