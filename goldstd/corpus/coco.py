"""The images of a COCO file, or of Karpathy's, as items. Their descriptions are answers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from goldstd.corpus.folders import Folder
from goldstd.corpus.options import SPLIT_NAMES
from goldstd.corpus.storage import MAX_KEY_CHARACTERS, Draft
from goldstd.corpus.textfiles import MAX_JSON_BYTES, json_values
from goldstd.errors import Refusal
from goldstd.storable import check_storable

_LIST = re.compile(rb'"(images|annotations)"\s*:\s*\[\s*\{')
_FIELD = re.compile(rb'"(file_?name|image_id)"\s*:')


def is_coco(head: bytes) -> bool:
    """By the ASCII among a file's first bytes."""
    return bool(head.startswith(b"{") and _LIST.search(head) and _FIELD.search(head))


def images(folder: Folder, name: str) -> Iterator[Any]:
    return _members(folder, name, "images.item")


def licences(folder: Folder, name: str) -> dict[str, str]:
    """Each licence's name and address, by its id."""
    listed = next(_members(folder, name, "licenses"), None)
    return {
        _text(each, "id"): ", ".join(filter(None, [_text(each, "name"), _text(each, "url")]))
        for each in (listed if isinstance(listed, list) else [])
    }


def file_names(folder: Folder, name: str) -> Iterator[str]:
    """Up to a fault, which `images` reports."""
    with suppress(Refusal):
        for image in images(folder, name):
            with suppress(Refusal):
                yield file_name(image)


def file_name(image: Any) -> str:
    if not (name := _text(image, "file_name") or _text(image, "filename")):
        raise Refusal("it has no file_name")
    return name


def draft(image: Any, data: bytes, licences: dict[str, str], split: str | None) -> Draft:
    """`split` is that of its folder."""
    name, licence = file_name(image), _text(image, "license")
    is_unlisted = licence and licence not in licences
    key = _text(image, "id") or _text(image, "cocoid") or _text(image, "file_name")
    split = SPLIT_NAMES.get(_text(image, "split").lower(), split)
    return Draft(
        key=(key or PurePosixPath(name).stem)[:MAX_KEY_CHARACTERS],
        # Files that were not cut from one data set each number their images from 1.
        key_is_given=False,
        image_path=name,
        image=data,
        fields={
            "licence": licences.get(licence, ""),
            "source_url": _text(image, "flickr_url") or _text(image, "coco_url"),
            **({"split": split} if split else {}),
        },
        remark=f"its licence, {licence[:40]}, is not among the file's licenses"
        if is_unlisted
        else "",
    )


def _text(record: Any, field: str) -> str:
    value = record.get(field) if isinstance(record, dict) else None
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # As a data frame writes an id.
    text = "" if value is None else str(value).strip()
    check_storable(text, field)
    return text


def _members(folder: Folder, name: str, prefix: str) -> Iterator[Any]:
    with folder.open(name, MAX_JSON_BYTES) as stream:
        yield from json_values(stream, name, prefix)
