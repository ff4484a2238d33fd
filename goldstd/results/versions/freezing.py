"""Freezing a version, checking it, and deleting it."""

import hashlib
import re
import tempfile
import unicodedata
import uuid
from collections.abc import Callable
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from goldstd.database import study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.models import Study, Version
from goldstd.results.versions import document

ATTEMPTS = 3


def free_name(study: Study, typed: str) -> str:
    """It goes into addresses and file names, so spaces become hyphens."""
    name = "-".join(unicodedata.normalize("NFC", typed).split())
    if not re.fullmatch(r"\w([\w.-]{0,58}\w)?", name):
        raise Refusal(
            "A version's name has up to 60 letters and digits, with spaces, hyphens or stops "
            "between them, such as “v1.0” or “camera ready”."
        )
    if study.versions.filter(name=name).exists():
        raise Conflict(f"There is a version called “{name}”, and it never changes. Choose another.")
    return name


def freeze(
    study: Study, name: str, scoring: dict[str, str], progress: Callable[[str, int, int], None]
) -> Version:
    """The golds and scores are read one after another, so the study must hold still meanwhile."""
    for _ in range(ATTEMPTS):
        study.refresh_from_db()
        frozen = timezone.now()
        with tempfile.TemporaryFile() as file:
            summary = document.write(file, study, name, frozen, scoring, progress)
            if not Study.objects.filter(pk=study.pk, revision=study.revision).exists():
                continue
            if not any(gold["items"] for gold in summary["golds"].values()):
                raise Refusal(
                    "No image has a finished gold, so there is nothing to freeze. "
                    "Collect answers, or import items with captions or alt texts."
                )
            sha256 = _sha256(file)
            path = f"{study.folder}/versions/{uuid.uuid4().hex}.json"
            path = default_storage.save(path, File(file))
        with study_transaction(study.pk, changes_results=False):
            return study.versions.create(
                name=name, frozen=frozen, file=path, sha256=sha256, summary=summary
            )
    raise Refusal(
        "The study kept changing while it was being frozen, so its golds and scores might not "
        "agree. Close the tasks, or wait until answers, imports and runs have ended, and try again."
    )


def file_name(version: Version) -> str:
    return f"{version.study.name}-{version.name}.json"


def checksum_line(version: Version) -> str:
    """As `sha256sum --check` reads it."""
    return f"{version.sha256}  {file_name(version)}"


def open_checked(version: Version) -> "File[Any]":
    """The version's file, unless it is no longer what was frozen."""
    if default_storage.exists(str(version.file.name)):
        file = default_storage.open(str(version.file.name))
        if _sha256(file) == version.sha256:
            return file
        file.close()
    raise Conflict(
        f"The stored file of “{version.name}” is missing or no longer has its checksum. "
        f"Restore {version.file.name} from a backup."
    )


def delete(version: Version) -> None:
    with study_transaction(version.study_id, changes_results=False):
        version.delete()
    default_storage.delete(str(version.file.name))


def _sha256(file: IO[bytes]) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    file.seek(0)
    return digest.hexdigest()
