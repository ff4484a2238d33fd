"""A whole installation in one zip, made while it runs."""

import json
import os
import shutil
import sqlite3
import subprocess
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

from goldstd.core.errors import Refusal
from goldstd.files.scratch import scratch_folder
from goldstd.models import ApiToken, ShareLink, SignUpLink, Study, Worker
from goldstd.site.home import prepare_database

_FOLDERS = ("files", "knowledge")
_MANIFEST, _DATABASE, _KEY = "goldstd-backup.json", "database", "secret_key"
_UNFINISHED = "restoring"
_CHECK_HOME = "Nothing was backed up. Check GOLDSTD_HOME, and DATABASE_URL if you use one."


def back_up(target: Path) -> None:
    """It writes nothing in the home, which may be full or read-only."""
    if target.exists():
        raise Refusal(f"{target} exists. Name a new file, so that no backup is overwritten.")
    if not target.parent.is_dir():
        raise Refusal(f"There is no folder {target.parent} to put the backup in.")
    check_not_half_restored()
    with _reading() as database, scratch_folder(target.parent) as scratch:
        _check_is_an_installation(database)
        draft, snapshot = scratch / "backup.zip", scratch / _DATABASE
        draft.touch(mode=0o600)  # It holds platform ids and the secret key.
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            # A file is written before its row and deleted after it, so copying on both sides of
            # the snapshot catches every file that the snapshot refers to.
            _add_files(archive)
            _snapshot(database, snapshot)
            _add_files(archive)
            archive.write(snapshot, _DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
            archive.writestr(_KEY, str(settings.SECRET_KEY))
            applied = database.execute("SELECT name FROM django_migrations WHERE app = 'goldstd'")
            manifest = {"database": connection.vendor, "migrations": sorted(n for (n,) in applied)}
            archive.writestr(_MANIFEST, json.dumps(manifest))
        draft.rename(target)


def restore(source: Path) -> None:
    """Into an installation that has nothing to lose, and is not running."""
    home = Path(settings.GOLDSTD_HOME)
    if not (home / _UNFINISHED).exists():
        prepare_database(home)
        if Study.objects.exists() or User.objects.exists():
            raise Refusal(
                f"The installation in {home} has studies or researchers, which a restore would "
                "replace. Restore into a new GOLDSTD_HOME (and, on PostgreSQL, a new database)."
            )
    with scratch_folder() as scratch:
        _unpack(source, scratch)
        (home / _UNFINISHED).write_text(str(source.resolve()))
        for folder in _FOLDERS:
            if (scratch / folder).exists():
                shutil.copytree(
                    scratch / folder, home / folder, copy_function=os.replace, dirs_exist_ok=True
                )
        (scratch / _KEY).chmod(0o600)
        (scratch / _KEY).replace(home / _KEY)
        _load(scratch / _DATABASE)
    prepare_database(home)
    Worker.objects.all().delete()  # So that their jobs are queued again.
    # The backup cannot know which of these ways in were revoked after it was made.
    for way_in in (ApiToken, Session, ShareLink, SignUpLink):
        way_in.objects.all().delete()
    (home / _UNFINISHED).unlink()


def check_not_half_restored() -> None:
    if (marker := Path(settings.GOLDSTD_HOME, _UNFINISHED)).exists():
        raise Refusal(f"Restoring {marker.read_text()} did not finish. Run `restore` again.")


@contextmanager
def _reading() -> Iterator[Any]:
    """The driver's own connection. Django's would set SQLite's journal mode, which is a write."""
    if connection.vendor == "postgresql":
        connection.ensure_connection()
        yield connection.connection
        return
    file = Path(connection.settings_dict["NAME"])
    if not file.is_file():
        raise _nothing_there()
    database = sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)
    try:
        database.execute("PRAGMA schema_version")
    except sqlite3.OperationalError:
        # Even reading needs two files beside the database. If they cannot be made, nobody is
        # writing either, and with an empty log the database alone is the whole.
        database.close()
        log = file.with_name(f"{file.name}-wal")
        if log.exists() and log.stat().st_size:
            raise
        database = sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)
    with closing(database):
        yield database


def _check_is_an_installation(database: Any) -> None:
    def has_rows(table: str) -> bool:
        return bool(database.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone())

    is_new = connection.vendor == "postgresql" and not connection.introspection.table_names()
    if is_new or not (has_rows("goldstd_study") or has_rows("auth_user")):
        raise _nothing_there()
    if has_rows("goldstd_item") and not Path(settings.MEDIA_ROOT).is_dir():
        raise Refusal(f"The studies' images are not in {settings.GOLDSTD_HOME}. {_CHECK_HOME}")


def _nothing_there() -> Refusal:
    return Refusal(f"{settings.GOLDSTD_HOME} holds no study and no researcher. {_CHECK_HOME}")


def _add_files(archive: zipfile.ZipFile) -> None:
    home = Path(settings.GOLDSTD_HOME)
    copied = {member.filename: member.file_size for member in archive.infolist()}
    for folder in _FOLDERS:
        for parent, _, names in os.walk(home / folder):
            for file in (Path(parent, name) for name in sorted(names)):
                name = file.relative_to(home).as_posix()
                with suppress(FileNotFoundError):  # Deleted just now, and its row with it.
                    # One that was still being written is copied again. The later copy wins.
                    if copied.get(name) != file.stat().st_size:
                        archive.write(file, name)


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            known = MigrationLoader(None).disk_migrations
            if any(("goldstd", name) not in known for name in manifest["migrations"]):
                raise Refusal(f"{source} was made by a later goldstd. Upgrade this one first.")
            if manifest["database"] != connection.vendor:
                raise Refusal(
                    f"{source} is of a {manifest['database']} installation, and this one uses "
                    f"{connection.vendor}. To change databases, export each study as a bundle."
                )
            archive.getinfo(_DATABASE)
            archive.getinfo(_KEY)
            archive.extractall(folder)
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError):
        raise Refusal(f"{source} is not a goldstd backup, or is damaged.") from None


def _snapshot(database: Any, file: Path) -> None:
    if connection.vendor == "postgresql":
        _postgres("pg_dump", "--format=custom", "--compress=0", f"--file={file}")
        return
    # In WAL mode this reads one committed state, and keeps no writer waiting.
    with closing(sqlite3.connect(file)) as copy:
        database.backup(copy)


def _load(file: Path) -> None:
    if connection.vendor == "postgresql":
        # This release may have tables that the backup lacks. The migrations will add them.
        with transaction.atomic(), connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                if table.startswith(("goldstd_", "auth_", "django_")):
                    cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
        _postgres("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", str(file))
        return
    connection.ensure_connection()
    with closing(sqlite3.connect(file)) as copy:
        copy.backup(connection.connection)


def _postgres(program: str, *arguments: str) -> None:
    if not shutil.which(program):
        raise Refusal(f"{program} is not on the PATH. Install PostgreSQL's client programs.")
    client, database = connection.client, connection.settings_dict
    (_, *address, name), secrets = client.settings_to_cmd_args_env(database, [])
    command = [program, *address, f"--dbname={name}", *arguments]
    done = subprocess.run(command, env=os.environ | (secrets or {}), capture_output=True, text=True)
    if done.returncode:
        raise Refusal(f"{program} failed: {done.stderr.strip()}")
