"""One Celery worker, with the heartbeat that tells everyone else it is alive."""

import logging
import os
import threading
import time
from typing import Any

from celery.signals import task_postrun, task_prerun
from django.conf import settings
from django.db import DatabaseError, connection
from kombu.transport import sqlalchemy as embedded

from goldstd.jobs import execution, upkeep
from goldstd.site.celery import app

logger = logging.getLogger(__name__)


class _Activity:
    """Since when this worker has had no task, if it has none."""

    idle_since: float | None = 0.0

    def started(self, **_: Any) -> None:
        self.idle_since = None

    def ended(self, **_: Any) -> None:
        self.idle_since = time.monotonic()

    def is_idle(self) -> bool:
        return self.idle_since is not None and time.monotonic() - self.idle_since > 1


def work(name: str) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # Participants come first.
    execution.WORKER_NAME = name
    # As a transport option, this would be passed on to SQLAlchemy, which refuses it.
    embedded.Transport.polling_interval = 0.2
    activity = _Activity()
    task_prerun.connect(activity.started)
    task_postrun.connect(activity.ended)
    app.loader.import_default_modules()
    upkeep.beat(name)
    threading.Thread(target=_keep_up, args=(name, activity), daemon=True).start()
    app.WorkController(
        hostname=f"goldstd@{name}",
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _keep_up(name: str, activity: _Activity) -> None:
    while True:
        time.sleep(settings.GOLDSTD_WORKER_TIMEOUT / 8)
        try:
            upkeep.beat(name)
            upkeep.sweep(idle=activity.is_idle())
            if activity.is_idle():
                upkeep.release_dropped(name, activity.is_idle)
        except DatabaseError as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
