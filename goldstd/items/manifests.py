"""A manifest's row, or an image of a COCO file, as an item."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from goldstd.core.errors import Refusal, check_storable, made_storable
from goldstd.core.wording import listed
from goldstd.files.folders import Folder
from goldstd.files.sheets import MAX_PARQUET_BYTES, Embedded
from goldstd.files.tables import Field, Row, Table, listed_headings
from goldstd.files.text import MAX_JSON_BYTES, parse_json, read_json
from goldstd.items.images import image_size
from goldstd.items.options import PAPERS_SIDES, SPLIT_NAMES, split_of_folder
from goldstd.items.storage import MAX_KEY_CHARACTERS, TEXTS, WORDS, Draft, text_remarks

_PLACE = "paragraphs_before_image"
_NEVER_NA = ("caption", "alt", "split", _PLACE)
FIELDS = (
    Field("image", "Image", required=True, also=("file_name", "image_file_name", "image_name")),
    Field("id", "Id"),
    Field("title", "Title"),
    Field("text", "Text"),
    Field("caption", "Caption"),
    Field("alt", "Alt text", also=("alt_text",)),
    Field("split", "Split"),
    Field("source_url", "Source's address"),
    Field("licence", "Licence", also=("license",)),
    Field("credit", "Credit"),
    Field("paragraphs_before_image", "Paragraphs before the image"),
)
# What our own imagefolder export adds to an item. Golds are derived from answers, never imported.
_EXPORTED = re.compile(
    r"(intuition|context|caption|alt)_(keywords|spellings|votes|status)|simulated"
)


@contextmanager
def open_manifest(folder: Folder, name: str, columns: Sequence[str]) -> Iterator[Table]:
    with folder.open(name, MAX_PARQUET_BYTES) as stream:
        yield Table(stream, name, FIELDS, columns)


def header_fault(folder: Folder, name: str, columns: Sequence[str]) -> Refusal | None:
    try:
        with open_manifest(folder, name, columns) as table:
            next(iter(table), None)
    except Refusal as refusal:
        return refusal
    return None


def image_cells(folder: Folder, name: str, columns: Sequence[str]) -> Iterator[str]:
    """Up to a fault, which reading the rows reports."""
    with suppress(Refusal), open_manifest(folder, name, columns) as table:
        yield from map(image_cell, table)


def image_cell(row: Row) -> str:
    """Empty if it holds no path."""
    with suppress(Refusal):
        return row["image"]
    return ""


def row_draft(
    row: Row, manifest: str, load: Callable[[str], tuple[bytes, str | None]], *, is_bare: bool
) -> Draft:
    """`manifest` is its path with its top folder. `load` gives an image and its folder's split."""
    if isinstance(cell := row.value("image"), Embedded):
        image, path = cell.content, cell.path or f"{PurePosixPath(manifest).stem}-{row.line}"
        split = None
    elif path := row["image"]:
        (image, split), path = load(path), re.sub(r"(?i)^(https?://[^?]*).*", r"\1", path)
    else:
        raise Refusal("the image cell is empty")
    fields, remarks = _fields(row)
    split = fields.get("split") or _shipped_split(manifest, path) or (split if is_bare else None)
    if is_bare:
        fields, remarks = {name: fields[name] for name in ("source_url", "licence", "credit")}, []
    if split:
        fields["split"] = split
    return Draft(
        key=row["id"] or PureWindowsPath(path).stem[:MAX_KEY_CHARACTERS],
        key_is_given=bool(row["id"]),
        image_path=path,
        image=image,
        fields=fields,
        remark=". ".join(remarks),
    )


def column_warnings(table: Table, row: Row) -> Iterator[str]:
    """Once the table has been read, with any of its rows."""
    kept = _extra(row) if _is_our_export(row) else table.unread
    dropped = [name for name in table.unread if name not in kept and name != "extra"]
    dropped += [name for name in kept if isinstance(row.cells.get(name), Embedded)]
    if dropped:
        yield f"{table.name}: these columns were not read: {listed_headings(dropped)}."
    if others := [name for name in table.unread if name in kept and name not in dropped]:
        no_text = "" if "text" in row else " No column was read as the text."
        yield (
            f"{table.name}: these columns were not read, only kept as other fields, which no "
            f"system sees: {listed_headings(others)}.{no_text}"
        )


def check_papers_size(image: bytes, name: str) -> None:
    width, height = image_size(image, name)
    if width not in PAPERS_SIDES or height not in PAPERS_SIDES:
        raise Refusal(
            f"{name} is {width} × {height} pixels, and the paper's filter keeps "
            f"{PAPERS_SIDES[0]} to {PAPERS_SIDES[-1]:,} a side"
        )


def _fields(row: Row) -> tuple[dict[str, Any], list[str]]:
    fields: dict[str, Any] = {name: re.sub(r"\r\n?", "\n", row[name]) for name in TEXTS}
    remarks = text_remarks(fields)
    # As a gold it would make "na" the right answer. Elsewhere it may be meant, and does less harm.
    if empty := [name for name in _NEVER_NA if row[name] == "NA"]:
        fields |= {name: "" for name in empty if name in fields}
        remarks.append(f"NA was read as an empty cell, as R writes one, in {listed(empty)}")
    if kept := [name for name in WORDS if fields[name] == "NA"]:
        remarks.append(f"NA was kept as the {listed(kept)}, though R writes it for an empty cell")
    if "text" in row and not fields["text"] and not _is_our_export(row):
        remarks.append("the text is empty")
    if (split := row["split"]) and "split" not in empty:
        if split.lower() not in SPLIT_NAMES:
            raise Refusal(f"the split must be train, dev or test, not “{split[:40]}”")
        fields["split"] = SPLIT_NAMES[split.lower()]
    place = row.whole_number(_PLACE) or 0
    if place > (paragraphs := len(re.split(r"\n\s*\n", fields["text"]))):
        fault = f"{_PLACE} is {place}, but the text has only {paragraphs}"
        remarks.append(f"{fault} (a blank line parts paragraphs)")
    return fields | {_PLACE: place, "extra": _extra(row)}, remarks


def _extra(row: Row) -> dict[str, Any]:
    others = row.others()
    if _is_our_export(row):
        with suppress(ValueError, TypeError, RecursionError):
            written = parse_json(others["extra"])
            rest = {k: v for k, v in others.items() if k != "extra" and not _EXPORTED.fullmatch(k)}
            as_text = json.dumps(written, ensure_ascii=False)
            check_storable(as_text.replace("\\u0000", "\0"), "extra")
            return dict(written | rest)
    return others


def _is_our_export(row: Row) -> bool:
    return {"file_name", "extra", "simulated"} <= row.cells.keys()


def _shipped_split(manifest: str, image: str) -> str | None:
    """Hugging Face names a folder for it, or a shard: train-00000-of-00002.parquet."""
    path = PurePosixPath(manifest.lower())
    if path.stem == "metadata":
        return split_of_folder(str(path.parent / image))
    if path.suffix == ".parquet":
        named = filter(None, map(SPLIT_NAMES.get, re.split(r"[-_. ]", path.stem)))
        return next(named, None) or split_of_folder(str(path))
    return None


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
