"""Correcting and removing an item, until a run or a ballot rests on it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet

from annotator.text.tokens import paragraphs
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal
from goldstd.files.scratch import delete_folder
from goldstd.items.images import MAX_IMAGE_BYTES, StudyPictures, check_not_raw
from goldstd.items.language import doubts_of
from goldstd.items.storage import store_image
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import enqueue, key_of
from goldstd.jobs.uploads import file_name, store_upload, uploaded
from goldstd.models import Item, Job

CORRECTABLE = ("title", "caption", "alt", "text", "paragraphs_before_image")


def same_picture(item: Item) -> QuerySet[Item]:
    """The study's other items that show it."""
    showing = Q(pk=item.picture_id) | Q(duplicate_of=item.picture_id)
    return Item.objects.filter(showing).exclude(pk=item.pk).only("key", "split").order_by("pk")


def correct_item(item: Item, changes: Mapping[str, Any]) -> None:
    """Change these fields and no others. The image keeps its place in a new text, unless told."""
    with _changing(item):
        before, place = item.text, item.paragraphs_before_image
        for name, value in changes.items():
            setattr(item, name, value.replace("\r\n", "\n") if isinstance(value, str) else value)
        if "paragraphs_before_image" not in changes and item.text != before:
            item.paragraphs_before_image = _place_in(item.text, before, place)
        item.doubts = doubts_of(item, item.doubts)
        item.save(update_fields=[*CORRECTABLE, "doubts"])


def _place_in(text: str, former_text: str, former_place: int) -> int:
    """The place that best parts what came before the image from what came after it."""
    former = [_word_pairs(paragraph) for paragraph in paragraphs(former_text)]
    before, after = set().union(*former[:former_place]), set().union(*former[former_place:])
    edited = map(_word_pairs, paragraphs(text))
    fits = [0, *accumulate(len(pairs & before) - len(pairs & after) for pairs in edited)]
    return max(range(len(fits)), key=lambda place: (fits[place], -abs(place - former_place)))


def _word_pairs(paragraph: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *paragraph.split(), ""]))


def replace_image(item: Item, data: bytes, name: str) -> None:
    check_not_raw(data, name)
    image = store_image(item.study, data, name)
    with _changing(item):
        _keep_for_versions(item)
        _release_picture(item)
        first = StudyPictures(item.study, without=item.pk).find(image["fingerprint"])
        if first and first.held_back:
            image["held_back"] = True
        image["doubts"] = doubts_of(item, image["doubts"])
        Item.objects.filter(pk=item.pk).update(duplicate_of=first, **image)
        _delete_unused_files(item)


def start_image_replacement(item: Item, upload: File[Any]) -> Job:
    if reason := item.why_fixed():
        raise Conflict(reason)
    file = store_upload(item.study, upload, MAX_IMAGE_BYTES)
    arguments = {"item": item.pk, "file": file, "name": file_name(upload)}
    return enqueue(image_job, item.study, key=key_of(image_job, arguments), **arguments)


@job_kind("corpus.image", "Replacing an image")
def image_job(job: Job, item: int, file: str, name: str) -> dict[str, Any]:
    if not (found := job.study.items.filter(pk=item).first()):
        raise Refusal("The item has been removed.")
    with uploaded(job, file, name) as upload:
        replace_image(found, upload.read(MAX_IMAGE_BYTES + 1), name)
    return {"summary": "The image is replaced."}


def remove_item(item: Item) -> None:
    with _changing(item):
        _keep_for_versions(item)
        _release_picture(item)
        if job := item.imported_by:
            message = f"“{item.key}” has been removed since."
            job.notes.create(skipped=False, message=message, removed=item.image_sha256)
        item.delete()
        _delete_unused_files(item)


@contextmanager
def _changing(item: Item) -> Iterator[None]:
    with study_transaction(item.study_id):
        try:
            item.refresh_from_db()
        except Item.DoesNotExist:
            raise Refusal("This item has been removed.") from None
        if reason := item.why_fixed():
            raise Conflict(reason)
        item.judgements.all().delete()  # They outlast runs, but are of the item as it was.
        yield


def _keep_for_versions(item: Item) -> None:
    """A version holds its pictures by their checksums, so its release needs this one still."""
    study = item.study
    if item.held_back:  # Rule 18: a release leaves out a picture that the study no longer has.
        delete_folder(f"{study.folder}/releases")
        return
    freezing = study.jobs.filter(kind="versions.freeze", finished=None)
    if freezing.exists() or study.versions.filter(frozen__gte=item.arrived).exists():
        copies = {}
        for field in ("shown_image", "thumbnail"):
            with default_storage.open(getattr(item, field).name) as file:
                name = f"{study.folder}/former_pictures/{item.image_sha256}.jpg"
                copies[field] = default_storage.save(name, ContentFile(file.read()))
        study.former_pictures.create(image_sha256=item.image_sha256, **copies)


def _release_picture(item: Item) -> None:
    """Make the next of the item's duplicates the first of them."""
    if heir := item.duplicates.order_by("pk").first():
        if item.held_back:
            item.duplicates.update(held_back=True)
        Item.objects.filter(pk=heir.pk).update(duplicate_of=None)
        item.duplicates.update(duplicate_of=heir)


def _delete_unused_files(former: Item) -> None:
    """Items with the same image share its files."""
    same_image = Item.objects.filter(image_sha256=former.image_sha256)
    for field in ("image", "shown_image", "thumbnail"):
        name = getattr(former, field).name
        if not same_image.filter(**{field: name}).exists():
            transaction.on_commit(partial(default_storage.delete, name))
