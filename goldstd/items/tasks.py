"""The jobs that split items and replace an image."""

from typing import Any

from django.core.files import File

from goldstd.core.errors import Conflict, Refusal
from goldstd.items import corrections
from goldstd.items.images import MAX_IMAGE_BYTES
from goldstd.items.importing import import_items
from goldstd.items.options import parse_shares
from goldstd.items.splits import check_can_split, split_counts, split_study
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import enqueue, key_of
from goldstd.jobs.unsettled import Unsettled, unsettled_jobs
from goldstd.jobs.uploads import file_name, store_upload, uploaded
from goldstd.models import Item, Job, Study


def check_imports_finished(study: Study) -> None:
    """Before splitting: the rest of an import would come in outside the ratio."""
    if job := unsettled_jobs(study).filter(kind=import_items.name).first():
        raise Unsettled(f"“{job.title}” is unfinished. Finish it, or keep what it did.", job)


@job_kind("corpus.split", "Splitting the items", changes_study=True)
def split_items(job: Job, ratio: str, seed: int) -> dict[str, Any]:
    check_imports_finished(job.study)
    split_study(job.study, ratio, seed)
    # Whatever a stopped split had done is now done over.
    stopped = job.study.jobs.filter(kind=job.kind, unsettled=True).exclude(finished=None)
    stopped.update(unsettled=False)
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
