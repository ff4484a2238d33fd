"""One Celery worker, with the heartbeat that tells everyone else it is alive."""

import logging
import os
import threading
import time

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection
from kombu.transport import sqlalchemy as embedded

from goldstd.jobs import execution
from goldstd.jobs.broker import TASK, app
from goldstd.jobs.queue import nudge
from goldstd.models import Job

logger = logging.getLogger(__name__)


_idle_since: float | None = 0.0
"""Since when this worker has had no task, if it has none."""


@app.task(name=TASK)  # type: ignore[untyped-decorator]
def _do(job_id: int) -> None:
    global _idle_since
    _idle_since = None
    try:
        close_old_connections()
        execution.execute(job_id)
    finally:
        _idle_since = time.monotonic()


def _is_idle() -> bool:
    since = _idle_since
    return since is not None and time.monotonic() - since > 1


def work(name: str) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # Participants come first.
    execution.WORKER_NAME = name
    # As a transport option, this would be passed on to SQLAlchemy, which refuses it.
    embedded.Transport.polling_interval = 0.2
    execution.load_kinds()
    execution.beat(name)
    nudge(list(Job.objects.filter(state=Job.State.QUEUED).order_by("pk")))
    threading.Thread(target=_keep_up, args=(name,), daemon=True).start()
    app.WorkController(
        hostname=f"goldstd@{name}",
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _keep_up(name: str) -> None:
    while True:
        time.sleep(settings.GOLDSTD_WORKER_TIMEOUT / 8)
        try:
            execution.beat(name)
            execution.sweep(idle=_is_idle())
            if _is_idle():
                execution.release_dropped(name, _is_idle)
        except DatabaseError as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
