"""Files on their way to a worker, which may be on another machine."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Q

from goldstd.core.errors import Question, Refusal
from goldstd.files.scratch import scratch_folder
from goldstd.files.text import check_size
from goldstd.jobs.queue import Kind, enqueue, key_of
from goldstd.models import Job, Study

MAX_UPLOAD_BYTES = 4_000_000_000
KEPT_SECONDS = 24 * 3600


def file_name(file: File[Any]) -> str:
    """For messages."""
    return "".join(filter(str.isprintable, PurePath(file.name or "").name)) or "The file"


def store_upload(
    study: Study, file: File[Any], max_bytes: int = MAX_UPLOAD_BYTES, *, personal: bool = False
) -> str:
    """Its path in storage. The same bytes get the same path, and so make the same job.

    A `personal` file may hold someone's answers, so it lies where an erasure deletes it.
    """
    check_size(file.size, file_name(file), max_bytes)
    folder = f"{study.folder}/{'exports/incoming' if personal else 'uploads'}"
    on_disk = Path(default_storage.path(folder))
    on_disk.mkdir(parents=True, exist_ok=True)
    # The upload of a job that was given up waits for another try, but not for ever.
    for old in on_disk.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > KEPT_SECONDS and old.is_file():
                release_upload(study, f"{folder}/{old.name}")
    digest = hashlib.sha256()
    with scratch_folder() as scratch:
        draft = scratch / "upload"
        with draft.open("wb") as copy:
            for chunk in file.chunks():
                digest.update(chunk)
                copy.write(chunk)
        shutil.move(draft, on_disk / digest.hexdigest())
    return f"{folder}/{digest.hexdigest()}"


def enqueue_with_file(
    kind: Kind,
    study: Study,
    file: File[Any],
    max_bytes: int = MAX_UPLOAD_BYTES,
    *,
    personal: bool = False,
    **options: Any,
) -> Job:
    """The work gets the file's `path` and `name`, for `uploaded`."""
    path = store_upload(study, file, max_bytes, personal=personal)
    return enqueue_upload(kind, study, {"path": path, "name": file_name(file), **options})


def enqueue_upload(kind: Kind, study: Study, arguments: dict[str, Any]) -> Job:
    """A file that comes again under another name, as "answers (1).csv", is the same work."""
    key = key_of(kind, {name: value for name, value in arguments.items() if name != "name"})
    return enqueue(kind, study, **({"key": key} if kind.changes_study else {}) | arguments)


@contextmanager
def uploaded(job: Job, path: str, name: str) -> Iterator[IO[bytes]]:
    """The file, which is deleted afterwards unless another try could do better."""
    if not default_storage.exists(path):
        raise Refusal(f"{name} is no longer stored here. Import it again: nothing is added twice.")
    try:
        with default_storage.open(path) as file:
            yield file
    except Question:
        raise
    except Refusal:
        release_upload(job.study, path, besides=job)
        raise
    release_upload(job.study, path, besides=job)


def release_upload(study: Study, path: str, besides: Job | None = None) -> None:
    """Delete it, unless an unfinished job or change still needs it."""
    unfinished = study.jobs.filter(Q(unsettled=True) | Q(finished=None), parent=None)
    others = unfinished.exclude(pk=besides.pk if besides else 0)
    if not any(path in json.dumps(other.arguments) for other in others):
        default_storage.delete(path)
