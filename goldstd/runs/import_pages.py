"""The page and the routes that import answers and runs, and undo an import of answers."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from rest_framework import serializers

from goldstd.collect.imports import answers
from goldstd.collect.imports.undoing import answer_imports, redo_job, start_undoing, undo_job
from goldstd.core.options import option
from goldstd.jobs.columns import asks_for_columns
from goldstd.models import AnswerImport, Job, Study
from goldstd.runs.importing import RunImport, run_job, start_run_import
from goldstd.web.access import study_page
from goldstd.web.forms import ActionForm
from goldstd.web.routes import Routes

RECENT_IMPORTS = 5


class AnswersForm(ActionForm):
    action, without, prefix = answers.AnswersImport, ("columns",), "answers"


class RunForm(ActionForm):
    action, without, prefix = RunImport, ("columns",), "run"


@study_page("exchange/import/", "exchange-import")
@study_page("exchange/import/<int:pk>/", "exchange-imported")
def imports(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    """The forms, under the progress or outcome of import `pk`."""
    kinds = [kind.name for kind in (answers.answers_job, run_job, undo_job, redo_job)]
    jobs = study.jobs.filter(kind__in=kinds).order_by("-pk")
    context: dict[str, Any] = {"study": study, "answers": AnswersForm(), "run": RunForm()}
    if pk is not None:
        context["job"] = job = get_object_or_404(jobs, pk=pk)
        context["asks"] = asks_for_columns(job)
    if request.POST.get("import") == "answers":
        context["answers"] = form = AnswersForm(request.POST, request.FILES)
        if form.is_valid():
            job = send_answers(study, form.given)
            return redirect("exchange-imported", study.name, job.pk)
    elif request.method == "POST":
        context["run"] = run = RunForm(request.POST, request.FILES)
        if run.is_valid():
            return redirect("exchange-imported", study.name, start_run_import(study, run.given).pk)
    context["earlier"] = jobs.filter(routine=False, arguments__has_key="name")[:RECENT_IMPORTS]
    context |= {"fitting_people": answers.fitting_people(study), "sources": answer_imports(study)}
    return render(request, "exchange/imports.html", context)


@study_page("exchange/answers/<int:pk>/undo/", "import-undo", post=True)
@study_page("exchange/answers/<int:pk>/redo/", "import-redo", post=True, redo=True)
def undo(request: HttpRequest, study: Study, pk: int, redo: bool = False) -> HttpResponse:
    job = redo_import(study, pk) if redo else undo_import(study, pk)
    return redirect("exchange-imported", study.name, job.pk)


class AnswerImportSerializer(serializers.ModelSerializer[AnswerImport]):
    added = serializers.IntegerField(help_text="How many answers it added.")
    undone = serializers.IntegerField(help_text="How many of those an undoing has excluded.")

    class Meta:
        model = AnswerImport
        fields = ["id", "name", "created", "added", "undone"]


api = Routes("imports", gives=AnswerImportSerializer)


@api("GET imports/answers/")
def list_answer_imports(study: Study) -> QuerySet[AnswerImport]:
    """The imports that added answers, newest first."""
    return answer_imports(study)


@api("POST imports/answers/")
def send_answers(study: Study, given: answers.AnswersImport) -> Job:
    """Import answers: a table, Label Studio's JSON export, or COCO captions."""
    return answers.start_answers_import(study, given)


@api("POST imports/answers/<int:pk>/undo/")
def undo_import(study: Study, pk: int) -> Job:
    """Exclude the answers that an import added. Nothing is deleted."""
    return start_undoing(get_object_or_404(study.answer_imports, pk=pk))


@api("POST imports/answers/<int:pk>/redo/")
def redo_import(study: Study, pk: int) -> Job:
    """Count the answers of an undone import again."""
    return start_undoing(get_object_or_404(study.answer_imports, pk=pk), redo=True)


@api("POST imports/run/")
def send_run(study: Study, given: RunImport, *, clean: bool = option(False, "Not used.")) -> Job:
    """Import another system's run: a table of `item,rank,keyword`, or a TREC run."""
    return start_run_import(study, given)
