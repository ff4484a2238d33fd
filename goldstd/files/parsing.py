"""Reading HTML in a child process, so that no page can exhaust or crash the one that asks.

It is a plain subprocess, since Celery's daemonic workers may not use `multiprocessing`. The parent
enforces the limits, since macOS and Windows offer a process none of its own.
"""

import atexit
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from annotator.pages import Page, UnreadablePage, read_page
from goldstd.core.errors import Refusal

MAX_CPU_SECONDS = 3.0
MAX_MEMORY_BYTES = 300_000_000
_MAX_WAIT_SECONDS = 60
_CHECK_SECONDS = 0.01
_ADVICE = "Open it in a browser's reader view and save that, or copy its text into a manifest"


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        assert self.process.stdin
        assert self.process.stdout
        self._questions, self._answers = self.process.stdin, self.process.stdout
        # On Windows, a virtual environment's Python is a launcher, with another id.
        self.usage = psutil.Process(pickle.load(self._answers))
        self._talker = ThreadPoolExecutor(1)

    def read(self, html: bytes, content_type: str | None) -> Page | str:
        """The page, or why it is unreadable. After an exception, the child is of no more use."""
        try:
            cpu_limit = self._cpu_seconds() + MAX_CPU_SECONDS
            deadline = time.monotonic() + _MAX_WAIT_SECONDS
            answer = self._talker.submit(self._ask, html, content_type)
            while not wait([answer], _CHECK_SECONDS).done:
                if self.usage.memory_info().rss > MAX_MEMORY_BYTES:
                    raise _past(f"{MAX_MEMORY_BYTES // 10**6} MB of memory")
                if self._cpu_seconds() > cpu_limit or time.monotonic() > deadline:
                    raise _past(f"{MAX_CPU_SECONDS:g} s")
            return answer.result()
        except (EOFError, OSError, pickle.UnpicklingError, psutil.Error):
            raise Refusal(f"the HTML parser crashed on it. {_ADVICE}") from None

    def is_fit(self) -> bool:
        """What a large page left in memory must not count against the next."""
        with suppress(psutil.Error):
            is_alive = self.process.poll() is None
            return is_alive and self.usage.memory_info().rss < MAX_MEMORY_BYTES / 2
        return False

    def stop(self) -> None:
        with suppress(psutil.Error):
            self.usage.kill()
        self._talker.shutdown()
        with suppress(OSError), self.process:
            pass

    def _ask(self, html: bytes, content_type: str | None) -> Page | str:
        pickle.dump((html, content_type), self._questions)
        self._questions.flush()
        answer: Page | str = pickle.load(self._answers)
        return answer

    def _cpu_seconds(self) -> float:
        used = self.usage.cpu_times()
        return used.user + used.system


_child: _Child | None = None
_one_at_a_time = threading.Lock()


def parse_page(html: bytes, content_type: str | None = None) -> Page:
    """As `read_page`, but any failure is a refusal."""
    global _child
    with _one_at_a_time:
        if _child is None or not _child.is_fit():
            _stop_child()
            _child = _Child()
        try:
            answer = _child.read(html, content_type)
        except BaseException:
            _stop_child()
            raise
    if isinstance(answer, str):
        raise Refusal(answer)
    return answer


@atexit.register
def _stop_child() -> None:
    global _child
    if _child:
        _child.stop()
    _child = None


def _past(limit: str) -> Refusal:
    return Refusal(f"its HTML is too tangled to read within the limit of {limit}. {_ADVICE}")


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    logging.disable()  # trafilatura logs each page without text, which the report names anyway.
    if sys.platform == "linux":
        import resource

        # For when the parent is slow to look, or has been killed.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES * 3 // 2,) * 2)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    answer: object = os.getpid()
    with suppress(EOFError, OSError, pickle.UnpicklingError):  # The parent has gone.
        while True:
            pickle.dump(answer, answers)
            answers.flush()
            html, content_type = pickle.load(sys.stdin.buffer)
            try:
                answer = read_page(html, content_type)
            except UnreadablePage as reason:
                answer = str(reason)
            except Exception as error:
                answer = f"the HTML parser failed on it ({error!r}). {_ADVICE}"
    os._exit(0)


if __name__ == "__main__":
    _serve()
