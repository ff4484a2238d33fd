"""The dashboard: the choices in its address, its tabs and menus, and its pages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from goldstd.core.errors import Refusal
from goldstd.golds.edits import rules_for, spellings
from goldstd.jobs import derived
from goldstd.models import Derived, Gold, Split, Study, Task
from goldstd.recruit.prolific.returns import statuses_note
from goldstd.reports.choices import ANALYSES, OPTIONS, Choices, Scoring, Summarising
from goldstd.reports.evidence import BASELINES
from goldstd.reports.render.images import COUNT_PARAMETERS, ImageList, images_behind
from goldstd.reports.render.output import ANALYSIS_SECTIONS, SECTIONS
from goldstd.reports.render.wording import scope
from goldstd.reports.types import Report
from goldstd.reports.verdict import Summary
from goldstd.reports.voting import Rule
from goldstd.results import showing, tasks
from goldstd.results.browsing import text_golds
from goldstd.results.reading import COLUMNS, filled_in
from goldstd.results.tasks import build_summary, evaluate, report_in, stored_build, summary_in
from goldstd.runs.current import current_runs, display_name
from goldstd.web.access import study_page
from goldstd.web.forms import read

_SINGLE = ("split", "average", "matching", "rule", "by", "baseline")
PARAMETERS = ("gold", *_SINGLE, "k", "provisional", "where", "system", "pair", "about")
"""Those that a researcher's choices are kept in, from tab to tab."""
_OF_SCORES = {*PARAMETERS} - {"split"}


def choices_in(study: Study, query: QueryDict) -> Choices:
    named: dict[str, Any] = {name: query[name] for name in _SINGLE if query.get(name)}
    gold = query.get("gold", "")
    if not gold:
        gold, named["split"] = _first_with_results(study, named.get("split"))
    provisional = query.get("provisional") == "true"
    if gold in Task.values and not query.get("provisional"):
        # Until a ballot is full, only the provisional view has anything to show.
        split = named.get("split", Split.TEST)
        begun = study.ballots.filter(task=gold, answered__gt=0, item__split=split)
        provisional = not begun.filter(answered=F("seats")).exists() and begun.exists()
    named |= {name: query.getlist(name) for name in ("where", "system", "pair", "analysis")}
    typed = Scoring(gold, **named, k=query.get("k", ""), provisional=provisional)
    return filled_in(study, typed.choices())


def query_for(choices: Choices) -> str:
    """Exactly these choices, whatever the study's settings become."""
    fields = {
        **{name: getattr(choices, name) for name in ("gold", *_SINGLE)},
        "k": ",".join(map(str, choices.cutoffs)),
        "provisional": str(choices.provisional).lower(),
        "where": [f"{field}={value}" for field, value in choices.where],
        "system": choices.systems,
        "pair": choices.pair,
        "analysis": choices.analyses,
    }
    return urlencode({name: value for name, value in fields.items() if value}, doseq=True)


def _first_with_results(study: Study, asked: str | None) -> tuple[str, str]:
    """A gold and a split. People's golds come first, then a text that runs can be scored on."""
    texts = sorted(text_golds(study), key=lambda gold: not current_runs(study, gold))
    for split in [asked] if asked else [Split.TEST.value, Split.DEV.value, Split.TRAIN.value]:
        answered = study.ballots.filter(item__split=split, answered__gt=0)
        sources = {
            **{task: answered.filter(task=task) for task in Task.values},
            **{t: study.items.filter(split=split).exclude(**{t: ""}) for t in texts},
        }
        if gold := next((gold for gold, rows in sources.items() if rows.exists()), None):
            return gold, split
    # Every study can collect GSintuition.
    return Gold.INTUITION.value, asked or Split.TEST.value


TITLES = {"summary": "Summary"} | SECTIONS | ANALYSIS_SECTIONS
_ANALYSES = ("errors", "head-to-head", "subsets", "golds")
# A tab shows its sections on one page. Only an analysis, which has its own job, is shown alone.
TABS = {
    "Which system is best?": ("summary",),
    "How do they score (P, R, F)?": ("scores", "curves", "significance"),
    "Where do they go wrong?": _ANALYSES,
    "Can I trust the gold?": ("agreement", "reference", "growth", "fairness"),
    "What goes in my paper?": ("publish",),
}

Asked = Mapping[str, Sequence[str]]
"""What the researcher chose. Links keep only that, so the rest goes on following the study."""

# Those that a tab's own form sets, and not the form above every tab.
_OF_A_TAB = ("by", "pair", "about")


def tabs(study: Study, section: str, asked: Asked) -> list[tuple[str, str, bool]]:
    """Each one's question, its address, and whether it is open."""
    links = []
    for question, slugs in TABS.items():
        query = {"split": asked.get("split", [])} if "summary" in slugs else asked
        links.append((question, _address(study, slugs[0], query), section in slugs))
    return links


