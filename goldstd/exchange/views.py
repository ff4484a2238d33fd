from dataclasses import dataclass
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from goldstd.access import researcher, researchers_only, study_view
from goldstd.errors import Refusal
from goldstd.exchange import jobs
from goldstd.exchange.exports import stored
from goldstd.exchange.exports.formats import FORMATS, NAMES, Format
from goldstd.exchange.exports.request import ExportRequest
from goldstd.exchange.forms import AnswersForm, BundleForm, ExportForm, RunForm
from goldstd.exchange.imports.answers import fitting_people
from goldstd.jobs.columns import asks_for_columns
from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job, Study

RECENT_EXPORTS, RECENT_IMPORTS = 40, 5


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


@study_view
def imports(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    """The forms, under the progress or outcome of import `pk`."""
    context: dict[str, Any] = {"answers": AnswersForm(), "run": RunForm()}
    if pk is not None:
        context["job"] = job = get_object_or_404(jobs.import_jobs(study), pk=pk)
        context["asks"] = asks_for_columns(job)
    if request.POST.get("import") == "answers":
        context["answers"] = answers = AnswersForm(request.POST, request.FILES)
        if answers.is_valid():
            job = jobs.start_answers_import(study, **answers.cleaned_data)
            return redirect("exchange-imported", study.name, job.pk)
    elif request.method == "POST":
        context["run"] = run = RunForm(request.POST, request.FILES)
        if run.is_valid():
            job = jobs.start_run_import(study, **run.cleaned_data)
            return redirect("exchange-imported", study.name, job.pk)
    earlier = jobs.import_jobs(study).filter(routine=False, arguments__has_key="name")
    context |= {"study": study, "earlier": earlier[:RECENT_IMPORTS]}
    context["fitting_people"] = fitting_people(study)
    context["sources"] = jobs.answer_imports(study)
    return render(request, "exchange/imports.html", context)


@require_POST
@study_view
def undo(request: HttpRequest, study: Study, pk: int, redo: bool = False) -> HttpResponse:
    job = jobs.start_undoing(get_object_or_404(study.answer_imports, pk=pk), redo=redo)
    return redirect("exchange-imported", study.name, job.pk)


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
