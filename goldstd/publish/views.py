"""Versions, releases, read-only links, exports and bundles, on pages and in the API."""

from io import BytesIO
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from rest_framework import serializers

from goldstd.core.addresses import address_warning
from goldstd.core.options import options_of
from goldstd.files.folders import DiskFolder
from goldstd.jobs.queue import living_workers
from goldstd.models import Gold, Job, ShareLink, Study, Version
from goldstd.publish import versions as stored
from goldstd.publish.exports.formats import FORMATS, ExportRequest
from goldstd.publish.exports.jobs import export_file, export_jobs, start_export
from goldstd.publish.freezing import NewVersion, freeze_version, start_freezing
from goldstd.publish.releases import jobs as releases
from goldstd.publish.releases.details import Details, NewLink
from goldstd.publish.releases.public_copy import examples
from goldstd.publish.restoring import BundleFile, restoring_jobs, start_restoring
from goldstd.reports.choices import OPTIONS
from goldstd.reports.render.output import SECTIONS, charts_of
from goldstd.reports.voting import Rule
from goldstd.results.showing import download, section_context
from goldstd.results.tasks import latest_charts
from goldstd.web.access import researcher, researchers_only, study_page
from goldstd.web.forms import ActionForm, read, refusals_on
from goldstd.web.routes import JobSerializer, Routes

PER_PAGE = 50
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".csv": "text/csv; charset=utf-8",
    ".jpg": "image/jpeg",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".zip": "application/zip",
}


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
    page = Paginator(list_versions(study), PER_PAGE).get_page(request.GET.get("page"))
    context = {"study": study, "form": form, "job": latest if is_news else None, "page": page}
    return render(request, "golds/versions.html", context)


