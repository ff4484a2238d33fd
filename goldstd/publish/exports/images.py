"""The formats with images: a system's inputs (rule 8), and a Hugging Face image folder."""

import re
from collections import defaultdict
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any

from annotator.document import Document
from annotator.text import withhold_caption
from goldstd.core.wording import listed
from goldstd.files.names import image_stem
from goldstd.models import Item
from goldstd.publish.exports import files
from goldstd.publish.exports.source import Source
from goldstd.reports.voting import ItemGold

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_JPEG_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
# These two say how colours are coded. At these lengths they have room for nothing else.
_JPEG_CODINGS = (b"\xff\xe0\x00\x10JFIF", b"\xff\xee\x00\x0eAdobe")


def without_metadata(data: bytes) -> tuple[bytes, str]:
    """The same picture at its full size, with the suffix for its file.

    A JPEG or PNG keeps its very pixels, unless its metadata turns it or changes its colours.
    """
    from annotator.vision.pixels import upright_rgb  # The other formats need no decoder.

    is_jpeg, picture = data.startswith(b"\xff\xd8"), upright_rgb(data)
    if is_jpeg or data.startswith(_PNG):
        bare = _bare_jpeg(data) if is_jpeg else _bare_png(data)
        if bare == data or upright_rgb(bare) == picture:
            return bare, ".jpg" if is_jpeg else ".png"
    out = BytesIO()
    if is_jpeg or data[4:8] == b"ftyp":  # HEIC and AVIF hold photos, which are huge as PNG.
        picture.save(out, "JPEG", quality=95, subsampling=0)
        return out.getvalue(), ".jpg"
    picture.save(out, "PNG")
    return out.getvalue(), ".png"


def _bare_jpeg(data: bytes) -> bytes:
    kept, end, in_scan = [data[:2]], 2, False
    while (found := _JPEG_SEGMENT.search(data, end)) and found[0] != b"\xff\xd9":
        start = found.start()
        if in_scan:
            kept.append(data[end:start])
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if found[0][1] < 0xE0 or data.startswith(_JPEG_CODINGS, start):
            kept.append(data[start:end])
        in_scan = found[0] == b"\xff\xda"
    if in_scan:
        kept.append(data[end : found.start() if found else None])
    return b"".join(kept) + b"\xff\xd9"


def _bare_png(data: bytes) -> bytes:
    kept, start, kind = [_PNG], len(_PNG), b""
    while start < len(data) and kind != b"IEND":
        end = start + 12 + int.from_bytes(data[start : start + 4])
        kind = data[start + 4 : start + 8]
        if kind in _PNG_PIXELS:
            kept.append(data[start:end])
        start = end
    return b"".join(kept)


NO_TEXT = "…"
"""Stands for a text that was nothing but the caption, so that its item still has one."""

_ABOUT_INPUTS = (
    "`items.jsonl` is a manifest of all that a system may see: each item's id, split, image, "
    "title, text and the image's place in it. It has no alt text, answers or golds. The `licence` "
    "and `credit` fields are for attribution, and no system should read them. An id that was made "
    "from the image's file name is replaced by one that tells nothing, which goldstd knows too."
)


def write_inputs(source: Source, folder: Path) -> None:
    records = []
    for item in source.each_item():
        records.append(record := input_record(item, source.withhold_captions))
        # Not the original, whose name and metadata may hold the caption or the alt text.
        files.copy(item.shown_image.path, folder / record["image"])
    files.write_json_lines(folder / "items.jsonl", records)
    mode = "withheld" if source.withhold_captions else "seen"
    back = (
        f"Captions are {mode}. Write the system's keywords as a CSV of `item,rank,keyword`, and "
        f"score them with `goldstd import_run STUDY NAME FILE --caption {mode}`."
    )
    files.write_card(source, folder, [_ABOUT_INPUTS, back])


def input_record(item: Item, withhold: bool) -> dict[str, Any]:
    page = withhold_caption(item.document()) if withhold else item.document()
    hidden = [item.alt, item.caption] if withhold else [item.alt]
    return {
        "id": item.blind_key,
        "split": item.split,
        "image": f"images/{image_stem(item.image_sha256)}.jpg",
        "title": page.title,
        "text": page.text or (NO_TEXT if item.text else ""),
        **({} if withhold else {"caption": page.caption}),
        "paragraphs_before_image": page.paragraphs_before_image,
        "licence": _without(item.licence, hidden),
        "credit": _without(item.credit, hidden),
    }


