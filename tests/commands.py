"""The `goldstd` command, without the seconds that a new process takes."""

import io
import logging
import os
import sys
from contextlib import ExitStack, nullcontext, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from django.db import connection, connections
from django.test import override_settings

from goldstd.jobs import execution
from goldstd.site import cli, supervisor


def run_command(*arguments, check=True):
    """As `Installation.run`, but in this process and on the test's database."""
    words = ["goldstd", *map(str, arguments)]
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err), _as_its_own_process(words):
        try:
            cli.main()
            status = 0
        except SystemExit as end:
            status = end.code or 0
        if isinstance(status, str):
            print(status, file=sys.stderr)
            status = 1
    done = CompletedProcess(words, status, *(s.buffer.getvalue().decode() for s in (out, err)))
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def _as_its_own_process(words):
    """Undo afterwards what a command does to its process, and spare the test's transaction."""
    stack = ExitStack()
    for change in (
        patch.object(sys, "argv", words),
        patch.dict(os.environ),
        patch("django.setup"),
        patch.object(connections, "close_all", _close_outside_transactions),
        patch.object(execution, "WORKER_NAME", execution.WORKER_NAME),
        # Helpers would open another database.
        patch.object(supervisor, "workers", lambda *_: nullcontext()),
    ):
        stack.enter_context(change)
    if connection.in_atomic_block:  # A heartbeat's thread would wait for the test's lock.
        stack.enter_context(override_settings(GOLDSTD_WORKER_TIMEOUT=3600))
    log = logging.StreamHandler(sys.stderr)
    logging.root.addHandler(log)
    stack.callback(logging.root.removeHandler, log)
    return stack


def _close_outside_transactions():
    if not connection.in_atomic_block:
        connection.close()
