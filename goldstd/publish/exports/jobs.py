"""Making an export, as a job. Only the newest of each kind keeps its file."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.utils.text import slugify

from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.files.scratch import scratch_folder
from goldstd.golds.derive import store_text_golds
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.queue import enqueue
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Job, Study
from goldstd.publish.exports.files import JobFile, write_checksums, zip_folder
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.source import Source, kept_out, reading
from goldstd.recruit.prolific.returns import statuses_note


def start_export(study: Study, request: ExportRequest) -> Job:
    check_settled(study)
    # With the revision, so that an export which began before a change does not serve after it.
    key = f"export {request.variant} {study.revision}"
    return enqueue(export_job, study, key=key, **asdict(request))


def export_jobs(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(kind=export_job.name).order_by("-pk")


def export_file(job: Job) -> JobFile:
    study, request = job.study, ExportRequest(**job.arguments)
    folder = f"{study.folder}/exports/{request.variant}"
    stem = request.variant.replace(request.format, slugify(request.kind.title), 1)
    name = f"{study.name}-{stem}{request.kind.suffix or '.zip'}"
    return JobFile(job, folder, kept_out(study), name)


@job_kind("exchange.export", "Exporting", page="export")
def export_job(job: Job, **options: Any) -> dict[str, Any]:
    request = ExportRequest(**options)
    while True:
        file = export_file(job)
        with scratch_folder() as scratch:
            source = write_export(job.study, request, scratch / "export", progress_of(job))
            size = (scratch / "export").stat().st_size
            file.keep(scratch / "export", newest=1)
        # An erasure deletes the stored exports, and this one may have been read before it.
        if kept_out(job.study) == file.edition:
            break
        file.path.unlink(missing_ok=True)
    empty = f"The export is empty. {request.kind.if_empty}"
    notes = [source.descriptions_notice, statuses_note(job.study)]
    return {
        "summary": empty if source.is_empty else "The export is ready.",
        "empty": source.is_empty,
        "warnings": [*source.warnings, *filter(None, notes)],
        "bytes": size,
        "revision": source.study.revision,
    }


def write_export(study: Study, request: ExportRequest, path: Path, progress: Progress) -> Source:
    """Write the format's file at `path`, or the zip of its folder, which is made beside it."""
    if request.kind.has_text_golds:
        store_text_golds(study, progress)
    with reading(study, progress) as source:
        source.provisional, source.withhold_captions = request.provisional, request.withholds
        check_settled(source.study)
        if not (total := study.items.count()):
            raise Refusal("This study has no items yet, so there is nothing to export.")
        if request.format != "bundle" and (held := total - len(source.items)):
            source.warnings.append(f"Left out {counted(held, 'item')} that you held back.")
        if request.kind.suffix:
            request.kind.write(source, path)
        else:
            request.kind.write(source, folder := path.with_name("unpacked"))
            source.progress("Packing", 0, 0)
            write_checksums(folder, request.format)
            zip_folder(folder, path)
    return source
