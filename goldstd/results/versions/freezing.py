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
from django.db.models import Min
from django.utils import timezone

from goldstd.collect.recruitment import read_statuses_first
from goldstd.database import study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.files import delete_folder
from goldstd.golds.texts import store_text_golds
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Study, Version
from goldstd.results.versions import document, material
from goldstd.snapshot import snapshot


def clean_name(typed: str) -> str:
    """It goes into addresses and file names, so spaces become hyphens."""
    name = "-".join(unicodedata.normalize("NFC", typed).split())
    if not re.fullmatch(r"\w([\w.-]{0,58}\w)?", name):
        raise Refusal(
            "A version's name has up to 60 letters and digits, with spaces, hyphens or stops "
            "between them, such as “v1.0” or “camera ready”."
        )
    return name


def check_can_freeze(study: Study, name: str) -> None:
    if study.versions.filter(name=name).exists():
        raise Conflict(f"There is a version called “{name}”, and it never changes. Choose another.")
    check_settled(study)


def freeze(
    study: Study, name: str, scoring: dict[str, str], progress: Callable[[str, int, int], None]
) -> Version:
    """All its golds and scores are of one moment, even while answers arrive."""
    read_statuses_first(study)
    store_text_golds(study, progress)
    with tempfile.TemporaryFile() as file, tempfile.TemporaryFile() as rest:
        with snapshot() as aside:
            study, frozen = Study.objects.get(pk=study.pk), timezone.now()
            check_can_freeze(study, name)
            summary = document.write(
                file, study, name, frozen, scoring, lambda *at: aside(lambda: progress(*at))
            )
            _check_has_scores(summary)
            material.write(rest, study)
        summary["material_sha256"] = document.sha256_of(rest)
        return _store(Version(study=study, name=name, frozen=frozen, summary=summary), file, rest)


def _check_has_scores(summary: dict[str, Any]) -> None:
    golds = summary["golds"].values()
    if not any(gold["items"] for gold in golds):
        raise Refusal(
            "No image has a finished gold, so there is nothing to freeze. "
            "Collect answers, or import items with captions or alt texts."
        )
    if not any(gold["report"] for gold in golds):
        raise Refusal(
            f"No image of the {summary['split']} split has a finished gold, so there are no scores "
            "to freeze. Choose another split."
        )


def _store(version: Version, file: IO[bytes], rest: IO[bytes]) -> Version:
    folders = [f"{version.study.folder}/{name}" for name in ("versions", "material")]
    prefix = hashlib.sha256(version.name.encode()).hexdigest()[:16] + "-"
    ours = prefix + uuid.uuid4().hex
    version.sha256 = document.sha256_of(file)
    version.file = default_storage.save(f"{folders[0]}/{ours}.json", File(file))
    version.material = default_storage.save(f"{folders[1]}/{ours}.jsonl", File(rest))
    with study_transaction(version.study_id, changes_results=False):
        version.save()
    # An earlier try at this name may have been killed between saving its files and its row.
    for folder in folders:
        for other in default_storage.listdir(folder)[1]:
            if other.startswith(prefix) and not other.startswith(ours):
                default_storage.delete(f"{folder}/{other}")
    return version


def file_name(version: Version) -> str:
    return f"{version.study.name}-{version.name}.json"


def open_checked(version: Version) -> "File[Any]":
    """The version's file, unless it is no longer what was frozen."""
    return document.open_stored(version, str(version.file.name), version.sha256)


def delete(version: Version) -> None:
    """With its releases and their links, and the pictures that were kept for it alone."""
    study, releases = version.study, version.releases_folder
    with study_transaction(study.pk, changes_results=False):
        version.delete()
        unneeded = study.former_pictures.all()
        if first := study.versions.aggregate(first=Min("frozen"))["first"]:
            unneeded = unneeded.filter(removed__lt=first)
        files = [name for pair in unneeded.values_list("shown_image", "thumbnail") for name in pair]
        unneeded.delete()
    for name in filter(None, [version.file.name, version.material.name, *files]):
        default_storage.delete(name)
    delete_folder(releases)
