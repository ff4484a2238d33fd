from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from goldstd.access import study_view
from goldstd.exchange import jobs
from goldstd.exchange.forms import AnswersForm, RunForm
from goldstd.exchange.imports.answers import fitting_people
from goldstd.jobs.columns import asks_for_columns
from goldstd.models import Study

RECENT_IMPORTS = 5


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
