"""The entry points of the processes that `serve` and `worker` start.

They are spawned, so this module must be importable before Django is set up.
"""

import gc
import multiprocessing
import os
import signal
import threading
from typing import Any

from threadpoolctl import threadpool_limits

from goldstd.site.cli import set_up_django


def run_worker(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    _end_with_parent()
    use_one_core()
    set_up_django()
    from goldstd.site.worker import work

    work(name)


def use_one_core() -> None:
    """More workers then use more cores, and give the same numbers (rule 9)."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    threadpool_limits(int(os.environ["OMP_NUM_THREADS"]))  # Those that are loaded already.


def web_application(*_: Any) -> Any:
    _end_with_parent()
    set_up_django()
    from django.core.wsgi import get_wsgi_application
    from django.urls import get_resolver

    from annotator.text import normalise

    get_resolver().url_patterns  # noqa: B018  Import every view now, not in the first request.
    normalise("words")  # Likewise its table, which takes seconds to build the first time.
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
