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

from goldstd.jobs import execution, upkeep
from goldstd.models import Job
from goldstd.site.celery import app
from goldstd.site.processes import run_worker, use_one_core

logger = logging.getLogger(__name__)

DEFAULT_WORKERS = 2
"""So that dashboards go on refreshing while a system trains."""


@contextmanager
def workers(count: int) -> Iterator[None]:
    """Keep this many workers alive for the length of the block."""
    processes = [_start() for _ in range(count)]
    stopping = threading.Event()
    overseer = threading.Thread(target=_oversee, args=(processes, stopping), daemon=True)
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


def work_here(job: Job, progress: execution.Progress, helpers: int = 0) -> None:
    """Do a job and its steps in this process, as a worker would. Helpers share the steps."""
    name = execution.WORKER_NAME = upkeep.COMMAND + uuid.uuid4().hex[:16]
    queued = Job.objects.filter(Q(pk=job.pk) | Q(parent=job), state=Job.State.QUEUED)
    use_one_core()
    app.loader.import_default_modules()
    upkeep.beat(name)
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
                stack.enter_context(workers(helpers))
                helpers = 0
            if waiting:
                execution.execute(waiting[0])
            else:  # Another process has it, or had it when it was killed.
                upkeep.retire_the_silent()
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
                upkeep.beat(name)
                last_beat = time.monotonic()
        except DatabaseError:  # The job meets the same error, and tells of it.
            connection.close()
    connection.close()


def _start() -> BaseProcess:
    name = uuid.uuid4().hex
    process = multiprocessing.get_context("spawn").Process(
        target=run_worker, args=(name,), name=name
    )
    process.start()
    return process


def _oversee(processes: list[BaseProcess], stopping: threading.Event) -> None:
    while processes and not stopping.is_set():
        wait([process.sentinel for process in processes], timeout=0.2)
        for place, process in enumerate(processes):
            # The pause keeps a worker that cannot start from spinning.
            if not process.is_alive() and not stopping.wait(1):
                logger.warning("A worker died (exit code %s). Starting another.", process.exitcode)
                _retire(process.name, crashed=True)
                processes[place] = _start()
    connection.close()


def _retire(name: str, *, crashed: bool) -> None:
    try:
        upkeep.retire(name, crashed=crashed)
    except DatabaseError as error:
        # Its missing heartbeat will have the same effect, a little later.
        logger.warning("The database is out of reach: %s", error)
        connection.close()
