"""Transactions that keep answers quick, and snapshots that read one moment meanwhile."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction

T = TypeVar("T")
Aside = Callable[[Callable[[], Any]], Any]
"""Calls a function outside a snapshot, where it may write, and gives its result."""

# SQLite makes a waiting writer sleep and try again. Threads queue here instead, and lose no time.
_SQLITE_WRITER = threading.RLock()


def run_sql(statement: str, **values: Any) -> list[dict[str, Any]]:
    """Straight to the driver: Django's cursor wrappers cost three times what a short query does."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    if database.vendor == "sqlite":
        statement = _for_sqlite(statement, tuple(values))
        for name, value in values.items():
            if type(value) is datetime:
                values[name] = database.ops.adapt_datetimefield_value(value)
    with database.wrap_database_errors:
        cursor = database.connection.execute(statement, values)
        if not (columns := cursor.description):
            return []
        names = [column[0] for column in columns]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


@cache
def _for_sqlite(statement: str, parameters: tuple[str, ...]) -> str:
    return statement % {name: f":{name}" for name in parameters}


@contextmanager
def _turn_to_write() -> Iterator[None]:
    if connection.vendor != "sqlite":
        yield
    elif _SQLITE_WRITER.acquire(timeout=settings.GOLDSTD_LOCK_TIMEOUT):
        try:
            yield
        finally:
            _SQLITE_WRITER.release()
    else:
        raise OperationalError("database is locked")


@contextmanager
def study_transaction(study_id: int, *, changes_results: bool = True) -> Iterator[None]:
    """A transaction that has the study to itself, on either database. Keep it short."""
    with _turn_to_write(), transaction.atomic():
        lock = "UPDATE goldstd_study SET revision = revision + %(rise)s WHERE id = %(study)s"
        run_sql(lock, rise=int(changes_results), study=study_id)
        yield


def empty_write_ahead_log(seconds: float = 2) -> bool:
    """Leave no copy of deleted rows in SQLite's log. Call it after the commit.

    False if a reader, such as a long export, still needed the log after so many seconds.
    """
    if connection.vendor != "sqlite":
        return True
    if connection.in_atomic_block:
        return False
    deadline = time.monotonic() + seconds
    with connection.cursor() as cursor:
        # No answer can be stored while a checkpoint waits for a reader, so each try is brief.
        cursor.execute("PRAGMA busy_timeout = 50")
        try:
            while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.2)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {settings.GOLDSTD_LOCK_TIMEOUT * 1000}")
    return True


def batches(things: Iterable[T], size: int = 200) -> Iterator[list[T]]:
    """Lists to write in one transaction each, with pauses in which answers get their turn."""
    remaining = iter(things)
    batch = list(islice(remaining, size))
    while batch:
        began = time.monotonic()
        yield batch
        ended = time.monotonic()
        batch = list(islice(remaining, size))
        if batch:
            # A writer that is waiting for SQLite looks again after about as long as it has
            # waited so far, and after 0.1 s at most.
            pause = min(ended - began, 0.11)
            time.sleep(max(0, ended + pause - time.monotonic()))


@contextmanager
def snapshot() -> Iterator[Aside]:
    """A read-only transaction, which keeps no writer waiting on either database."""
    if connection.in_atomic_block:
        # The caller's transaction is one moment already, and another connection could not see it.
        yield lambda work: work()
        return
    # Django gives each thread a connection of its own.
    with ThreadPoolExecutor(1) as other:
        try:
            with _one_moment():
                yield lambda work: other.submit(work).result()
        finally:
            other.submit(connections.close_all).result()


@contextmanager
def _one_moment() -> Iterator[None]:
    if connection.vendor != "sqlite":
        with transaction.atomic():
            run_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # Not `atomic`, which begins by taking the write lock.
    run_sql("PRAGMA query_only = ON")
    run_sql("BEGIN DEFERRED")
    try:
        yield
    finally:
        run_sql("ROLLBACK")
        run_sql("PRAGMA query_only = OFF")
