"""Folders for work in progress, which vanish even after a kill; and deleting stored ones."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from filelock import FileLock


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in folders:
            delete_folder(f"{folder}/{name}")
        for name in files:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)


_PREFIX = ".goldstd-scratch-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, by default in the home. What is made there can be renamed into place.

    Its lock ends with its process, which is how the next one knows that it may clear it away.
    """
    parent = parent or _in_home()
    parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned(parent)
    folder = parent / (_PREFIX + uuid.uuid4().hex)
    with _claimed(folder):
        folder.mkdir(mode=0o700)
        yield folder


def clear_abandoned(parent: Path | None = None) -> None:
    for lock in (parent or _in_home()).glob(f"{_PREFIX}*.lock"):
        with suppress(OSError), _claimed(lock.with_suffix(""), seconds=0):  # In use, or not ours.
            pass


def write_whole(stream: IO[bytes], path: Path) -> None:
    """A file that was cut short must never pass for the real one."""
    if path.exists() and not path.is_file():  # Such as /dev/stdout.
        with path.open("wb") as device:
            return shutil.copyfileobj(stream, device)
    path = path.resolve()
    with scratch_folder(path.parent) as scratch:
        with (scratch / "draft").open("wb") as draft:
            shutil.copyfileobj(stream, draft)
        (scratch / "draft").replace(path)


@contextmanager
def _claimed(folder: Path, seconds: float = -1) -> Iterator[None]:
    lock = folder.with_name(f"{folder.name}.lock")
    with FileLock(lock, timeout=seconds):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows deletes it on release instead.
                lock.unlink()


def _in_home() -> Path:
    return Path(settings.GOLDSTD_HOME, "scratch")
