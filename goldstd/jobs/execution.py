"""A job's life on a worker, and queueing it again after a dead worker or a lost message."""

import errno
import logging
import time
from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from typing import Any

from django.db import OperationalError, transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone

from annotator import Progress as Progress
from goldstd.core.errors import Question, Refusal
from goldstd.files.scratch import clear_abandoned, delete_folder
from goldstd.jobs.queue import Kind, Steps, Work, beating, nudge, patience
from goldstd.models import Job, Study, Worker

logger = logging.getLogger(__name__)

MOST_CRASHES = 3
TASK_MODULES = [
    "goldstd.collect.imports.answers",
    "goldstd.collect.imports.undoing",
    "goldstd.items.corrections",
    "goldstd.items.importing",
    "goldstd.golds.tasks",
    "goldstd.runs.importing",
    "goldstd.runs.tasks",
    "goldstd.recruit.tasks",
    "goldstd.results.tasks",
    "goldstd.publish.tasks",
    "goldstd.studies.tasks",
]
KINDS: dict[str, Kind] = {}
WORKER_NAME = "inline"
"""A worker, or a command that does its own job, sets its name here."""


class Superseded(BaseException):
    """The job was stopped, or given to another worker. No handler of errors should catch this."""


def job_kind(name: str, title: str, **traits: Any) -> Callable[[Work], Kind]:
    """Declare `work(job, **arguments)` as a kind of job, with the other fields of `Kind`.

    The work must be safe to repeat. It returns the job's result, in which "summary" (a sentence)
    and "warnings" (sentences) are shown to the researcher. A `Refusal` becomes the job's error.
    """

    def declare(work: Work) -> Kind:
        KINDS[name] = Kind(name, title, work, **traits)
        return KINDS[name]

    return declare


def load_kinds() -> None:
    for module in TASK_MODULES:
        import_module(module)


def page_of(job: Job) -> str:
    page = KINDS[job.kind].page if job.kind in KINDS else "job"
    return reverse(page, args=[job.study.name, job.pk])


def progress_of(job: Job) -> Progress:
    """Call it freely."""
    last_report = 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last_report
        if time.monotonic() - last_report < 0.5:
            return
        last_report = time.monotonic()
        if not _while_ours(job).update(stage=stage[:200], done=done, total=total):
            raise Superseded
        if job.parent_id:
            Job.objects.filter(pk=job.parent_id).update(stage=stage[:200])

    return report


def execute(job_id: int) -> None:
    # A doubled message may have reached another worker first.
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    claim = {"state": Job.State.RUNNING, "worker": WORKER_NAME}
    first_try = bool(queued.filter(worker="").update(**claim))
    if not first_try and not queued.update(**claim):
        return
    job = Job.objects.select_related("study").get(pk=job_id)
    try:
        if job.kind not in KINDS:  # A command imports only the kinds that it queues.
            load_kinds()
        if job.kind not in KINDS:
            raise Refusal("goldstd no longer has this kind of job.")
        outcome = KINDS[job.kind].work(job, **job.arguments)
    except Superseded:
        return
    except Refusal as refusal:
        details = refusal.details if isinstance(refusal, Question) else None
        finish(job, result=details, error=str(refusal), changed_nothing=first_try)
    except Exception as error:
        # Another program may hold the database for a while, which is no fault of the job's.
        if isinstance(error, OperationalError) and job.crashes + 1 < MOST_CRASHES:
            if _while_ours(job).update(state=Job.State.QUEUED, crashes=F("crashes") + 1):
                nudge([job])
            return
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            finish(job, error="The disk is full. Make room on it, and try again.")
        elif isinstance(error, OperationalError):
            finish(job, error=f"The database cannot be used: {error}")
        elif _while_ours(job).exists():  # Otherwise its study was deleted under it.
            logger.exception("Job %s (%s) failed", job.pk, job.kind)
            finish(job, error=describe(error))
    else:
        if isinstance(outcome, Steps):
            _wait_for(job, outcome)
        else:
            finish(job, result=outcome)
    finally:
        # The study may have been erased meanwhile, before this job wrote its last file.
        if not Study.objects.filter(pk=job.study_id).exists():
            delete_folder(job.study.folder)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


@transaction.atomic
def finish(
    job: Job,
    *,
    result: dict[str, Any] | None = None,
    error: str = "",
    changed_nothing: bool = False,
) -> None:
    now = timezone.now()
    # The parent is locked first, as `stop` does, so that the two cannot deadlock.
    parent = Job.objects.filter(pk=job.parent_id or 0, state=Job.State.WAITING)
    waiting = list(parent.select_for_update())
    ours = _while_ours(job).update(
        state=Job.State.FAILED if error else Job.State.DONE,
        result=result or {},
        error=error,
        finished=now,
        unsettled=job.unsettled and bool(error) and not changed_nothing,
        worker="" if changed_nothing else job.worker,  # Its next try then counts as its first.
    )
    if not ours or not waiting:
        return
    if error:
        parent.update(state=Job.State.FAILED, error=error, finished=now)
    else:
        parent.update(done=F("done") + job.size)
        if not parent.filter(done=F("total")).update(state=Job.State.QUEUED, nudged=now):
            return
        nudge(waiting)
    waiting[0].steps.all().delete()


@transaction.atomic
def _wait_for(job: Job, outcome: Steps) -> None:
    steps = [
        Job(study=job.study, parent=job, kind=kind.name, title=kind.title, arguments=arguments)
        for kind, arguments in outcome.steps
    ]
    if not steps:
        raise ValueError("A job cannot wait for no steps.")
    for step, size in zip(steps, outcome.sizes, strict=False):
        step.size = size
    ours, total = _while_ours(job), sum(step.size for step in steps)
    if ours.update(state=Job.State.WAITING, stage=outcome.stage, done=0, total=total):
        nudge(Job.objects.bulk_create(steps))


def _while_ours(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, worker=job.worker)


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
    due = now - patience() / 2
    failed = Job.objects.filter(state=Job.State.FAILED, kind__in=kinds, finished__lt=due)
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
