"""The Celery app, and the broker that is embedded for one machine."""

import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings
from filelock import FileLock
from kombu import Queue

TASK = "goldstd.job"
"""The one task: look at the job with this id."""
# Workers take from the two in turn, so a dashboard never waits behind all the steps of a long job.
JOBS_QUEUE, STEPS_QUEUE = "jobs", "steps"

_EMBEDDED = "sqla+sqlite:///"
_embedded = settings.CELERY_BROKER_URL.startswith(_EMBEDDED)

app = Celery("goldstd", broker=settings.CELERY_BROKER_URL, fixups=[])
app.conf.update(
    task_queues=[Queue(JOBS_QUEUE), Queue(STEPS_QUEUE)],
    task_default_queue=JOBS_QUEUE,
    task_ignore_result=True,
    # A busy worker must not sit on a message that an idle one could take.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # A request that queues a job must not wait for a broker that is down.
    broker_transport_options={"max_retries": 0}
    | ({"connect_args": {"timeout": 1}} if _embedded else {"socket_connect_timeout": 0.5}),
)


def send(job_id: int, *, is_step: bool) -> None:
    app.send_task(TASK, args=[job_id], queue=STEPS_QUEUE if is_step else JOBS_QUEUE, retry=False)


def prepare_broker() -> None:
    """Create the embedded broker, which workers that start together would race to do."""
    if not _embedded:
        return
    file = settings.CELERY_BROKER_URL.removeprefix(_EMBEDDED)
    lock = FileLock(settings.GOLDSTD_HOME / "broker.lock")
    with lock, closing(sqlite3.connect(file)) as database:
        if database.execute("PRAGMA user_version").fetchone() == (0,):
            database.execute("PRAGMA journal_mode=WAL")
            with app.connection_for_write() as broker:
                for queue in app.conf.task_queues:
                    queue(broker.default_channel).declare()
            database.execute("PRAGMA user_version=1")
        # Kombu only marks a message as delivered.
        with database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
