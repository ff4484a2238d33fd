"""`GOLDSTD_HOME`, the folder that holds everything stored."""

import atexit
import os
import secrets
import sqlite3
import threading
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from goldstd.core.errors import Refusal

# The first with RETURNING, by which we and Django learn the ids of new rows.
OLDEST_SQLITE = (3, 35)


def home_folder() -> Path:
    home = Path(os.environ.get("GOLDSTD_HOME") or user_data_path("goldstd")).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    """Generated once. Participants' tokens are signed with it, so it must outlast a restart."""
    file = home / "secret_key"
    # Without the lock if it is there, so that a home which cannot be written can be backed up.
    if file.exists() and (key := file.read_text()):
        return key
    with FileLock(home / "secret_key.lock"):
        if not file.exists() or not file.read_text():
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text()


def local_address(home: Path) -> str:
    """Where `serve` last listened: the address in links, when no public one is set."""
    file = home / "address"
    return file.read_text() if file.exists() else "http://127.0.0.1:8000"


def remember_address(home: Path, address: str) -> None:
    """For as long as this process lives. If another `serve` holds the place, it is next in line."""
    lock = FileLock(home / "address.lock", thread_local=False)

    def take(seconds: float) -> None:
        lock.acquire(timeout=seconds, poll_interval=0.5)
        atexit.register(lock.release)
        (home / "address").write_text(address)

    try:
        take(0)
    except Timeout:
        threading.Thread(target=take, args=[-1], daemon=True).start()


def replace_address(home: Path, dead: str, address: str) -> None:
    if local_address(home) == dead:
        (home / "address").write_text(address)


def prepare_database(home: Path) -> None:
    """Create the database, or bring it up to this release."""
    # Settings import this module, so Django's database layer cannot be imported above.
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Refusal(
            f"This Python has SQLite {sqlite3.sqlite_version}, and goldstd needs 3.35 or later. "
            "Use a Python from conda-forge or python.org, or PostgreSQL (DATABASE_URL)."
        )
    with FileLock(home / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
