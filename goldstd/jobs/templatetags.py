from typing import Any

from django import template
from django.template import Context

from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job

register = template.Library()


@register.inclusion_tag("jobs/_progress.html", takes_context=True)
def job_progress(context: Context, job: Job) -> dict[str, Any]:
    """A job's progress or outcome. The page reloads by itself when the job finishes."""
    return {
        "job": job,
        "study": context["study"],
        "csrf_token": context.get("csrf_token"),
        "no_worker": not job.finished and not living_workers().exists(),
    }