@study_page("golds/versions/<str:name>/", "version")
def version(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    found = get_version(study, name)
    golds = [found.summary["golds"][gold] | {"gold": Gold(gold)} for gold in study.golds]
    for each in golds:
        each["rule"] = each["rule"] and Rule.parse(each["rule"])
        each["is_scored"] = stored.report_of(found, each["gold"]) is not None
    context = {
        "study": study,
        "version": found,
        "golds": golds,
        "is_scored": any(each["is_scored"] for each in golds),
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
    found = get_version(study, name)
    report = stored.report_of(found, gold)
    sections = {"keywords": "Keywords"} | (SECTIONS if report else {})
    if section not in sections or not found.summary["golds"].get(gold, {}).get("items"):
        raise Http404
    context: dict[str, Any] = {"study": study, "version": found, "gold": Gold(gold)}
    context |= {"sections": sections, "section": section}
    if not report or section == "keywords":
        frozen = stored.read_version(found)
        page = Paginator(frozen.golds[gold].items, PER_PAGE).get_page(request.GET.get("page"))
        # As pairs: in a template, a keyword could hide a method of the dictionary.
        rows = [
            vars(entry) | {"keywords": [(frozen.spelt(w), n) for w, n in entry.keywords.items()]}
            for entry in page
        ]
        context |= {"page": page, "rows": rows}
    else:
        address = reverse("version-exhibit", args=[study.name, name, gold, "-"])
        context["download_base"] = address.removesuffix("-")
        has_charts = section != "publish" and charts_of(report, section)
        latest = latest_charts(study, report) if has_charts else None
        context["drawing"] = None if latest and latest.build else latest
        svgs = latest.build.data if latest and latest.build else {}
        context |= section_context(report, section, svgs)
    return render(request, "golds/version_section.html", context)


@study_page("golds/versions/<str:name>/delete/", "version-delete", post=True)
def delete_version(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    remove_version(study, name)
    messages.success(request, f"Version “{name}” is deleted.")
    return redirect("versions", study.name)


class ReleaseForm(ActionForm):
    action = NewLink

    def groups(self) -> dict[str, list[forms.BoundField]]:
        texts = [self[each.name] for each in options_of(Details) if each.longest]
        return {"first": texts[:4], "more": texts[4:]}


@study_page("golds/versions/<str:name>/release/", "release")
def release(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    version = get_version(study, name)
    form = ReleaseForm(request.POST or None, initial=_last_typed(study))
    if form.is_valid():
        details, whom = form.given, form.given.name
        with refusals_on(form):
            # Enter presses neither button, and makes a link if one has been named.
            if (request.POST.get("make") or (whom and "link")) == "link":
                job = releases.start_sharing(version, details, whom)[1]
            else:
                job = releases.start_release(version, details)
            return redirect("released", study.name, job.pk)
    (values, columns), chosen = examples(version), request.POST.getlist("fields")
    context = {
        "study": study,
        "version": version,
        "form": form,
        "values": values,
        "columns": [(column, shown, column in chosen) for column, shown in columns.items()],
        "has_leaver": stored.counts_a_leaver(version),
        "open_tasks": releases.open_task_warnings(version),
        **_links(version.share_links.all()),
    }
    return render(request, "release/form.html", context)


def _last_typed(study: Study) -> dict[str, Any]:
    """The last form, less what it opted to add. A blind one has no authors to remember."""
    jobs = releases.release_jobs(study).exclude(arguments__has_key="is_renewal")
    last, named = jobs.first(), jobs.filter(arguments__details__anonymous=False).first()
    typed: dict[str, Any] = dict(last.arguments["details"]) if last else {}
    if named:
        typed |= {n: named.arguments["details"][n] for n in ("authors", "contact", "address")}
    return {n: value for n, value in typed.items() if n != "fields" and not n.startswith("keep_")}


def _links(shared: QuerySet[ShareLink]) -> dict[str, Any]:
    made = list(shared.order_by("pk"))
    return {
        "links": made,
        "unready": [link for link in made if not releases.is_ready(link)],
        "address_warning": made and address_warning(),
    }


@study_page("golds/releases/<int:pk>/", "released")
def released(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    job = get_object_or_404(releases.release_jobs(study), pk=pk)
    version, file = releases.version_of(job), releases.zip_file(job)
    has_leaver = stored.counts_a_leaver(version)
    context = {
        "study": study,
        "version": version,
        "job": job,
        "file_name": file.download_name if file.exists() and not has_leaver else "",
        "has_leaver": has_leaver,
        **_links(version.share_links.filter(pk=job.arguments["link"] or 0)),
    }
    return render(request, "release/released.html", context)


@study_page("golds/versions/<str:name>/shares/<int:pk>/revoke/", "share-revoke", post=True)
def revoke_link(request: HttpRequest, study: Study, name: str, pk: int) -> HttpResponse:
    version = get_version(study, name)
    if link := version.share_links.filter(pk=pk).first():
        releases.revoke(link)
    messages.success(request, "The link is revoked. Its address now leads nowhere.")
    return redirect("release", study.name, name)


@require_safe
@never_cache
def shared(request: HttpRequest, code: str, page: str = "index.html") -> HttpResponseBase:
    found = ShareLink.objects.filter(version__study__in=Study.objects.in_use())
    link = get_object_or_404(found.select_related("version__study"), code=code)
    if stored.counts_a_leaver(link.version):
        return render(request, "release/not_ready.html", {"has_stopped": True}, status=410)
    if not releases.is_ready(link):
        releases.renew(link)
        return render(request, "release/not_ready.html", status=503)
    folder = DiskFolder(Path(default_storage.path(link.folder)))
    if not (name := folder.find(page)):
        raise Http404
    kind = _CONTENT_TYPES.get(Path(name).suffix, "text/plain; charset=utf-8")
    headers = {"X-Robots-Tag": "noindex, nofollow", "Referrer-Policy": "no-referrer"}
    return FileResponse((folder.top / name).open("rb"), content_type=kind, headers=headers)


class BundleForm(ActionForm):
    action = BundleFile


@study_page("exchange/", "exchange")
def exports(request: HttpRequest, study: Study) -> HttpResponse:
    formats, jobs = [], export_jobs(study).exclude(state=Job.State.FAILED)
    for name, kind in FORMATS.items():
        job = jobs.filter(arguments__format=name).first()
        is_offered = job and (not job.finished or export_file(job).exists())
        formats.append({"name": name, "format": kind, "newest": job if is_offered else None})
    context = {"study": study, "formats": formats, "has_items": study.items.exists()}
    return render(request, "exchange/exports.html", context)


@study_page("exchange/exports/", "export-start", post=True)
def new_export(request: HttpRequest, study: Study) -> HttpResponse:
    return redirect("export", study.name, start_export(study, read(ExportRequest, request.POST)).pk)


@study_page("exchange/exports/<int:pk>/", "export")
def export(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    job = get_object_or_404(export_jobs(study), pk=pk)
    context = {"study": study, "job": job, "format": FORMATS[job.arguments["format"]]}
    context |= {"file_name": (file := export_file(job)).download_name, "is_stored": file.exists()}
    return render(request, "exchange/export.html", context)


@researchers_only
def import_bundle(request: HttpRequest) -> HttpResponse:
    form = BundleForm(request.POST, request.FILES) if request.method == "POST" else BundleForm()
    if form.is_valid():
        with refusals_on(form):
            job = start_restoring(form.given.file, form.given.name, researcher(request))
            return redirect("restoring", job.pk)
    return render(request, "exchange/import_bundle.html", {"form": form})


@researchers_only
@never_cache
def restoring(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(restoring_jobs(researcher(request)), pk=pk)
    context = {"job": job, "no_worker": not living_workers().exists()}
    return render(request, "exchange/restoring.html", context)


# The API. A file is downloaded by one function, whether a page or a program asks for it.


class VersionSerializer(serializers.ModelSerializer[Version]):
    """`sha256` is the checksum of its file."""

    class Meta:
        model = Version
        fields = ["name", "frozen", "sha256"]


class ShareLinkSerializer(serializers.ModelSerializer[ShareLink]):
    """`job` makes its pages, and its result has the warnings."""

    url = serializers.CharField(source="address")
    ready = serializers.SerializerMethodField()
    job = serializers.SerializerMethodField()

    class Meta:
        model = ShareLink
        fields = ["id", "name", "url", "ready", "details", "created", "job"]

    def get_ready(self, link: ShareLink) -> bool:
        return releases.is_ready(link)

    def get_job(self, link: ShareLink) -> int | None:
        return job.pk if (job := releases.last_job(link)) else None


class ExportSerializer(JobSerializer):
    """An export and its job. Once `state` is `done`, its file is at `exports/ID/file/`."""

    request = serializers.DictField(source="arguments")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "request"]


version_api = Routes("versions", VersionSerializer)
share_api = Routes("versions", ShareLinkSerializer)
export_api = Routes("exports", ExportSerializer)
bundle_api = Routes("imports", prefix="bundles/")


@version_api("GET versions/")
def list_versions(study: Study) -> QuerySet[Version]:
    """The frozen versions, newest first."""
    return study.versions.defer("summary").order_by("-frozen", "-pk")


@version_api("POST versions/")
def freeze_a_version(study: Study, given: NewVersion) -> Job:
    """Freeze the golds and scores as they are now."""
    return start_freezing(study, **vars(given))


@version_api("GET versions/<str:name>/")
def get_version(study: Study, name: str) -> Version:
    """A frozen version."""
    return get_object_or_404(study.versions, name=name)


@version_api("DELETE versions/<str:name>/")
def remove_version(study: Study, name: str) -> None:
    """Delete it, with its releases and their links."""
    stored.delete_version(get_version(study, name))


@version_api("GET versions/<str:name>/file/", media="application/json")
@study_page("golds/versions/<str:name>/file/", "version-file")
def get_version_file(request: HttpRequest, study: Study, name: str) -> FileResponse:
    """The golds and scores, in the very bytes that the checksum is of."""
    version = get_version(study, name)
    file = BytesIO(stored.version_bytes(version))
    return FileResponse(file, as_attachment=True, filename=stored.file_name(version))


@version_api("GET versions/<str:name>/<slug:gold>/files/<str:file>")
@study_page("golds/versions/<str:name>/<slug:gold>/files/<str:file>", "version-exhibit")
def get_version_exhibit(
    request: HttpRequest, study: Study, name: str, gold: str, file: str
) -> HttpResponse:
    """A frozen table, chart or methods paragraph, by the dashboard's name; or `all.zip`."""
    if not (report := stored.report_of(get_version(study, name), gold)):
        raise Http404("This version has no scores against that gold.")
    return download(report, file)


@version_api("POST versions/<str:name>/releases/")
def make_a_release(study: Study, name: str, given: Details) -> Job:
    """Make a release. Once its job is done, the job's id leads to its zip."""
    return releases.start_release(get_version(study, name), given)


@version_api("GET releases/<int:pk>/file/", media="application/zip")
@study_page("golds/releases/<int:pk>/file/", "release-file")
def get_release_file(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    """The zip that this job made."""
    return releases.zip_to_serve(get_object_or_404(releases.release_jobs(study), pk=pk)).response()


@share_api("GET versions/<str:name>/shares/")
def list_shares(study: Study, name: str) -> QuerySet[ShareLink]:
    """The version's read-only links."""
    return get_version(study, name).share_links.order_by("pk")


@share_api("POST versions/<str:name>/shares/", status=202)
def share_a_version(study: Study, name: str, given: NewLink) -> ShareLink:
    """Make a link that anyone can read the version's release by."""
    return releases.start_sharing(get_version(study, name), given, given.name)[0]


@share_api("GET versions/<str:name>/shares/<int:pk>/")
def get_share(study: Study, name: str, pk: int) -> ShareLink:
    """A read-only link."""
    return get_object_or_404(list_shares(study, name), pk=pk)


@share_api("DELETE versions/<str:name>/shares/<int:pk>/")
def revoke_share(study: Study, name: str, pk: int) -> None:
    """Revoke it."""
    releases.revoke(get_share(study, name, pk))


@export_api("GET exports/")
def list_exports(study: Study) -> QuerySet[Job]:
    """The study's exports, newest first. Only the newest of each kind keeps its file."""
    return export_jobs(study)


@export_api("POST exports/")
def make_an_export(study: Study, given: ExportRequest) -> Job:
    """Make an export."""
    return start_export(study, given)


@export_api("GET exports/<int:pk>/")
def get_export(study: Study, pk: int) -> Job:
    """How far an export has come."""
    return get_object_or_404(export_jobs(study), pk=pk)


@export_api("GET exports/<int:pk>/file/")
@study_page("exchange/exports/<int:pk>/file/", "export-file")
def get_export_file(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    """A finished export's file. A format of several files comes as a zip."""
    return export_file(get_export(study, pk)).response()


@bundle_api("POST")
def restore_a_bundle(user: User, given: BundleFile) -> Job:
    """Restore a study from a bundle. Follow the job at `bundles/ID/`."""
    return start_restoring(given.file, given.name, user)


@bundle_api("GET <int:pk>/")
def get_bundle_job(user: User, pk: int) -> Job:
    """How far your bundle has been restored. Once it is `done`, `result.study` is its name."""
    return get_object_or_404(restoring_jobs(user), pk=pk)
