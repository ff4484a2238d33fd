"""`GOLDSTD_HOME`, the folder that holds everything stored."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def home_folder() -> Path:
    home = Path(os.environ.get("GOLDSTD_HOME") or user_data_path("goldstd")).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    """Generated once. Participants' tokens are signed with it, so it must outlast a restart."""
    file = home / "secret_key"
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
    (home / "address").write_text(address)


def prepare_database(home: Path) -> None:
    """Create the database, or bring it up to this release."""
    # Settings import this module, so Django's database layer cannot be imported above.
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with FileLock(home / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
