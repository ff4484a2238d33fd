from dataclasses import dataclass

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from goldstd.access import researcher, researchers_only, study_view
from goldstd.errors import Refusal
from goldstd.exchange import publishing_jobs as jobs
from goldstd.exchange.exports import stored
from goldstd.exchange.exports.formats import FORMATS, NAMES, Format
from goldstd.exchange.exports.request import ExportRequest
from goldstd.exchange.publishing_forms import BundleForm, ExportForm
from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job, Study

RECENT_EXPORTS = 40


@dataclass(frozen=True)
class _Listed:
    name: str
    format: Format
    newest: Job | None


@study_view
def exports(request: HttpRequest, study: Study) -> HttpResponse:
    newest: dict[str, Job] = {}
    for job in jobs.export_jobs(study).exclude(state=Job.State.FAILED)[:RECENT_EXPORTS]:
        newest.setdefault(job.arguments["format"], job)
    offered = {
        name: job for name, job in newest.items() if not job.finished or stored.is_stored(job)
    }
    formats = [_Listed(name, FORMATS[name], offered.get(name)) for name in NAMES]
    context = {"study": study, "formats": formats, "has_items": study.items.exists()}
    return render(request, "exchange/exports.html", context)


@require_POST
@study_view
def start_export(request: HttpRequest, study: Study) -> HttpResponse:
    form = ExportForm({"caption": "seen", **request.POST.dict()})
    if not form.is_valid():
        raise Refusal("Choose one of the formats on this page.")
    job = jobs.start_export(study, ExportRequest(**form.cleaned_data))
    return redirect("export", study.name, job.pk)


@study_view
def export(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    job = get_object_or_404(jobs.export_jobs(study), pk=pk)
    context = {
        "study": study,
        "job": job,
        "format": FORMATS[job.arguments["format"]],
        "file_name": stored.download_name(job),
        "is_stored": stored.is_stored(job),
    }
    return render(request, "exchange/export.html", context)


@study_view
def download(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    return file_response(get_object_or_404(jobs.export_jobs(study), pk=pk))


def file_response(job: Job) -> FileResponse:
    file = stored.open_export(job)
    return FileResponse(file, as_attachment=True, filename=stored.download_name(job))


@researchers_only
def import_bundle(request: HttpRequest) -> HttpResponse:
    form = BundleForm(request.POST, request.FILES) if request.method == "POST" else BundleForm()
    if form.is_valid():
        try:
            job = jobs.start_restoring(owner=researcher(request), **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect("restoring", job.pk)
    return render(request, "exchange/import_bundle.html", {"form": form})


@researchers_only
@never_cache
def restoring(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(jobs.restoring_jobs(researcher(request)), pk=pk)
    context = {"job": job, "no_worker": not living_workers().exists()}
    return render(request, "exchange/restoring.html", context)
