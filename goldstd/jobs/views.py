"""A job's page and buttons, and the tags that show its progress on other pages."""

from typing import Any

from django import template
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template import Context

from goldstd.jobs import queue, unsettled
from goldstd.jobs.columns import ColumnsForm, asks_for_columns, choose_columns, continuation
from goldstd.jobs.execution import page_of
from goldstd.jobs.queue import living_workers
from goldstd.jobs.unsettled import unsettled_jobs
from goldstd.models import Job, Study
from goldstd.web.access import study_page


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


register = template.Library()
register.filter(page_of)


@register.inclusion_tag("jobs/_progress.html", takes_context=True)
def job_progress(context: Context, job: Job) -> dict[str, Any]:
    """A job's progress or outcome. The page reloads by itself when the job finishes."""
    return {
        "job": job,
        "columns": asks_for_columns(job) and (context.get("columns_form") or ColumnsForm(job)),
        "continuation": continuation(job),
        "study": context["study"],
        "csrf_token": context.get("csrf_token"),
        "no_worker": not job.finished and not living_workers(job).exists(),
    }


@register.inclusion_tag("jobs/_unsettled.html", takes_context=True)
def unsettled_notices(context: Context) -> dict[str, Any]:
    """On every page of a study. A running job's own page already shows its progress."""
    study, shown = context["study"], context.get("job")
    jobs = [job for job in unsettled_jobs(study) if job.finished or job != shown]
    return {"jobs": jobs, "study": study, "csrf_token": context.get("csrf_token")}
