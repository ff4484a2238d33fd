import json
from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from goldstd.access import study_view
from goldstd.errors import Refusal
from goldstd.golds.voting import Rule
from goldstd.models import Gold, Study, Version
from goldstd.results.charts import chart_files, chart_standing
from goldstd.results.choices import OPTIONS
from goldstd.results.downloads import download
from goldstd.results.html import section_context
from goldstd.results.render.sections import SECTIONS, charts_of
from goldstd.results.report.types import Report
from goldstd.results.versions import document, freezing
from goldstd.results.versions.leavers import counts_a_leaver
from goldstd.results.versions.tasks import freeze_version, start_freezing


class FreezeForm(forms.Form):
    name = forms.CharField(max_length=60)
    split = forms.ChoiceField(label="Scores on", choices=OPTIONS["split"])
    average = forms.ChoiceField(choices=OPTIONS["average"])


@study_view
def versions(request: HttpRequest, study: Study) -> HttpResponse:
    form = FreezeForm(request.POST or None)
    if form.is_valid():
        try:
            job = start_freezing(study, **form.cleaned_data)
            return redirect(f"{request.path}?job={job.pk}")
        except Refusal as refusal:
            form.add_error("name", str(refusal))
    latest = study.jobs.filter(kind=freeze_version.name).order_by("-pk").first()
    is_news = latest and (not latest.finished or request.GET.get("job") == str(latest.pk))
    listed = study.versions.defer("summary").order_by("-frozen", "-pk")
    context = {
        "study": study,
        "form": form,
        "job": latest if is_news else None,
        "page": Paginator(listed, 50).get_page(request.GET.get("page")),
    }
    return render(request, "golds/versions.html", context)


@study_view
def version(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    found = get_object_or_404(study.versions, name=name)
    context = {
        "study": study,
        "version": found,
        "golds": _golds(found),
        "is_scored": any(_is_scored(found, gold) for gold in Gold.values),
        "file_name": freezing.file_name(found),
        "links": found.share_links.order_by("pk"),
        "has_leaver": counts_a_leaver(found),
        "average": OPTIONS["average"][found.summary["average"]],
    }
    return render(request, "golds/version.html", context)


@study_view
def version_section(
    request: HttpRequest, study: Study, name: str, gold: str, section: str
) -> HttpResponse:
    found = get_object_or_404(study.versions, name=name)
    sections = {"keywords": "Keywords"} | (SECTIONS if _is_scored(found, gold) else {})
    if section not in sections or not found.summary["golds"].get(gold, {}).get("items"):
        raise Http404
    context = {
        "study": study,
        "version": found,
        "gold": Gold(gold),
        "sections": sections,
        "section": section,
    }
    if section == "keywords":
        places = range(found.summary["golds"][gold]["items"])
        page = Paginator(places, document.PER_PAGE).get_page(request.GET.get("page"))
        context |= {"page": page, "rows": _keyword_rows(found, gold, page.number)}
    else:
        address = reverse("version-exhibit", args=[study.name, name, gold, "-"])
        context["download_base"] = address.removesuffix("-")
        context |= _section(study, report_of(found, gold), section)
    return render(request, "golds/version_section.html", context)


@study_view
def version_file(request: HttpRequest, study: Study, name: str) -> FileResponse:
    return file_response(get_object_or_404(study.versions, name=name))


@study_view
def version_exhibit(
    request: HttpRequest, study: Study, name: str, gold: str, file: str
) -> HttpResponse:
    return download(study, report_of(get_object_or_404(study.versions, name=name), gold), file)


@require_POST
@study_view
def delete(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    freezing.delete(get_object_or_404(study.versions, name=name))
    messages.success(request, f"Version “{name}” is deleted.")
    return redirect("versions", study.name)


def file_response(version: Version) -> FileResponse:
    file = freezing.open_checked(version)
    return FileResponse(file, as_attachment=True, filename=freezing.file_name(version))


def report_of(version: Version, gold: str) -> Report:
    if not _is_scored(version, gold):
        raise Http404("This version has no scores against that gold.")
    return Report.from_json(version.summary["golds"][gold]["report"])


def _is_scored(version: Version, gold: str) -> bool:
    """Some versions hold a report on no items, where the gold had none in the scored split."""
    report = version.summary["golds"].get(gold, {}).get("report")
    return bool(report and report["items"])


def _section(study: Study, report: Report, slug: str) -> dict[str, Any]:
    charts = [] if slug == "publish" else charts_of(report, slug)
    if not charts:
        return section_context(report, slug, {})
    standing = chart_standing(study, report)
    if not standing.build:
        return section_context(report, slug, {}) | {"drawing": standing}
    drawn = chart_files(standing.build)
    return section_context(report, slug, {c.name: drawn[f"{c.name}.svg"].decode() for c in charts})


def _golds(version: Version) -> list[dict[str, Any]]:
    frozen = [(gold, version.summary["golds"][gold]) for gold in Gold]
    return [
        facts
        | {"gold": gold, "rule": facts["rule"] and Rule.parse(facts["rule"])}
        | {"is_scored": _is_scored(version, gold)}
        for gold, facts in frozen
    ]


def _keyword_rows(version: Version, gold: str, page: int) -> list[dict[str, Any]]:
    # As pairs: in a template, a keyword could hide a method of the dictionary.
    first = (page - 1) * document.PER_PAGE
    lines = islice(document.read_lines(version, gold), first, first + document.PER_PAGE)
    entries = map(json.loads, lines)
    return [entry | {"keywords": list(entry["keywords"].items())} for entry in entries]
