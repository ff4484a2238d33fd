"""The contact sheet: a page of items, with the doubtful ones first."""

from django.core.paginator import Page, Paginator
from django.db.models import Case, QuerySet, When

from goldstd.models import Item, Job, Split, Study
from goldstd.models.items import DOUBTFUL

PER_PAGE = 60


def chosen_items(study: Study, show: str = "", of_import: Job | None = None) -> QuerySet[Item]:
    """`show` is a split, "doubtful", "duplicates" or "held-back"; anything else means all."""
    items = study.items.order_by("pk")
    if of_import:
        items = items.filter(imported_by=of_import)
    if show in Split.values:
        return items.filter(split=show)
    subsets = {
        "doubtful": items.filter(DOUBTFUL),
        "duplicates": items.filter(duplicate_of__isnull=False),
        "held-back": items.filter(held_back=True),
    }
    return subsets.get(show, items)


def sheet_page(items: QuerySet[Item], number: str | None) -> Page[Item]:
    # With every picture of each page imported, most have this doubt, which would bury the others.
    mild = When(doubts=[Item.Doubt.NOT_FIRST], duplicate_of=None, then=1)
    ordered = items.order_by(Case(mild, When(DOUBTFUL, then=0), default=2), "pk")
    shown = ordered.defer("text").prefetch_related("duplicate_of")
    return Paginator(shown, PER_PAGE).get_page(number)
