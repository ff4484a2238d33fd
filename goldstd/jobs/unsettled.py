"""Half-done work never passes for whole (rule 14).

A kind of job that commits its changes in batches is declared with `changes_study`. From when one is
queued until it is done, its row is `unsettled`, even if it is stopped or its worker is killed.
"""

from django.db.models import QuerySet

from goldstd.core.errors import Conflict, Refusal
from goldstd.models import Job, Study


class Unsettled(Conflict):
    def __init__(self, message: str, job: Job) -> None:
        super().__init__(message)
        self.job = job


def unsettled_jobs(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(unsettled=True).defer("arguments").order_by("pk")


def unsettled_warnings(study: Study) -> list[str]:
    """For what may be shown meanwhile, such as the dashboard."""
    return [_warning(job) for job in unsettled_jobs(study)]


def check_settled(study: Study, besides: Job | None = None) -> None:
    """For what would rest on half of a change: runs, tasks, exports and frozen versions.

    Call it when the work is asked for, and again as it begins, `besides` its own job.
    """
    if job := unsettled_jobs(study).exclude(pk=besides.pk if besides else 0).first():
        advice = "Try again when it has finished."
        if job.finished:
            advice = "Finish it first, or choose to keep what it did."
        raise Unsettled(f"{_warning(job)} {advice}", job)


def keep(job: Job) -> None:
    """The researcher accepts the part that a stopped job did."""
    if not Job.objects.filter(pk=job.pk, finished__isnull=False).update(unsettled=False):
        raise Refusal("This job is under way. Stop it first, or let it finish.")


def _warning(job: Job) -> str:
    if job.finished:
        return f"“{job.title}” was stopped part-way, so the study may hold only some of it."
    return f"“{job.title}” is still under way."
