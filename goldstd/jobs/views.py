from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from goldstd.access import study_page
from goldstd.jobs import queue, unsettled
from goldstd.jobs.columns import ColumnsForm, asks_for_columns, choose_columns, continuation
from goldstd.jobs.execution import page_of
from goldstd.models import Job, Study


def _job(study: Study, pk: int) -> Job:
    return get_object_or_404(study.jobs, pk=pk, parent=None)


@study_page("jobs/<int:pk>/", "job")
def job(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return render(request, "jobs/job.html", {"study": study, "job": _job(study, pk)})


@study_page("jobs/<int:pk>/retry/", "job-retry", post=True)
def retry(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    failed = _job(study, pk)
    queue.retry(failed)
    return redirect(page_of(failed))


@study_page("jobs/<int:pk>/stop/", "job-stop", post=True)
def stop(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    unfinished = _job(study, pk)
    queue.stop(unfinished)
    return redirect(unfinished)


@study_page("jobs/<int:pk>/keep/", "job-keep", post=True)
def keep(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    stopped = _job(study, pk)
    unsettled.keep(stopped)
    messages.success(request, f"The study goes on with what “{stopped.title}” did.")
    return redirect(study)


@study_page("jobs/<int:pk>/columns/", "job-columns", post=True)
def columns(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    waiting = _job(study, pk)
    if not asks_for_columns(waiting):  # A second click, or a form that was opened earlier.
        messages.info(request, "This import was no longer waiting for its columns.")
        return redirect(page_of(continuation(waiting) or waiting))
    form = ColumnsForm(waiting, request.POST)
    if form.is_valid():
        return redirect(page_of(choose_columns(waiting, form.columns())))
    context = {"study": study, "job": waiting, "columns_form": form}
    return render(request, "jobs/job.html", context)
