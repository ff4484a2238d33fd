from collections.abc import Sequence
from typing import Any

from django.core.files import File
from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from goldstd.core.options import option
from goldstd.items import corrections, sheet, splits
from goldstd.items.importing import import_jobs, start_import
from goldstd.items.options import ImportOptions, NewSplit
from goldstd.items.storage import MAX_FIELD_CHARACTERS, MAX_TEXT_CHARACTERS
from goldstd.models import ImportNote, Item, Job, Split, Study
from goldstd.models.items import DOUBTFUL
from goldstd.web.routes import Routes

_WRITABLE = (*corrections.CORRECTABLE, "held_back")


class ItemSerializer(serializers.ModelSerializer[Item]):
    """`id` is its number in addresses; `key` is its id in manifests and exports."""

    doubts = serializers.ListField(
        child=serializers.ChoiceField(Item.Doubt.choices), read_only=True
    )

    class Meta:
        model = Item
        fields = ["id", "key", "split", *_WRITABLE, "image_name", "image_sha256", "duplicate_of"]
        fields += ["doubts", "source_url", "licence", "credit", "extra"]
        read_only_fields = [name for name in fields if name not in _WRITABLE]
        extra_kwargs: dict[str, dict[str, Any]] = {
            **{name: {"max_length": MAX_FIELD_CHARACTERS} for name in ("title", "caption", "alt")},
            "text": {"max_length": MAX_TEXT_CHARACTERS, "trim_whitespace": False},
            "paragraphs_before_image": {"max_value": 10**6},
        }


class ImportNoteSerializer(serializers.ModelSerializer[ImportNote]):
    class Meta:
        model = ImportNote
        fields = ["skipped", "message"]


api = Routes("items", gives=ItemSerializer, prefix="studies/<str:study>/items/")


@api("GET")
def list_items(
    study: Study,
    *,
    split: str | None = option(None, choices=Split.values),
    key: str | None = None,
    held_back: bool | None = None,
    doubtful: bool | None = option(None, "Whether it has `doubts` or repeats a picture."),
) -> QuerySet[Item]:
    """The study's items, in the order of import."""
    wanted = {"split": split, "key": key, "held_back": held_back}
    items = study.items.filter(**{name: each for name, each in wanted.items() if each is not None})
    if doubtful is not None:
        items = items.filter(DOUBTFUL if doubtful else ~DOUBTFUL)
    return items.order_by("pk")


@api("GET <int:pk>/")
def get_item(study: Study, pk: int) -> Item:
    """One item."""
    return get_object_or_404(study.items, pk=pk)


@api("PATCH <int:pk>/", takes=ItemSerializer)
def change_item(study: Study, pk: int, given: dict[str, Any]) -> Item:
    """Change the fields given. Once a run or a task rests on the item, only `held_back` can."""
    item, held_back = get_item(study, pk), given.pop("held_back", None)
    if any(getattr(item, name) != value for name, value in given.items()):
        corrections.correct_item(item, given)
    if held_back is not None:
        sheet.act_on(study, [pk], "hold_back" if held_back else "release")
    return get_item(study, pk)


@api("DELETE <int:pk>/")
def remove_item(study: Study, pk: int) -> None:
    """Remove an item. 409 once a run or a ballot rests on it."""
    corrections.remove_item(get_item(study, pk))


@api("POST selection/")
def act_on_items(study: Study, given: sheet.Selection) -> sheet.Outcome:
    """Remove, hold back or release several items, by `id`. Each is `done` or `refused`."""
    return sheet.act_on(study, given.items, given.action)


@api("GET <int:pk>/image/", media="image/*")
def get_image(study: Study, pk: int) -> FileResponse:
    """The image file as it was imported."""
    return FileResponse(get_item(study, pk).image.open("rb"), as_attachment=True)


@api("PUT <int:pk>/image/")
def replace_image(study: Study, pk: int, *, image: File[bytes]) -> Job:
    """Replace the image. 409 once a run or a ballot rests on the item."""
    return corrections.start_image_replacement(get_item(study, pk), image)


@api("POST split/")
def split_items(study: Study, given: NewSplit) -> Job:
    """Split all the items again. 409 once a system has run or a task has opened."""
    return splits.start_split(study, given.ratio, given.seed)


@api("POST imports/")
def import_items(
    study: Study,
    given: ImportOptions,
    *,
    files: Sequence[File[bytes]] = option((), "Zips, photos, tables, data sets and saved pages."),
    urls: Sequence[str] = (),
) -> Job:
    """Import items. The job's result counts `added`, `already_there` and `skipped`."""
    return start_import(study, [*files, *urls], given)


@api("GET imports/<int:pk>/report/", gives=ImportNoteSerializer)
def import_report(study: Study, pk: int) -> QuerySet[ImportNote]:
    """What an import skipped and why, and what else it noticed. The id is its job's."""
    return get_object_or_404(import_jobs(study), pk=pk).notes.order_by("pk")