def _without(text: str, hidden: list[str]) -> str:
    """A credit often quotes the picture's description."""
    for quotation in hidden:
        text = withhold_caption(Document("", text, quotation)).text
    return text


_FOLDERS = {"train": "train", "dev": "validation", "test": "test"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:?\d\d)?)?)?")
_ABOUT_IMAGEFOLDER = """\
Images with the text of their pages and their gold keywords, for evaluating automatic image \
annotators. It was made with goldstd.

```python
from datasets import load_dataset

data = load_dataset("imagefolder", data_dir="THIS_FOLDER")
row = data["test"][0]
keywords = [word for word in row["intuition_keywords"].split("; ") if word]
```

## Fields

| field | holds |
| --- | --- |
| `image`, `id`, `title`, `text`, `caption`, `alt` | the item |
| `paragraphs_before_image` | the image's place in the text |
| `GOLD_keywords`, `GOLD_votes` | a gold's keywords and their votes, apart by `; ` |
| `GOLD_spellings` | the same keywords as they are shown, and not in normal form |
| `GOLD_status` | `complete`, `provisional`, or why the item has no such gold |
| `simulated` | whether a program made the answers |
| `licence`, `credit`, `source_url` | where the item came from |
| `extra` | the manifest's other fields, as JSON |

## Use

Score only items whose gold is `complete`. A system must not see the alt text, nor the caption \
when it is scored against the caption. The context gold holds only words that some system \
proposed, so a new system's other words are unjudged, and not known to be wrong."""


def write_imagefolder(source: Source, folder: Path) -> None:
    splits: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for item, golds in source.with_golds():
        image, suffix = without_metadata(item.read_image())
        file = folder / _FOLDERS[item.split] / (image_stem(item.image_sha256) + suffix)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(image)
        splits[file.parent.name].append({"file_name": file.name} | _record(source, item, golds))
    _write_metadata(source, folder, splits)
    sizes = [[split, len(splits[split])] for split in _FOLDERS.values() if split in splits]
    parts = [_ABOUT_IMAGEFOLDER, "## Splits", files.table(["split", "items"], sizes)]
    files.write_card(source, folder, parts, _front_matter(source))


def _write_metadata(source: Source, folder: Path, splits: dict[str, list[dict[str, Any]]]) -> None:
    """The loader takes a JSON field that holds only dates for times. Parquet states its types."""
    dated = set()
    for rows in splits.values():
        dated |= {name for name in rows[0] if all(_DATE.fullmatch(str(r[name])) for r in rows)}
    if dated and find_spec("pyarrow"):
        import pyarrow
        from pyarrow import parquet

        for split, rows in splits.items():
            table = pyarrow.Table.from_pylist(rows)
            parquet.write_table(table, folder / split / "metadata.parquet")
        return
    if dated:
        source.warnings.append(
            f"`datasets` will read {listed(sorted(dated))} as dates and times. To keep the text, "
            "install pyarrow and export again."
        )
    for split, rows in splits.items():
        files.write_json_lines(folder / split / "metadata.jsonl", rows)


def _record(source: Source, item: Item, golds: dict[str, ItemGold]) -> dict[str, Any]:
    """With no lists and no nulls.

    The loader guesses each field's type from a split's first rows, and refuses splits that differ.
    Usually only the test split has people's keywords.
    """
    record = {"id": item.key, **files.fields_in(item, files.PAGE)}
    for name, gold in golds.items():
        record[f"{name}_keywords"] = "; ".join(gold.keywords)
        record[f"{name}_spellings"] = "; ".join(map(source.spelt, gold.keywords))
        record[f"{name}_votes"] = "; ".join(map(str, gold.keywords.values()))
        record[f"{name}_status"] = gold.left_out or ("complete" if gold.full else "provisional")
    rest = {"extra": files.as_json(item.extra, sort_keys=True), "simulated": source.study.simulated}
    return record | files.fields_in(item, files.ATTRIBUTION) | rest


def _front_matter(source: Source) -> str:
    title = "".join(filter(str.isprintable, source.study.title))
    tags = ["image", "keywords", "synthetic"] if source.study.simulated else ["image", "keywords"]
    return (
        f"---\npretty_name: {files.as_json(title)}\nlicense: other\n"
        f"language: {files.as_json([source.study.language.code])}\n"
        f"task_categories: [image-to-text]\ntags: {files.as_json(tags)}\n---\n\n"
    )
