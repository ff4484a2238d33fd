"""Keeping worker processes alive, and doing a command's job where there are none."""

import logging
import multiprocessing
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import Q

from goldstd.jobs import execution
from goldstd.jobs.queue import COMMAND
from goldstd.models import Job
from goldstd.site.processes import run_worker, use_one_core

logger = logging.getLogger(__name__)

DEFAULT_WORKERS = 2
"""So that dashboards go on refreshing while a system trains."""


@contextmanager
def workers(count: int, job_id: int | None = None) -> Iterator[None]:
    """Keep this many workers alive for the length of the block: Celery's, or one job's helpers."""
    if not job_id:
        from goldstd.jobs.broker import prepare_broker

        prepare_broker()
    processes = [_start(job_id) for _ in range(count)]
    stopping = threading.Event()
    overseer = threading.Thread(target=_oversee, args=(processes, stopping, job_id), daemon=True)
    overseer.start()
    try:
        yield
    finally:
        stopping.set()
        overseer.join()
        # Every job is safe to repeat, so there is no need to wait for one to end.
        for process in processes:
            process.kill()
        for process in processes:
            process.join()
            _retire(process.name, crashed=False)


def work_here(job: Job, progress: execution.Progress, helpers: int = 0, name: str = "") -> None:
    """Do a job and its steps in this process, as a worker would. Helpers share the steps."""
    name = execution.WORKER_NAME = name or _new_name(for_one_job=True)
    queued = Job.objects.filter(Q(pk=job.pk) | Q(parent=job), state=Job.State.QUEUED)
    use_one_core()
    execution.beat(name)
    progress(job.title, 0, 0)
    done = threading.Event()
    reporter = threading.Thread(target=_report, args=(job.pk, name, progress, done), daemon=True)
    reporter.start()
    with ExitStack() as stack:
        stack.callback(_retire, name, crashed=False)
        stack.callback(reporter.join)
        stack.callback(done.set)
        while not job.finished:
            waiting = list(queued.order_by("pk").values_list("pk", flat=True)[:2])
            if helpers > 0 and len(waiting) > 1:
                stack.enter_context(workers(helpers, job.pk))
                helpers = 0
            if waiting:
                execution.execute(waiting[0])
            else:  # Another process has it, or had it when it was killed.
                execution.retire_the_silent()
                time.sleep(0.05)
            job.refresh_from_db()


def _report(job_id: int, name: str, progress: execution.Progress, done: threading.Event) -> None:
    """The command's progress bar and heartbeat."""
    last_beat = time.monotonic()
    while not done.wait(0.2):
        try:
            if job := Job.objects.filter(pk=job_id).first():
                progress(job.stage or job.title, job.done, job.total)
            if time.monotonic() - last_beat > settings.GOLDSTD_WORKER_TIMEOUT / 8:
                execution.beat(name)
                last_beat = time.monotonic()
        except DatabaseError:  # The job meets the same error, and tells of it.
            connection.close()
    connection.close()


def _new_name(*, for_one_job: bool) -> str:
    return (COMMAND if for_one_job else "") + uuid.uuid4().hex[:24]


def _start(job_id: int | None) -> BaseProcess:
    name = _new_name(for_one_job=bool(job_id))
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=run_worker, args=(name, job_id), name=name)
    process.start()
    return process


def _oversee(processes: list[BaseProcess], stopping: threading.Event, job_id: int | None) -> None:
    while processes and not stopping.is_set():
        wait([process.sentinel for process in processes], timeout=0.2)
        for place, process in enumerate(processes):
            # The pause keeps a worker that cannot start from spinning.
            if not process.is_alive() and not stopping.wait(1):
                logger.warning("A worker died (exit code %s). Starting another.", process.exitcode)
                _retire(process.name, crashed=True)
                processes[place] = _start(job_id)
    connection.close()


def _retire(name: str, *, crashed: bool) -> None:
    try:
        execution.retire(name, crashed=crashed)
    except DatabaseError as error:
        # Its missing heartbeat will have the same effect, a little later.
        logger.warning("The database is out of reach: %s", error)
        connection.close()
