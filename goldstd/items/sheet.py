"""The contact sheet: which items it shows, and what is done to those that are ticked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from django.core.paginator import Page, Paginator
from django.db.models import Case, Q, QuerySet, When

from goldstd.collect.ballots import hold_back, release
from goldstd.core.database import batches
from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.items.corrections import remove_item
from goldstd.models import Item, Job, Split, Study
from goldstd.models.items import DOUBTFUL

PER_PAGE = 60
SUBSETS = {
    "": ("All", Q()),
    **{split: (split.capitalize(), Q(split=split)) for split in Split.values},
    "doubtful": ("Doubtful", DOUBTFUL),
    "duplicates": ("Repeated pictures", Q(duplicate_of__isnull=False)),
    "held-back": ("Held back", Q(held_back=True)),
}
ACTIONS = {"remove": "removed", "hold_back": "held back", "release": "released"}


def chosen_items(study: Study, show: str = "", of_import: Job | None = None) -> QuerySet[Item]:
    """`show` is one of `SUBSETS`; anything else means all."""
    _, wanted = SUBSETS.get(show, SUBSETS[""])
    items = study.items.filter(wanted).order_by("pk")
    return items.filter(imported_by=of_import) if of_import else items


def sheet_page(items: QuerySet[Item], number: str | None) -> Page[Item]:
    # With every picture of each page imported, most have this doubt, which would bury the others.
    mild = When(doubts=[Item.Doubt.NOT_FIRST], duplicate_of=None, then=1)
    ordered = items.order_by(Case(mild, When(DOUBTFUL, then=0), default=2), "pk")
    shown = ordered.defer("text").prefetch_related("duplicate_of")
    return Paginator(shown, PER_PAGE).get_page(number)


@dataclass(frozen=True)
class Selection:
    action: str = option(choices=list(ACTIONS))
    items: Sequence[int] = option(most=1000)


@dataclass
class Outcome:
    """Each id that was given is `done`, or `refused` with the reason."""

    done: list[int] = field(default_factory=list)
    refused: dict[int, str] = field(default_factory=dict)
    with_same_picture: int = 0
    """Other items that were held back or released with them."""


def act_on(study: Study, ids: Collection[int], action: str) -> Outcome:
    items = study.items.filter(pk__in=ids).order_by("pk")
    there = list(items.values_list("pk", flat=True))
    gone = dict.fromkeys(sorted({*ids} - {*there}), "The study has no such item any more.")
    outcome = Outcome(refused=gone)
    if action == "remove":
        for batch in batches(there, 20):
            for pk, item in items.in_bulk(batch).items():
                try:
                    remove_item(item)
                    outcome.done.append(pk)
                except Refusal as refusal:
                    outcome.refused[pk] = str(refusal)
    elif there:
        changing = items.filter(held_back=action == "release").count()
        changed = (release if action == "release" else hold_back)(study, items)
        outcome.done, outcome.with_same_picture = there, max(0, changed - changing)
    return outcome
