"""The entry points of the processes that `serve` and `worker` start.

They are spawned, so this module must be importable before Django is set up.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

from goldstd.site.cli import set_up_django


def run_worker(name: str, job_id: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    _end_with_parent()
    use_one_core()
    set_up_django()
    if job_id:
        from goldstd.models import Job
        from goldstd.site.supervisor import work_here

        with suppress(Job.DoesNotExist):  # Its command says that the study was deleted.
            work_here(Job.objects.get(pk=job_id), lambda *_: None, name=name)
    else:
        from goldstd.site.worker import work

        work(name)


def use_one_core() -> None:
    """More workers then use more cores, and give the same numbers (rule 9)."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    if "numpy" in sys.modules:  # It read those when it was loaded.
        from threadpoolctl import threadpool_limits

        threadpool_limits(int(os.environ["OMP_NUM_THREADS"]))


def web_application(*_: Any) -> Any:
    _end_with_parent()
    set_up_django()
    from django.core.wsgi import get_wsgi_application
    from django.db import connection
    from django.urls import get_resolver

    from annotator.text import ENGLISH
    from goldstd.models import Study

    get_resolver().reverse_dict  # noqa: B018  Import every view now, not in the first request.
    for language in {ENGLISH, *(study.language for study in Study.objects.all())}:
        language.prepare()
    connection.close()
    import_module("goldstd.jobs.broker")
    application = get_wsgi_application()
    gc.freeze()  # Else a page that reads long lists waits while all the libraries are swept.
    return application


def _end_with_parent() -> None:
    """Even if the parent is killed outright, leave no orphan holding the port or the jobs."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
