"""Correcting and removing an item, until a run or a ballot rests on it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet

from goldstd.corpus.counts import recount
from goldstd.database import study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.models import Ballot, Item, Output, Run

CORRECTABLE = ("title", "caption", "alt", "paragraphs_before_image")
_FILES = ("image", "shown_image", "thumbnail")


def same_picture(item: Item) -> QuerySet[Item]:
    """The study's other items that show it."""
    showing = Q(pk=item.picture_id) | Q(duplicate_of=item.picture_id)
    return Item.objects.filter(showing).exclude(pk=item.pk).only("key", "split").order_by("pk")


def why_fixed(item: Item) -> str:
    """Why the item can no longer change; empty if it can."""
    if Ballot.objects.filter(picture=item.picture_id, study=item.study_id).exists():
        return "A task has opened with this picture, so the item can no longer change."
    running = Run.objects.filter(study=item.study_id, state=Run.State.RUNNING)
    if Output.objects.filter(item=item).exists() or running.exists():
        return "A run rests on this item, so it can no longer change."
    return ""


def correct_item(item: Item, changes: Mapping[str, Any]) -> None:
    with _changing(item):
        for name, value in changes.items():
            setattr(item, name, value.replace("\r\n", "\n") if isinstance(value, str) else value)
        item.save(update_fields=list(changes))


def replace_image(item: Item, data: bytes, name: str) -> None:
    # Too heavy for the web process, which needs only the rest of this module.
    from goldstd.corpus.adding import StudyPictures
    from goldstd.corpus.storage import store_image

    image = store_image(item.study, data, name)
    pictures = StudyPictures(item.study, without=item.pk)
    with _changing(item):
        heir = _release_picture(item)
        first = pictures.find(image["fingerprint"])
        Item.objects.filter(pk=item.pk).update(
            duplicate_of=heir if first == item.pk else first, **image
        )
        _delete_unused_files(item)


def remove_item(item: Item) -> None:
    with _changing(item):
        _release_picture(item)
        item.delete()
        recount(item.study)
        _delete_unused_files(item)


@contextmanager
def _changing(item: Item) -> Iterator[None]:
    with study_transaction(item.study_id):
        try:
            item.refresh_from_db()
        except Item.DoesNotExist:
            raise Refusal("This item has been removed.") from None
        if reason := why_fixed(item):
            raise Conflict(reason)
        yield


def _release_picture(item: Item) -> int | None:
    """Make the next of the item's duplicates the first of them, and return its id."""
    heir = item.duplicates.order_by("pk").values_list("pk", flat=True).first()
    if heir:
        Item.objects.filter(pk=heir).update(duplicate_of=None)
        item.duplicates.update(duplicate_of=heir)
    return heir


def _delete_unused_files(former: Item) -> None:
    """Items with the same image share its files."""
    same_image = Item.objects.filter(image_sha256=former.image_sha256)
    for field in _FILES:
        name = getattr(former, field).name
        if not same_image.filter(**{field: name}).exists():
            transaction.on_commit(partial(default_storage.delete, name))