def _address(study: Study, section: str, query: Asked) -> str:
    return f"{reverse('results', args=[study.name, section])}?{urlencode(query, doseq=True)}"


def navigation(study: Study, choices: Choices, asked: Asked, systems: int) -> dict[str, Any]:
    """It offers only the golds and analyses that this study can have."""
    offered = {*Task.values, *text_golds(study), choices.gold}
    answered = study.ballots.filter(answered__gt=0)
    applies = {
        "head-to-head": systems > 1,
        "golds": choices.from_people and all(answered.filter(task=t).exists() for t in Task),
    }
    for_any_gold = {name: asked[name] for name in asked if name not in ("rule", "provisional")}
    return {
        "golds": [
            (gold, name, urlencode({**for_any_gold, "gold": gold}, doseq=True))
            for gold, name in OPTIONS["gold"].items()
            if gold in offered
        ],
        "analyses": {slug: TITLES[slug] for slug in _ANALYSES if applies.get(slug, True)},
        "query": urlencode(asked, doseq=True),
        "provisional_query": urlencode({**asked, "provisional": "true"}, doseq=True),
        "whole_query": urlencode({**asked, "where": []}, doseq=True),
        "kept": [(name, value) for name in asked for value in asked[name]],
        "of_a_tab": _OF_A_TAB,
        "is_adjusted": bool(asked.keys() - {"gold", "where", *_OF_A_TAB}),
    }


def menus(
    study: Study, choices: Choices, asked: Asked, systems: Mapping[str, str]
) -> dict[str, Any]:
    """Each menu is a label, a name, its options and its value."""
    selects = {"Split": "split", "Average": "average"}
    if study.language.is_english:
        selects["Matching"] = "matching"
    every = [(label, n, OPTIONS[n], getattr(choices, n)) for label, n in selects.items()]
    if choices.from_people:
        rules = [*rules_for(study, choices.gold), Rule.parse(choices.rule)]
        labels = {"": "the study's"} | {str(rule): rule.label for rule in rules}
        every.append(("Gold rule", "rule", labels, choices.rule if "rule" in asked else ""))
        covers = {"": "automatic", "false": "finished only", "true": "unfinished too"}
        every.append(("Items", "provisional", covers, asked.get("provisional", [""])[-1]))
    if len(systems) > 1:
        usual = "the 2009 paper's" if systems.keys() & BASELINES else "none"
        baselines = {"": usual} | dict(systems)
        every.append(("Baseline", "baseline", baselines, choices.baseline))
    # As pairs: in a template, a system called "items" would hide the dictionary's method.
    return {
        "menus": [(title, name, options.items(), value) for title, name, options, value in every],
        "systems": list(systems.items()),
    }


def field_menus(
    study: Study, choices: Choices, fields: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    """`fields` has each one's commonest values, as the last report found them."""
    varied = [field for field, values in fields.items() if len(values) > 1]
    conditions = [
        (field, [value for value in fields[field] if (field, value) not in choices.where])
        for field in varied
        if "=" not in field
    ]
    own = {name: column for name, column in COLUMNS.items() if name != "split"}
    others = [name for name in own if study.items.exclude(**{own[name]: ""}).exists()]
    names = dict.fromkeys(filter(None, [*varied, *others, choices.by]))
    return {"conditions": conditions, "fields": list(names)}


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
def dashboard(request: HttpRequest, study: Study, section: str = "") -> HttpResponse:
    # An address that names a gold, or how to score against one, asks for the scores.
    section = section or ("scores" if request.GET.keys() & _OF_SCORES else "summary")
    if section == "summary":
        return _summary(request, study)
    if section not in TITLES:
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
        "download_base": _files_address(study),
        "download_query": "?" + query_for(choices),
        "tabs": tabs(study, section, asked),
        **navigation(study, choices, asked, len(systems)),
        **menus(study, choices, asked, systems),
        "section": section,
        "title": TITLES[section],
    }
    if build:
        context |= _shown(study, build, choices, asked, section)
    return render(request, "results/dashboard.html", context)


def _files_address(study: Study) -> str:
    return reverse("results-file", args=[study.name, "-"]).removesuffix("-")


# For what a summary lacks: the words of its button, and the page that supplies it.
_STEPS = {
    "images": ("Add images", "items-import"),
    "runs": ("Run a system", "systems"),
    "answers": ("Collect people's keywords", "collect"),
    "ticks": ("Have people check the words", "pool"),
    "sample": ("Enlarge the sample", "pool"),
    "top-up": ("Top up the pools", "pool"),
}


def summary_asked(study: Study, query: QueryDict) -> dict[str, Any]:
    """The arguments of its job."""
    query = query.copy()
    _, query["split"] = _first_with_results(study, query.get("split"))
    return tasks.summary_arguments(study, read(Summarising, query)) | {"drawn": True}


