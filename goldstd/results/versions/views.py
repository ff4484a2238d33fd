import json
from io import BytesIO
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from goldstd.access import study_page
from goldstd.forms import ActionForm, refusals_on
from goldstd.golds.voting import Rule
from goldstd.models import Gold, Study, Version
from goldstd.results.charts import chart_files, chart_standing
from goldstd.results.choices import OPTIONS
from goldstd.results.downloads import download
from goldstd.results.html import section_context
from goldstd.results.render.sections import SECTIONS, charts_of
from goldstd.results.report.types import Report
from goldstd.results.versions import stored
from goldstd.results.versions.tasks import NewVersion, freeze_version, start_freezing

KEYWORDS_PER_PAGE = 50


class FreezeForm(ActionForm):
    action = NewVersion


@study_page("golds/versions/", "versions")
def versions(request: HttpRequest, study: Study) -> HttpResponse:
    form = FreezeForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form, "name"):
            job = start_freezing(study, **vars(form.given))
            return redirect(f"{request.path}?job={job.pk}")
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


@study_page("golds/versions/<str:name>/", "version")
def version(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    found = get_object_or_404(study.versions, name=name)
    context = {
        "study": study,
        "version": found,
        "golds": _golds(found),
        "is_scored": any(_is_scored(found, gold) for gold in Gold.values),
        "file_name": stored.file_name(found),
        "links": found.share_links.order_by("pk"),
        "has_leaver": stored.counts_a_leaver(found),
        "average": OPTIONS["average"][found.summary["average"]],
    }
    return render(request, "golds/version.html", context)


@study_page("golds/versions/<str:name>/<slug:gold>/<slug:section>/", "version-section")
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
        entries = json.loads(stored.version_bytes(found))["golds"][gold]["items"]
        page = Paginator(entries, KEYWORDS_PER_PAGE).get_page(request.GET.get("page"))
        # As pairs: in a template, a keyword could hide a method of the dictionary.
        rows = [entry | {"keywords": list(entry["keywords"].items())} for entry in page]
        context |= {"page": page, "rows": rows}
    else:
        address = reverse("version-exhibit", args=[study.name, name, gold, "-"])
        context["download_base"] = address.removesuffix("-")
        context |= _section(study, report_of(found, gold), section)
    return render(request, "golds/version_section.html", context)


@study_page("golds/versions/<str:name>/file/", "version-file")
def version_file(request: HttpRequest, study: Study, name: str) -> FileResponse:
    return version_response(get_object_or_404(study.versions, name=name))


@study_page("golds/versions/<str:name>/<slug:gold>/files/<str:file>", "version-exhibit")
def version_exhibit(
    request: HttpRequest, study: Study, name: str, gold: str, file: str
) -> HttpResponse:
    return download(study, report_of(get_object_or_404(study.versions, name=name), gold), file)


@study_page("golds/versions/<str:name>/delete/", "version-delete", post=True)
def delete_version(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    stored.delete_version(get_object_or_404(study.versions, name=name))
    messages.success(request, f"Version “{name}” is deleted.")
    return redirect("versions", study.name)


def version_response(version: Version) -> FileResponse:
    file = BytesIO(stored.version_bytes(version))
    return FileResponse(file, as_attachment=True, filename=stored.file_name(version))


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
