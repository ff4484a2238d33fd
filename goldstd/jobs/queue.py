"""Declaring kinds of job, and queueing them."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from goldstd.core.errors import Refusal
from goldstd.models import Job, Study, Worker

logger = logging.getLogger(__name__)

COMMAND = "command-"
"""Begins the name of a command that does its own job, and takes no other."""


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    work: "Work"
    routine: bool = False
    changes_study: bool = False
    """In batches (rule 14). Such work may refuse only before its first write."""
    until_done: bool = False
    """Whether it is queued again after any failure."""
    page: str = "job"
    """The route that shows such a job with its report or file."""


@dataclass(frozen=True)
class Steps:
    """Returned by a job to have these done, on any workers, and then to be run again itself."""

    stage: str
    steps: Sequence[tuple[Kind, dict[str, Any]]]
    sizes: Sequence[int] = ()
    """For progress, how many things each step does. By default, steps are counted."""


Work = Callable[..., dict[str, Any] | Steps | None]


def key_of(kind: Kind, arguments: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(arguments, sort_keys=True).encode())
    return f"{kind.name} {digest.hexdigest()[:32]}"


def enqueue(kind: Kind, study: Study, *, key: str = "", **arguments: Any) -> Job:
    """Queue a job once the transaction commits. With a key, an unfinished twin serves instead.

    A job that changes the study is known by its arguments, so asking for it twice starts one job,
    and asking again for one that was stopped part-way finishes that one.
    """
    if kind.changes_study:
        key = key or key_of(kind, arguments)
    while True:
        if key and (twin := study.jobs.filter(key=key, finished=None).first()):
            return twin
        try:
            with transaction.atomic():
                unsettled = study.jobs.filter(key=key, unsettled=True)
                if kind.changes_study and (stopped := unsettled.first()):
                    _queue_again(stopped, arguments=arguments)
                    return study.jobs.get(pk=stopped.pk)
                job = study.jobs.create(
                    kind=kind.name,
                    title=kind.title,
                    routine=kind.routine,
                    changes_study=kind.changes_study,
                    unsettled=kind.changes_study,
                    key=key,
                    arguments=arguments,
                )
        except IntegrityError:
            if not key:
                raise
            continue  # Another request queued the twin first.
        nudge([job])
        return job


def retry(job: Job) -> None:
    """Queue a failed job again. It keeps what it had finished."""
    try:
        with transaction.atomic():
            if not _queue_again(job, unsettled=job.changes_study):
                raise Refusal("Only a job that has failed can be tried again.")
    except IntegrityError:
        raise Refusal("The same work is already under way.") from None


def _queue_again(job: Job, **changes: Any) -> bool:
    failed = Job.objects.filter(pk=job.pk, state=Job.State.FAILED)
    if not failed.update(state=Job.State.QUEUED, error="", crashes=0, finished=None, **changes):
        return False
    job.steps.all().delete()
    nudge([job])
    return True


def stop(job: Job) -> None:
    """Give up an unfinished job. Its worker notices when it next reports progress."""
    with transaction.atomic():
        unfinished = Job.objects.filter(pk=job.pk, finished=None)
        unfinished.filter(worker="").update(unsettled=False)  # No worker ever began it.
        if not unfinished.update(state=Job.State.FAILED, error="Stopped.", finished=timezone.now()):
            raise Refusal("This job has already finished.")
        job.steps.all().delete()


def patience() -> timedelta:
    return timedelta(seconds=settings.GOLDSTD_WORKER_TIMEOUT)


def beating() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gte=timezone.now() - patience())


def living_workers(job: Job | None = None) -> QuerySet[Worker]:
    """Those that take any job, and the command that is doing this one, if one is."""
    its_command = Q(name=job.worker if job else "")
    return beating().filter(~Q(name__startswith=COMMAND) | its_command)


def nudge(jobs: Sequence[Job]) -> None:
    """Tell the workers, on commit. A message that is lost or doubled does no harm."""

    def send() -> None:
        try:
            if living_workers().exists():  # One that starts later looks for itself.
                from goldstd.jobs import broker

                for job in jobs:
                    broker.send(job.pk, is_step=bool(job.parent_id))
        except Exception as error:  # Each broker has errors of its own.
            logger.warning("The broker is out of reach, so jobs will start late: %s", error)

    transaction.on_commit(send)
