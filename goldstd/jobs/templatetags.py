from typing import Any

from django import template
from django.template import Context

from goldstd.jobs.columns import ColumnsForm, asks_for_columns, continuation
from goldstd.jobs.execution import page_of
from goldstd.jobs.unsettled import unsettled_jobs
from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job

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
