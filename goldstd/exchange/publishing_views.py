"""The pages of exports, and of restoring a bundle."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from goldstd.access import researcher, researchers_only, study_page
from goldstd.exchange.bundle.restoring import BundleFile, restoring_jobs, start_restoring
from goldstd.exchange.exports.formats import FORMATS
from goldstd.exchange.exports.request import ExportRequest
from goldstd.exchange.exports.stored import export_file, export_jobs, open_export, start_export
from goldstd.forms import ActionForm, read, refusals_on
from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job, Study

RECENT_EXPORTS = 40


class BundleForm(ActionForm):
    action = BundleFile


@study_page("exchange/", "exchange")
def exports(request: HttpRequest, study: Study) -> HttpResponse:
    recent = list(export_jobs(study).exclude(state=Job.State.FAILED)[:RECENT_EXPORTS])
    newest = {job.arguments["format"]: job for job in reversed(recent)}
    offered = {
        name: job for name, job in newest.items() if not job.finished or export_file(job).exists()
    }
    formats = [
        {"name": name, "format": kind, "newest": offered.get(name)}
        for name, kind in FORMATS.items()
    ]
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


@study_page("exchange/exports/<int:pk>/file/", "export-file")
def download_export(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    return export_response(study, pk)


def export_response(study: Study, pk: int) -> FileResponse:
    job = get_object_or_404(export_jobs(study), pk=pk)
    return FileResponse(
        open_export(job), as_attachment=True, filename=export_file(job).download_name
    )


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
