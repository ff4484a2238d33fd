"""Noticing dead workers and lost messages, and queueing their jobs again."""

from collections.abc import Callable
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from goldstd.files.scratch import clear_abandoned
from goldstd.jobs.execution import KINDS, MOST_CRASHES, finish
from goldstd.jobs.queue import beating, nudge, patience
from goldstd.models import Job, Worker

KEEP_ROUTINE_JOBS = timedelta(hours=1)


def beat(worker: str) -> None:
    Worker.objects.update_or_create(name=worker, defaults={"seen": timezone.now()})


def retire(worker: str, *, crashed: bool) -> None:
    """Queue again whatever a worker that is gone was running."""
    clear_abandoned()
    Worker.objects.filter(name=worker).delete()
    running = Job.objects.filter(state=Job.State.RUNNING, worker=worker)
    for job in list(running):
        if crashed and job.crashes + 1 >= MOST_CRASHES:
            reason = f"Its worker died {MOST_CRASHES} times, perhaps for want of memory."
            finish(job, error=reason)
        elif running.filter(pk=job.pk).update(
            state=Job.State.QUEUED, crashes=F("crashes") + int(crashed), nudged=timezone.now()
        ):
            nudge([job])


def retire_the_silent() -> None:
    running = Job.objects.filter(state=Job.State.RUNNING)
    orphaned = running.exclude(worker__in=beating().values("name"))
    for worker in set(orphaned.values_list("worker", flat=True)):
        retire(worker, crashed=True)


def sweep(*, idle: bool) -> None:
    """Each worker does this between heartbeats. It is `idle` if it has had no task for a while."""
    now = timezone.now()
    retire_the_silent()

    # The error stays, so that a job which keeps failing can be seen to.
    kinds = [kind.name for kind in KINDS.values() if kind.until_done]
    failed = Job.objects.filter(
        state=Job.State.FAILED, kind__in=kinds, finished__lt=now - patience() / 2
    )
    if again := list(failed):
        failed.update(state=Job.State.QUEUED, finished=None, crashes=0, nudged=now)
        nudge(again)

    # While a worker is idle, a job that stays queued must have lost its message.
    queued = Job.objects.filter(state=Job.State.QUEUED, nudged__lt=now - patience() / 4)
    if idle and (lost := list(queued.order_by("pk"))):
        queued.update(nudged=now)
        nudge(lost)

    forgettable = Job.objects.filter(routine=True, finished__lt=now - KEEP_ROUTINE_JOBS)
    for rows in (forgettable, Worker.objects.filter(seen__lt=now - patience())):
        if rows.exists():
            rows.delete()


def release_dropped(worker: str, is_idle: Callable[[], bool]) -> None:
    """Queue again a job that this worker left as running because it could not record the end."""
    running = Job.objects.filter(state=Job.State.RUNNING, worker=worker)
    dropped = list(running.values_list("pk", flat=True))
    # Asked after the query, so that a job which it has only just begun is left alone.
    if dropped and is_idle():
        running.filter(pk__in=dropped).update(state=Job.State.QUEUED)
