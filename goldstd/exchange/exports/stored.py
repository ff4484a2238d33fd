"""Making an export, and keeping the newest of each kind in storage."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage

from goldstd.collect.recruitment import statuses_note
from goldstd.errors import Refusal
from goldstd.exchange.exports.delivery import write_checksums
from goldstd.exchange.exports.request import ExportRequest
from goldstd.exchange.exports.source import Source, kept_out
from goldstd.exchange.exports.writing import zip_folder
from goldstd.golds.texts import store_text_golds
from goldstd.jobs.execution import Progress
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Job, Study
from goldstd.scratch import scratch_folder
from goldstd.snapshot import snapshot
from goldstd.wording import counted


def write_export(study: Study, request: ExportRequest, path: Path, progress: Progress) -> Source:
    """Write the format's file at `path`, or the zip of its folder."""
    if request.kind.has_text_golds:
        store_text_golds(study, progress)
    with snapshot() as aside:
        study = Study.objects.get(pk=study.pk)
        check_settled(study)
        source = Source(study, aside, progress, request.provisional, request.withholds)
        if not study.items.exists():
            raise Refusal("This study has no items yet, so there is nothing to export.")
        if request.format != "bundle" and (held := study.items.count() - source.items.count()):
            source.warnings.append(f"Left out {counted(held, 'item')} that you held back.")
        if request.kind.suffix:
            request.kind.write(source, path)
        else:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                request.kind.write(source, Path(folder))
                write_checksums(Path(folder), request.format)
                zip_folder(Path(folder), path, source.progress)
    return source


def store_export(job: Job, request: ExportRequest, progress: Progress) -> dict[str, Any]:
    stored = Path(default_storage.path(_stored_name(job)))
    while True:
        before = kept_out(job.study)
        with scratch_folder() as scratch:
            path = scratch / request.file_name
            source = write_export(job.study, request, path, progress)
            size = path.stat().st_size
            stored.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, stored)
        # An erasure deletes the stored exports, and this one may have been read before it.
        if kept_out(job.study) == before:
            break
        stored.unlink(missing_ok=True)
    _clear_older(job)
    empty = f"The export is empty. {request.kind.if_empty}"
    notes = [source.descriptions_notice, statuses_note(job.study)]
    return {
        "summary": empty if source.is_empty else "The export is ready.",
        "empty": source.is_empty,
        "warnings": [*source.warnings, *filter(None, notes)],
        "bytes": size,
        "revision": source.study.revision,
        "kept_out": before,
    }


def is_stored(job: Job) -> bool:
    is_current = job.result.get("kept_out") == kept_out(job.study)
    return is_current and default_storage.exists(_stored_name(job))


def open_export(job: Job) -> IO[bytes]:
    if job.state != Job.State.DONE:
        raise Refusal(job.error or "This export is not ready yet. Wait for its job to finish.")
    with suppress(FileNotFoundError):
        if is_stored(job):
            return default_storage.open(_stored_name(job))
    raise Refusal(
        "This export is no longer stored: a newer one replaced it, or something has since been "
        "withdrawn, erased or held back. Export again."
    )


def download_name(job: Job) -> str:
    return f"{job.study.name}-{ExportRequest(**job.arguments).file_name}"


def _folder(job: Job) -> str:
    return f"{job.study.folder}/exports/{ExportRequest(**job.arguments).variant}"


def _stored_name(job: Job) -> str:
    return f"{_folder(job)}/{job.pk}"


def _clear_older(job: Job) -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(_folder(job))[1]:
            if name.isdigit() and int(name) < job.pk:
                default_storage.delete(f"{_folder(job)}/{name}")
