from collections.abc import Iterable
from dataclasses import fields
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from goldstd.access import study_view
from goldstd.addresses import address_warning
from goldstd.errors import Refusal
from goldstd.models import ShareLink, Study
from goldstd.release import links, tasks
from goldstd.release.contents import examples
from goldstd.release.details import LINE, Details
from goldstd.results.versions.leavers import counts_a_leaver

_ASKED_FIRST = ("title", "authors", "licence", "purpose")
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".csv": "text/csv; charset=utf-8",
    ".jpg": "image/jpeg",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".zip": "application/zip",
}


class ReleaseForm(forms.Form):
    name = forms.CharField(
        label="Whom the link is for",
        help_text="Only researchers see this.",
        max_length=links.LONGEST_NAME,
        required=False,
    )

    def __init__(self, columns: Iterable[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for each in fields(Details):
            about: dict[str, Any] = dict(each.metadata, required=False)
            if longest := about.pop("longest", None):
                widget = forms.TextInput() if longest == LINE else forms.Textarea({"rows": 3})
                self.fields[each.name] = forms.CharField(max_length=longest, widget=widget, **about)
            elif each.name == "fields":
                choices = [(name, name) for name in columns]
                self.fields[each.name] = forms.MultipleChoiceField(choices=choices, **about)
            else:
                self.fields[each.name] = forms.BooleanField(**about)

    def groups(self) -> dict[str, list[forms.BoundField]]:
        options = [each.name for each in fields(Details) if "longest" not in each.metadata]
        more = [name for name in self.fields if name not in (*_ASKED_FIRST, *options, "name")]
        names = {"first": _ASKED_FIRST, "more": more}
        return {group: [self[name] for name in names[group]] for group in names}


@study_view
def release(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    version = get_object_or_404(study.versions, name=name)
    values, columns = examples(version)
    form = ReleaseForm(columns, request.POST or None, initial=_last_typed(study))
    if form.is_valid():
        typed = dict(form.cleaned_data)
        link_name, details = typed.pop("name"), Details(**typed)
        try:
            # Enter presses neither button, and makes a link if one has been named.
            if (request.POST.get("make") or (link_name and "link")) == "link":
                job = tasks.start_sharing(version, details, link_name)[1]
            else:
                job = tasks.start_release(version, details)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect("released", study.name, job.pk)
    context = {"study": study, "version": version, "form": form}
    context |= {
        "values": values,
        "columns": [
            (n, shown, n in request.POST.getlist("fields")) for n, shown in columns.items()
        ],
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


@study_view
def released(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    job = get_object_or_404(tasks.release_jobs(study), pk=pk)
    version = tasks.version_of(job)
    context = {
        "study": study,
        "version": version,
        "job": job,
        "file_name": tasks.download_name(version, job) if tasks.has_zip(version, job) else "",
        "has_leaver": counts_a_leaver(version),
        **_links(version.share_links.filter(pk=job.arguments["link"] or 0)),
    }
    return render(request, "release/released.html", context)


@study_view
def download(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    return zip_response(study, pk)


@require_POST
@study_view
def revoke(request: HttpRequest, study: Study, name: str, pk: int) -> HttpResponse:
    version = get_object_or_404(study.versions, name=name)
    if link := version.share_links.filter(pk=pk).first():
        links.revoke(link)
    messages.success(request, "The link is revoked. Its address now leads nowhere.")
    return redirect("release", study.name, name)


def zip_response(study: Study, pk: int) -> FileResponse:
    job = get_object_or_404(tasks.release_jobs(study), pk=pk)
    version = tasks.version_of(job)
    file = tasks.open_zip(version, job)
    return FileResponse(file, as_attachment=True, filename=tasks.download_name(version, job))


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
