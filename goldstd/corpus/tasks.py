"""The jobs that change a study's items."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, Any, NotRequired, TypedDict

from django.core.files import File
from django.core.files.storage import default_storage

from goldstd.corpus import corrections
from goldstd.corpus.folders import MAX_ZIP_BYTES, ZipFolder
from goldstd.corpus.images import MAX_IMAGE_BYTES
from goldstd.corpus.options import ImportOptions, parse_shares
from goldstd.corpus.sources import Reader, Source, find_sources
from goldstd.corpus.splits import check_can_split, split_counts, split_study
from goldstd.corpus.storage import Adder, Report
from goldstd.errors import Conflict, Refusal
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue, key_of
from goldstd.jobs.unsettled import Unsettled, unsettled_jobs
from goldstd.jobs.uploads import file_name, release_upload, store_upload, uploaded
from goldstd.models import Item, Job, Study

GIVEN = ".given"
"""In a zip of several sources, their names, apart by NUL. static/import.js writes it too."""
LEFT_OUT = ".left-out.json"
_MAX_LISTING_BYTES = 50_000_000


class Pack(TypedDict):
    """A zip in storage, as it is in a job's arguments."""

    name: str
    """For messages."""
    file: str
    top: NotRequired[str]
    """The name of the folder on disk that it was packed from."""
    entries: NotRequired[list[str]]
    """Jobs that earlier releases queued have these if their files were given loose."""


@job_kind("corpus.import", "Importing items", changes_study=True, page="items-report")
def import_items(
    job: Job,
    packs: list[Pack],
    urls: list[str],
    options: dict[str, Any],
    columns: Sequence[str] = (),
    continued: Sequence[int] = (),
) -> dict[str, Any]:
    """Repeating it gives what one undisturbed run gives (rule 14)."""
    chosen, report = replace(ImportOptions(**options), columns=columns), Report(job)
    is_upload = not any("top" in pack for pack in packs)
    imports = job.study.jobs.filter(kind=job.kind).exclude(finished=None)
    stopped = list(imports.filter(unsettled=True))
    with ExitStack() as stack:
        folders, sources = list[ZipFolder](), list[Source]()
        for pack in packs:
            if not default_storage.exists(pack["file"]):
                advice = "Import it again: nothing is added twice."
                raise Refusal(f"{pack['name']} is no longer stored here. {advice}")
            stream = stack.enter_context(default_storage.open(pack["file"]))
            try:
                folder, given = _opened(pack, stream)
            except Refusal as refusal:
                report.skip(pack["name"], str(refusal))
            else:
                folders.append(folder)
                sources += find_sources(folder, given, columns)
        reader = Reader(sources, chosen, report, progress_of(job))
        if not urls and (question := reader.question()):
            if is_upload:
                raise question
            # The pictures that it names were not packed, so only the command can be repeated.
            _release(job)
            raise Refusal(f"{question} Choose each with --column FIELD=HEADING.")
        tables = [each.checksum(n) for each in folders for at, n in reader.tables if at is each]
        former = [
            pk
            for pk, theirs in imports.values_list("pk", "result__tables")
            if columns and set(tables) & set(theirs or ())
        ]
        adder = Adder(job, chosen, report, [each.pk for each in stopped], former, continued)
        adder.add(reader.read(folders, urls))
    for earlier in stopped:
        # Files that were zipped anew, or corrected, make another job than the one that was stopped.
        emptied = imports.filter(pk=earlier.pk, state=Job.State.FAILED)
        if not earlier.items.exists() and emptied.update(unsettled=False):
            _release(earlier)
    if not is_upload or not report.columns:  # Otherwise the report offers to choose them again.
        _release(job)
    return report.finish() | report.columns | {"tables": tables}


def _opened(pack: Pack, stream: IO[bytes]) -> tuple[ZipFolder, list[str]]:
    """With the names of its sources, if it holds several."""
    folder = ZipFolder(stream, pack["name"], pack.get("top", ""))
    if "top" in pack:
        folder.left_out |= json.loads(folder.read(LEFT_OUT, MAX_ZIP_BYTES))
    if listing := folder.find(GIVEN):
        given = folder.read(listing, _MAX_LISTING_BYTES).decode(errors="replace")
        return folder, given.split("\0") if given else []
    return folder, folder.names() if pack.get("entries") else []


def _release(job: Job) -> None:
    for pack in job.arguments["packs"]:
        release_upload(job.study, pack["file"], besides=job)


def check_imports_finished(study: Study) -> None:
    """Before splitting: the rest of an import would come in outside the ratio."""
    if job := unsettled_jobs(study).filter(kind=import_items.name).first():
        raise Unsettled(f"“{job.title}” is unfinished. Finish it, or keep what it did.", job)


@job_kind("corpus.split", "Splitting the items", changes_study=True)
def split_items(job: Job, ratio: str, seed: int) -> dict[str, Any]:
    check_imports_finished(job.study)
    split_study(job.study, ratio, seed)
    # Whatever a stopped split had done is now done over.
    job.study.jobs.filter(kind=job.kind, unsettled=True).exclude(finished=None).update(
        unsettled=False
    )
    counts = split_counts(job.study)
    sizes = ", ".join(f"{count:,} {split}" for split, count in counts.items())
    return {"summary": f"Split with seed {seed}: {sizes}.", **counts}


@job_kind("corpus.image", "Replacing an image")
def replace_image(job: Job, item: int, file: str, name: str) -> dict[str, Any]:
    if not (found := job.study.items.filter(pk=item).first()):
        raise Refusal("The item has been removed.")
    with uploaded(job, file, name) as upload:
        corrections.replace_image(found, upload.read(MAX_IMAGE_BYTES + 1), name)
    return {"summary": "The image is replaced."}


def start_split(study: Study, ratio: str, seed: int) -> Job:
    parse_shares(ratio)
    check_can_split(study)
    check_imports_finished(study)
    return enqueue(split_items, study, ratio=ratio, seed=seed)


def start_image_replacement(item: Item, upload: File[Any]) -> Job:
    if reason := item.why_fixed():
        raise Conflict(reason)
    file = store_upload(item.study, upload, MAX_IMAGE_BYTES)
    arguments = {"item": item.pk, "file": file, "name": file_name(upload)}
    key = key_of(replace_image, arguments)
    return enqueue(replace_image, item.study, key=key, **arguments)
