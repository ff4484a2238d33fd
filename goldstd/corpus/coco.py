"""The images of a COCO file, or of Karpathy's, as items. Their descriptions are answers."""

from pathlib import PurePosixPath
from typing import Any

from goldstd.corpus.folders import Folder
from goldstd.corpus.options import SPLIT_NAMES
from goldstd.corpus.storage import MAX_KEY_CHARACTERS, Draft
from goldstd.corpus.textfiles import MAX_JSON_BYTES, read_json
from goldstd.storable import made_storable


def read_coco(folder: Folder, name: str) -> tuple[list[Any], dict[str, str]]:
    """Its images, and each licence's name and address by its id."""
    with folder.open(name, MAX_JSON_BYTES) as stream:
        document = read_json(stream, name)
    images, licences = (
        found if isinstance(found := document.get(key), list) else []
        for key in ("images", "licenses")
    )
    return images, {
        _text(each, "id"): ", ".join(filter(None, [_text(each, "name"), _text(each, "url")]))
        for each in licences
    }


def coco_file_name(image: Any) -> str:
    return _text(image, "file_name") or _text(image, "filename")


def coco_draft(image: Any, data: bytes, licences: dict[str, str], split: str | None) -> Draft:
    """`split` is that of its folder."""
    name, licence = coco_file_name(image), _text(image, "license")
    remark = f"its licence, {licence[:40]}, is not among the file's licenses"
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
        remark=remark if licence and licence not in licences else "",
    )


def _text(record: Any, field: str) -> str:
    value = record.get(field) if isinstance(record, dict) else None
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # As a data frame writes an id.
    return "" if value is None else made_storable(str(value).strip())
