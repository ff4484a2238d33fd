"""Files on their way to a worker, which may be on another machine."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage

from goldstd.errors import Refusal
from goldstd.jobs.queue import Kind, enqueue
from goldstd.models import Job, Study

MAX_TABLE_BYTES = 2_000_000_000


def file_name(file: File[Any]) -> str:
    """For messages."""
    return "".join(filter(str.isprintable, PurePath(file.name or "").name)) or "The file"


def enqueue_with_file(
    kind: Kind, study: Study, file: File[Any], max_bytes: int = MAX_TABLE_BYTES, **options: Any
) -> Job:
    name = file_name(file)
    if file.size > max_bytes:
        raise Refusal(f"{name} is larger than the limit of {max_bytes / 10**9:g} GB.")
    # Under exports/, which an erasure deletes: the file may hold that person's answers.
    path = default_storage.save(f"{study.folder}/exports/incoming/{secrets.token_hex(8)}", file)
    return enqueue(kind, study, path=path, name=name, **options)


@contextmanager
def uploaded(path: str, name: str) -> Iterator[IO[bytes]]:
    """The file, which is deleted afterwards unless another try could do better."""
    if not default_storage.exists(path):
        raise Refusal(f"{name} is no longer stored here. Import it again: nothing is added twice.")
    try:
        with default_storage.open(path) as file:
            yield file
    except Refusal:
        default_storage.delete(path)
        raise
    default_storage.delete(path)
