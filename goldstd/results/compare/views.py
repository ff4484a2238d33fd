from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import urlencode

from annotator.text.tokens import paragraphs
from goldstd.access import researcher, study_view
from goldstd.errors import Refusal
from goldstd.models import Gold, Split, Study, Task
from goldstd.results.compare.comparison import compare
from goldstd.results.compare.gallery import Gallery
from goldstd.results.compare.reasons import with_neighbours
from goldstd.results.compare.search import Search
from goldstd.results.compare.selection import MEASURES, ORDERS, PARAMETERS, Selection, select
from goldstd.runs.current import display_name

PER_PAGE = 24


@study_view
def gallery(request: HttpRequest, study: Study) -> HttpResponse:
    selection, query = _selected(request, study)
    images = Gallery(study, selection)
    page = Paginator(images.places, PER_PAGE).get_page(request.GET.get("page"))
    rows = images.rows(page)
    if not images.stored.table:
        # The pictures need not wait for their scores.
        first = study.items.only("study", "key", "title", "split").order_by("pk")[:PER_PAGE]
        rows = [{"item": item} for item in first]
    context = {
        "study": study,
        "selection": selection,
        "menus": _menus(study, selection),
        "measure": MEASURES[selection.measure],
        "stored": images.stored,
        "page": page,
        "rows": rows,
        "query": urlencode(query),
    }
    return render(request, "compare/gallery.html", context)


@study_view
def comparison(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    item = get_object_or_404(study.items, pk=pk)
    selection, query = _selected(request, study)
    compared = compare(study, item, selection)
    systems = with_neighbours(compared.systems, study, researcher(request))
    around = Gallery(study, selection).around(item)
    text, image_place = paragraphs(item.text), item.paragraphs_before_image
    words = [word for system in systems for word in system["words"]]
    for word in words:
        word["said"] = _said(word, selection.gold)
    context = {
        "study": study,
        "item": item,
        "selection": selection,
        "menus": _menus(study, selection)[:2],
        "kept": {name: value for name, value in query.items() if name not in ("gold", "k")},
        "query": urlencode(query),
        "around": around,
        "gallery_page": (around.get("number", 1) - 1) // PER_PAGE + 1,
        "systems": systems,
        "learners": [system for system in systems if system["neighbours"]],
        "golds": compared.golds,
        "answered": {g["gold"].value: True for g in compared.golds if not g["left_out"]},
        "boxed": None if selection.gold in Task.values else selection.gold,
        "any_unjudged": any(word["unjudged"] for word in words),
        "any_edited": any(word["counts_as"] != word["word"] for word in words),
        "job": compared.job,
        "before": text[:image_place],
        "after": text[image_place:],
        "source_is_link": item.source_url.lower().startswith(("http://", "https://")),
    }
    return render(request, "compare/comparison.html", context)


@study_view
def search(request: HttpRequest, study: Study) -> HttpResponse:
    typed = request.GET.get("q", "")
    try:
        found = Search(study, typed, request.GET.get("by", ""))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        found = Search(study, "")
    page = Paginator(found.hits, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "study": study,
        "q": typed,
        "search": found,
        "depth": max(study.cutoffs),
        "stored": found.stored,
        "page": page,
        "rows": found.rows(page),
        "query": "" if found.run else urlencode({"gold": found.by.removeprefix("gold:")}),
        "has_votes": found.by.removeprefix("gold:") in Task.values,
    }
    return render(request, "compare/search.html", context)


def _said(word: dict[str, Any], chosen: str) -> str:
    """What a screen reader is told in place of bold, underline, box and dagger."""
    marked = [Gold(gold).label for gold in word["golds"] if gold in (*Task.values, chosen)]
    notes = [f"in {' and '.join(marked)}"] if marked else []
    return "; ".join(notes + ["unjudged"] * word["unjudged"])


def _selected(request: HttpRequest, study: Study) -> tuple[Selection, dict[str, str]]:
    """A system that has no run for a newly chosen gold is let go, with a word of explanation."""
    query = {name: request.GET[name] for name in PARAMETERS if request.GET.get(name)}
    try:
        return select(study, query), query
    except Refusal:
        systems = [query.pop(name) for name in ("system", "minus") if name in query]
        selection = select(study, query)
    known = {run.system for run in selection.runs}
    missing = next(system[:60] for system in systems if system not in known)
    messages.warning(request, f"“{missing}” has no run for this gold, so the images are unsorted.")
    return selection, query


def _menus(study: Study, selection: Selection) -> list[tuple[str, str, Any, Any]]:
    """The label, name, options and value of each."""
    systems = {run.system: display_name(run.system) for run in selection.runs}
    splits = {"": "all"} | {split: split for split in Split.values}
    menus: list[tuple[str, str, dict[Any, str], Any]] = [
        ("Gold", "gold", dict(Gold.choices), selection.gold),
        ("k", "k", {k: str(k) for k in sorted(study.cutoffs)}, selection.k),
        ("Split", "split", splits, selection.split),
    ]
    if systems:
        chosen = selection.system.system if selection.system else ""
        menus.append(("Sort by", "system", {"": "order of import"} | systems, chosen))
    if selection.system:
        minus = selection.minus.system if selection.minus else ""
        menus += [
            ("Minus", "minus", {"": "nothing"} | systems, minus),
            ("Measure", "measure", MEASURES, selection.measure),
            ("Order", "order", ORDERS, selection.order),
        ]
    # As pairs: in a template, a system called "items" would hide the dictionary's method.
    return [(label, name, options.items(), value) for label, name, options, value in menus]
