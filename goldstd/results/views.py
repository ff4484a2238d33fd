"""The dashboard."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from goldstd.access import study_page
from goldstd.collect.recruitment import statuses_note
from goldstd.jobs import derived
from goldstd.models import Derived, Study
from goldstd.results.asking import PARAMETERS, choices_in, query_for
from goldstd.results.choices import ANALYSES, Choices
from goldstd.results.downloads import download
from goldstd.results.html import Links, section_context
from goldstd.results.menus import TABS, Asked, field_menus, menus, navigation
from goldstd.results.render.images import COUNT_PARAMETERS, ImageList, images_behind
from goldstd.results.render.wording import scope
from goldstd.results.report.types import Report
from goldstd.results.reports import evaluate, report_in, stored_build
from goldstd.runs.current import current_runs, display_name

PER_PAGE = 24
# The tab that holds each kind of count.
_TAB_OF = {
    "group": "subsets",
    "errors": "errors",
    "page": "errors",
    "pair": "head-to-head",
    "golds": "golds",
    "credited": "scores",
}


@study_page("results/", "results")
def dashboard(request: HttpRequest, study: Study, section: str = "scores") -> HttpResponse:
    if section not in TABS:
        raise Http404
    wanted = choices_in(study, request.GET)
    systems = {run.system: display_name(run.system) for run in current_runs(study, wanted.gold)}
    choices = _for_tab(_among(wanted, systems), section)
    if request.method == "POST":
        derived.refresh(study, evaluate, **choices.as_json())
        return redirect(request.get_full_path())
    latest = derived.read(study, evaluate, **choices.as_json())
    build, asked = latest.build, _asked(request, choices)
    if section == "publish" and not build:
        # The main tables need not wait for the analyses.
        choices = _for_tab(choices, "scores")
        build = derived.last_build(study, evaluate, **choices.as_json())
    named = [*wanted.systems, wanted.baseline]
    context = {
        "study": study,
        "choices": choices,
        "latest": latest,
        "build": build,
        "statuses": statuses_note(study),
        "absent": [name for name in dict.fromkeys(named) if name and name not in systems],
        "download_base": reverse("results-file", args=[study.name, "-"]).removesuffix("-"),
        "download_query": "?" + query_for(choices),
        **navigation(study, choices, asked),
        **menus(study, choices, asked, systems),
        "section": section,
        "title": TABS[section],
    }
    if build:
        context |= _shown(study, build, choices, asked, section)
    return render(request, "results/dashboard.html", context)


def _among(choices: Choices, systems: dict[str, str]) -> Choices:
    """A system that was chosen under another gold may have no run for this one."""
    rows = tuple(system for system in choices.systems if system in systems)
    baseline = choices.baseline if choices.baseline in systems else ""
    pair = choices.pair if set(choices.pair) <= {*(rows or systems), baseline} else ()
    return replace(choices, systems=rows, baseline=baseline, pair=pair)


def _for_tab(choices: Choices, section: str) -> Choices:
    """Each tab waits only for its own analysis."""
    if section == "publish":
        return replace(choices, analyses=ANALYSES)
    return replace(
        choices,
        by=choices.by if section == "subsets" else "",
        pair=choices.pair if section == "head-to-head" else (),
        analyses=(section,) if section in ANALYSES else (),
    )


def _asked(request: HttpRequest, choices: Choices) -> Asked:
    given = {name: list(filter(None, request.GET.getlist(name))) for name in PARAMETERS}
    given["gold"] = [choices.gold]
    if choices.split != "test":
        given["split"] = [choices.split]
    return {name: values for name, values in given.items() if values}


def _shown(
    study: Study, build: Derived, choices: Choices, asked: Asked, section: str
) -> dict[str, Any]:
    links = Links(study.name, asked, query_for(choices), choices.gold, choices.cutoffs[0])
    report, about = report_in(study, build, images_of=()), asked.get("about", [""])[-1]
    shown = section_context(report, section, build.data["svgs"], links=links, about=about)
    is_too_deep = max(choices.cutoffs) > study.pool_depth
    needs_depth = is_too_deep and any(w.kind == "shallow_pool" for w in report.warnings)
    return shown | field_menus(choices, build.data.get("fields", {})) | {"needs_depth": needs_depth}


@study_page("results/files/<str:name>", "results-file")
def results_file(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    build = stored_build(study, choices_in(study, request.GET))
    return download(study, report_in(study, build), name, build.data["svgs"])


def image_list(study: Study, query: QueryDict) -> tuple[Report, ImageList]:
    build = stored_build(study, choices_in(study, query))
    report = report_in(study, build, images_of=[query.get("about", "")])
    return report, images_behind(report, *(query.get(name, "") for name in COUNT_PARAMETERS))


@study_page("results/images/", "results-images")
def images(request: HttpRequest, study: Study) -> HttpResponse:
    """Those behind one count."""
    report, listed = image_list(study, request.GET)
    page = Paginator(listed.images, PER_PAGE).get_page(request.GET.get("page"))
    on_page = study.items.filter(key__in=[image.item for image in page])
    items = {item["key"]: item for item in on_page.values("id", "key", "title", "split")}
    query, tab = request.GET.copy(), _TAB_OF[request.GET["of"]]
    query.pop("page", None)
    back = {name: query.getlist(name) for name in PARAMETERS if name != "about" or tab == "errors"}
    showing = _showing(study, report.gold, str(report.cutoffs[0]))
    context = {
        "study": study,
        "listed": listed,
        "words": sum(len(image.words) for image in listed.images),
        "scope": scope(report),
        "page": page,
        "rows": [(image, items.get(image.item)) for image in page],
        "query": urlencode(showing | {"from": query.urlencode()}),
        "tab": TABS[tab],
        "back": reverse("results", args=[study.name, tab]) + "?" + urlencode(back, doseq=True),
    }
    return render(request, "results/images.html", context)


@study_page("results/item/", "results-item")
def item_by_key(request: HttpRequest, study: Study) -> HttpResponse:
    """A report knows items by key, which outlasts a bundle's export and import."""
    item = get_object_or_404(study.items.only("study"), key=request.GET.get("key", ""))
    if "thumbnail" in request.GET:
        return redirect("item-thumbnail", study.name, item.pk)
    showing = _showing(study, request.GET.get("gold", ""), request.GET.get("k", ""))
    return redirect(reverse("compare", args=[study.name, item.pk], query=showing))


def _showing(study: Study, gold: str, k: str) -> dict[str, str]:
    """For an image's own page, which has only the study's values of k."""
    showing = {"gold": gold, "k": k if k in map(str, study.cutoffs) else ""}
    return {name: value for name, value in showing.items() if value}
