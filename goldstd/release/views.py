from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from goldstd.access import study_page
from goldstd.addresses import address_warning
from goldstd.forms import ActionForm, refusals_on
from goldstd.models import ShareLink, Study
from goldstd.options import filled, options_of
from goldstd.release import links, tasks
from goldstd.release.contents import examples
from goldstd.release.details import Details, NewLink
from goldstd.results.versions.stored import counts_a_leaver

_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".csv": "text/csv; charset=utf-8",
    ".jpg": "image/jpeg",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".zip": "application/zip",
}


class ReleaseForm(ActionForm):
    action = NewLink

    def groups(self) -> dict[str, list[forms.BoundField]]:
        texts = [self[each.name] for each in options_of(Details) if each.longest]
        return {"first": texts[:4], "more": texts[4:]}


@study_page("golds/versions/<str:name>/release/", "release")
def release(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    version = get_object_or_404(study.versions, name=name)
    form = ReleaseForm(request.POST or None, initial=_last_typed(study))
    if form.is_valid():
        details, whom = filled(Details, form.cleaned_data), form.given.name
        with refusals_on(form):
            # Enter presses neither button, and makes a link if one has been named.
            if (request.POST.get("make") or (whom and "link")) == "link":
                job = tasks.start_sharing(version, details, whom)[1]
            else:
                job = tasks.start_release(version, details)
            return redirect("released", study.name, job.pk)
    (values, columns), chosen = examples(version), request.POST.getlist("fields")
    context = {
        "study": study,
        "version": version,
        "form": form,
        "values": values,
        "columns": [(column, shown, column in chosen) for column, shown in columns.items()],
        "has_leaver": counts_a_leaver(version),
        "open_tasks": links.open_task_warnings(version),
        **_links(version.share_links.all()),
    }
    return render(request, "release/form.html", context)


def _last_typed(study: Study) -> dict[str, Any]:
    """The last form, less what it opted to add. A blind one has no authors to remember."""
    jobs = tasks.release_jobs(study).exclude(arguments__has_key="is_renewal")
    last, named = jobs.first(), jobs.filter(arguments__details__anonymous=False).first()
    typed: dict[str, Any] = dict(last.arguments["details"]) if last else {}
    if named:
        typed |= {n: named.arguments["details"][n] for n in ("authors", "contact", "address")}
    return {n: value for n, value in typed.items() if n != "fields" and not n.startswith("keep_")}


def _links(shared: QuerySet[ShareLink]) -> dict[str, Any]:
    made = list(shared.order_by("pk"))
    return {
        "links": made,
        "unready": [link for link in made if not links.is_ready(link)],
        "address_warning": made and address_warning(),
    }


@study_page("golds/releases/<int:pk>/", "released")
def released(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    job = get_object_or_404(tasks.release_jobs(study), pk=pk)
    version, file = tasks.version_of(job), tasks.zip_file(job)
    has_leaver = counts_a_leaver(version)
    context = {
        "study": study,
        "version": version,
        "job": job,
        "file_name": file.download_name if file.exists() and not has_leaver else "",
        "has_leaver": has_leaver,
        **_links(version.share_links.filter(pk=job.arguments["link"] or 0)),
    }
    return render(request, "release/released.html", context)


@study_page("golds/releases/<int:pk>/file/", "release-file")
def release_file(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    return zip_response(study, pk)


@study_page("golds/versions/<str:name>/shares/<int:pk>/revoke/", "share-revoke", post=True)
def revoke_link(request: HttpRequest, study: Study, name: str, pk: int) -> HttpResponse:
    version = get_object_or_404(study.versions, name=name)
    if link := version.share_links.filter(pk=pk).first():
        links.revoke(link)
    messages.success(request, "The link is revoked. Its address now leads nowhere.")
    return redirect("release", study.name, name)


def zip_response(study: Study, pk: int) -> FileResponse:
    job = get_object_or_404(tasks.release_jobs(study), pk=pk)
    name = tasks.zip_file(job).download_name
    return FileResponse(tasks.open_zip(job), as_attachment=True, filename=name)


@require_safe
@never_cache
def shared(request: HttpRequest, code: str, page: str = "index.html") -> HttpResponseBase:
    found = ShareLink.objects.filter(version__study__in=Study.objects.in_use())
    link = get_object_or_404(found.select_related("version__study"), code=code)
    if counts_a_leaver(link.version):
        return render(request, "release/not_ready.html", {"has_stopped": True}, status=410)
    if not links.is_ready(link):
        tasks.renew(link)
        return render(request, "release/not_ready.html", status=503)
    if not (file := links.open_shared(link, page)):
        raise Http404
    kind = _CONTENT_TYPES.get(PurePosixPath(page).suffix, "text/plain; charset=utf-8")
    headers = {"X-Robots-Tag": "noindex, nofollow", "Referrer-Policy": "no-referrer"}
    return FileResponse(file, content_type=kind, headers=headers)