def _summary(request: HttpRequest, study: Study) -> HttpResponse:
    arguments = summary_asked(study, request.GET)
    if request.method == "POST":
        derived.refresh(study, build_summary, **arguments)
        return redirect(request.get_full_path())
    latest, split = derived.read(study, build_summary, **arguments), arguments["split"]
    context = {
        "study": study,
        "title": TITLES["summary"],
        "tabs": tabs(study, "summary", {} if split == Split.TEST else {"split": [split]}),
        "latest": latest,
        "build": latest.build,
        "statuses": statuses_note(study),
    }
    if latest.build:
        summary = Summary.from_json(latest.build.data["summary"])
        unfilled = study.ballots.filter(item__split=split, answered__lt=F("seats"))
        step = _STEPS.get(summary.missing)
        if summary.missing in ("ticks", "top-up") and unfilled.filter(task=Task.CONTEXT).exists():
            step = ("Collect the remaining ticks", "collect")
        context |= showing.summary_context(summary, spellings(study)) | {
            "step": step,
            "download_base": _files_address(study),
            "download_query": f"?{request.GET.urlencode()}",
            "chart": latest.build.data["svgs"].get("summary"),
            "is_unfinished": unfilled.filter(answered__gt=0).exists(),
            "has_texts": bool(text_golds(study)),
        }
    return render(request, "results/summary.html", context)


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
    links = showing.Links(study.name, asked, query_for(choices), choices.gold, choices.cutoffs[0])
    report, about = report_in(study, build, images_of=()), asked.get("about", [""])[-1]
    same_at: list[int] = []
    # The list of files, and a k that the researcher has typed, are left whole.
    if section != "publish" and "k" not in asked:
        report, same_at = _at_one_k(report)
    [tab] = [slugs for slugs in TABS.values() if section in slugs]
    below = [slug for slug in tab if slug != section and slug in SECTIONS]
    svgs = build.data["svgs"]
    shown = showing.section_context(report, section, svgs, links=links, about=about, below=below)
    is_too_deep = max(choices.cutoffs) > study.pool_depth
    needs_depth = is_too_deep and any(w.kind == "shallow_pool" for w in report.warnings)
    fields = field_menus(study, choices, build.data.get("fields", {}))
    return shown | fields | {"needs_depth": needs_depth, "same_at": same_at}


def _at_one_k(report: Report) -> tuple[Report, list[int]]:
    """If no run has more words than the least k, the others repeat it. Also gives those."""
    k, *others = report.cutoffs
    proposed = {(score.system, score.proposed) for score in report.scores}
    if len(proposed) != len(report.runs) or not proposed:
        return report, []
    at_k: dict[str, Any] = {
        name: [each for each in getattr(report, name) if each.k == k]
        for name in ("scores", "majority_scores", "comparisons")
    }
    fairness = [replace(entry, falls=entry.falls[:1]) for entry in report.fairness]
    return replace(report, cutoffs=[k], fairness=fairness, **at_k), others


@study_page("results/files/<str:name>", "results-file")
def results_file(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    if name.startswith("summary."):
        if build := derived.last_build(study, build_summary, **summary_asked(study, request.GET)):
            return showing.summary_download(summary_in(study, build), name)
        raise Refusal("This summary has not been computed yet. Open it under Results first.")
    build = stored_build(study, choices_in(study, request.GET))
    return showing.download(report_in(study, build), name)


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
    chosen = _showing(study, report.gold, str(report.cutoffs[0]))
    context = {
        "study": study,
        "listed": listed,
        "words": sum(len(image.words) for image in listed.images),
        "scope": scope(report),
        "page": page,
        "rows": [(image, items.get(image.item)) for image in page],
        "query": urlencode(chosen | {"from": query.urlencode()}),
        "tab": TITLES[tab],
        "back": _address(study, tab, back),
    }
    return render(request, "results/images.html", context)


@study_page("results/item/", "results-item")
def item_by_key(request: HttpRequest, study: Study) -> HttpResponse:
    """A report knows items by key, which outlasts a bundle's export and import."""
    item = get_object_or_404(study.items.only("study"), key=request.GET.get("key", ""))
    if "thumbnail" in request.GET:
        return redirect("item-thumbnail", study.name, item.pk)
    chosen = _showing(study, request.GET.get("gold", ""), request.GET.get("k", ""))
    return redirect(reverse("compare", args=[study.name, item.pk], query=chosen))


def _showing(study: Study, gold: str, k: str) -> dict[str, str]:
    """For an image's own page, which has only the study's values of k."""
    chosen = {"gold": gold, "k": k if k in map(str, study.cutoffs) else ""}
    return {name: value for name, value in chosen.items() if value}
