"""The pages of the gallery, of one image, and of search."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.text import Truncator

from goldstd.core.errors import Conflict, Refusal
from goldstd.core.options import filled
from goldstd.golds.edits import spellings
from goldstd.models import Gold, Item, Split, Study, Task
from goldstd.reports.comparison import SystemRow, page_text, words_table
from goldstd.results import browsing
from goldstd.results.browsing import MEASURES, Gallery, GalleryQuery, Search, Selection, select
from goldstd.results.image import compare, comparison_zip
from goldstd.results.views import PER_PAGE, image_list
from goldstd.runs.current import display_name
from goldstd.web.access import researcher, study_page

SEARCH_PARAMETERS = ("q", "by", "before_rule")


@study_page("images/", "gallery")
def gallery(request: HttpRequest, study: Study) -> HttpResponse:
    selection, query = _selected(request, study)
    images = Gallery(study, selection)
    page = Paginator(images.order, PER_PAGE).get_page(request.GET.get("page"))
    rows = [_card(row, selection.measure) for row in images.rows(list(page))]
    if not images.latest.build:
        # The pictures need not wait for their golds.
        first = study.items.order_by("pk").values("id", "key", "title")[:PER_PAGE]
        rows = [{"item": item} for item in first]
    context = {
        "study": study,
        "latest": images.latest,
        "selection": selection,
        "menus": _menus(study, selection),
        "measure": MEASURES[selection.measure],
        "page": page,
        "rows": rows,
        "query": urlencode(query),
    }
    return render(request, "compare/gallery.html", context)


def _card(image: browsing.GalleryImage, measure: str) -> dict[str, Any]:
    scores = [
        (display_name(run.system), run.score, run.score and 100 * getattr(run.score, measure))
        for run in image.scores
    ]
    points = "" if image.difference is None else f"{100 * image.difference:+.1f}"
    return {"item": image, "scores": scores, "points": points.replace("-", "−")}


@study_page("images/<int:pk>/", "compare")
def comparison(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    item = get_object_or_404(study.items, pk=pk)
    selection, query = _selected(request, study)
    compared = compare(study, item, selection, researcher(request))
    # A photo that came by itself needs no rows to say that it has no caption and no alt text.
    always = (*Task.values, selection.gold)
    golds = [row for row in compared.golds if item.text or not row.left_out or row.gold in always]
    title, order, address, kept = _came_from(request, study, selection, query)
    around, carried = _around(item, order), query | kept
    context = {
        "study": study,
        "latest": compared.latest,
        "item": item,
        "menus": _menus(study, selection)[:2] if compared.systems else [],
        "kept": {name: value for name, value in carried.items() if name not in ("gold", "k")},
        "query": urlencode(carried),
        "around": around,
        "list_title": title,
        "list_address": f"{address}page={(around.get('number', 1) - 1) // PER_PAGE + 1}",
        "learners": [_learner(system) for system in compared.systems if system.neighbours],
        "job": compared.job,
        "has_pages": study.items.exclude(text="").exists(),
        **words_table(compared.systems, golds, selection.gold, selection.k, spellings(study)),
        **page_text(item),
    }
    return render(request, "compare/comparison.html", context)


def _learner(system: SystemRow) -> dict[str, Any]:
    items = Item.objects.select_related("study").in_bulk([n.item for n in system.neighbours])
    return vars(system) | {
        "words": {word.word for word in system.words},
        "neighbours": [(items.get(n.item), 100 * n.weight, n.words) for n in system.neighbours],
    }


def _came_from(
    request: HttpRequest, study: Study, selection: Selection, query: dict[str, str]
) -> tuple[str, Sequence[int], str, dict[str, str]]:
    """The list that Previous and Next step through.

    Gives its title, its images, its address up to the page's number, and what an image's own
    address needs to find it again.
    """

    def address(name: str, encoded: str) -> str:
        return reverse(name, args=[study.name]) + (f"?{encoded}&" if encoded else "?")

    if request.GET.get("q"):
        kept = _given(request, SEARCH_PARAMETERS)
        title = f"Search for “{Truncator(kept['q']).chars(40)}”"
        return title, _search(request, study).hits, address("search", urlencode(kept)), kept
    if counted := request.GET.get("from"):
        # The report that held the count may have been cleared away since.
        with suppress(Refusal):
            _, listed = image_list(study, QueryDict(counted))
            ids = dict(study.items.values_list("key", "pk"))
            order = [ids[image.item] for image in listed.images if image.item in ids]
            return listed.title, order, address("results-images", counted), {"from": counted}
    return "All images", Gallery(study, selection).order, address("gallery", urlencode(query)), {}


def _around(item: Item, order: Sequence[int]) -> dict[str, Any]:
    """Its number in an order, and the items on either side; by id if it has no place there."""
    if item.pk not in order:
        others = item.study.items.values_list("pk", flat=True)
        return {
            "previous": others.filter(pk__lt=item.pk).order_by("-pk").first(),
            "next": others.filter(pk__gt=item.pk).order_by("pk").first(),
        }
    place = order.index(item.pk)
    return {
        "number": place + 1,
        "of": len(order),
        "previous": order[place - 1] if place else None,
        "next": order[place + 1] if place + 1 < len(order) else None,
    }


@study_page("images/<int:pk>/latex.zip", "compare-latex")
def comparison_for_a_paper(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    item = get_object_or_404(study.items, pk=pk)
    compared = compare(study, item, select(study, filled(browsing.ImageQuery, request.GET)))
    if compared.job:
        raise Conflict("This image's golds are being worked out. Try again in a few seconds.")
    return comparison_zip(study, compared)


@study_page("images/search/", "search")
def search(request: HttpRequest, study: Study) -> HttpResponse:
    found, depth = _search(request, study), max(study.cutoffs)
    page = Paginator(found.hits, PER_PAGE).get_page(request.GET.get("page"))
    gold = found.by.removeprefix("gold:")
    # A hit's page must show the word that was found.
    showing = {"k": depth} if found.run else {"gold": gold}
    context = {
        "study": study,
        "latest": found.latest,
        "q": request.GET.get("q", ""),
        "search": found,
        "depth": depth,
        "page": page,
        "rows": found.rows(list(page)),
        "query": urlencode(_given(request, SEARCH_PARAMETERS) | {"by": found.by} | showing),
        "has_votes": gold in Task.values,
    }
    return render(request, "compare/search.html", context)


def _search(request: HttpRequest, study: Study) -> Search:
    typed, by, before_rule = (request.GET.get(name, "") for name in SEARCH_PARAMETERS)
    try:
        return Search(study, typed, by, before_rule=bool(before_rule))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return Search(study, "")


def _given(request: HttpRequest, names: Iterable[str]) -> dict[str, str]:
    return {name: request.GET[name] for name in names if request.GET.get(name)}


def _selected(request: HttpRequest, study: Study) -> tuple[Selection, dict[str, str]]:
    """A system that has no run for a newly chosen gold is let go, with a word of explanation."""
    query = _given(request, [field.name for field in fields(GalleryQuery)])
    try:
        return select(study, GalleryQuery(**query)), query
    except Refusal:
        systems = [query.pop(name) for name in ("system", "minus") if name in query]
        selection = select(study, GalleryQuery(**query))
    known = {run.system for run in selection.runs}
    missing = next(system[:60] for system in systems if system not in known)
    messages.warning(request, f"“{missing}” has no run for this gold, so the images are unsorted.")
    return selection, query


def _menus(study: Study, selection: Selection) -> list[tuple[str, str, Any, Any]]:
    """The label, name, options and value of each."""
    systems = {run.system: display_name(run.system) for run in selection.runs}
    used = [s for s in Split.values if s == selection.split or study.items.filter(split=s).exists()]
    splits = {"": "all"} | {split: split for split in used}
    offered = {*Task.values, *browsing.text_golds(study), selection.gold}
    golds = {gold: name for gold, name in Gold.choices if gold in offered}
    menus: list[tuple[str, str, dict[Any, str], Any]] = [
        ("Gold", "gold", golds, selection.gold),
        ("Split", "split", splits, selection.split),
    ]
    if systems:
        chosen = selection.system.system if selection.system else ""
        menus.insert(1, ("k", "k", {k: str(k) for k in sorted(study.cutoffs)}, selection.k))
        menus.append(("Sort by", "system", {"": "order of import"} | systems, chosen))
    if selection.system:
        minus = selection.minus.system if selection.minus else ""
        menus += [
            ("Minus", "minus", {"": "nothing"} | systems, minus),
            ("Measure", "measure", MEASURES, selection.measure),
            ("Order", "order", browsing.ORDERS, selection.order),
        ]
    # As pairs: in a template, a system called "items" would hide the dictionary's method.
    return [(label, name, options.items(), value) for label, name, options, value in menus]
