"""Celery tasks."""

from typing import Any

from goldstd.collect.ballots import open_intuition
from goldstd.collect.progress import task_progress
from goldstd.jobs.execution import job_kind
from goldstd.models import Job, Task


@job_kind("recruit.open_intuition", "Opening the intuition task")
def open_intuition_task(job: Job) -> dict[str, Any]:
    open_intuition(job.study)
    images = task_progress(job.study, Task.INTUITION).offered
    return {"summary": f"The intuition task is open, with {images:,} image{'s' * (images != 1)}."}


@job_kind("recruit.review", "Reviewing the participants", routine=True)
def review_conduct(job: Job) -> None:
    from goldstd.recruit.conduct import review  # The web process has no use for numpy.

    review(job.study)
