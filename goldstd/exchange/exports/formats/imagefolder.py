"""A Hugging Face image folder with its data card."""

import re
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from goldstd.exchange.exports.card import table, write_card
from goldstd.exchange.exports.pictures import without_metadata
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import (
    ATTRIBUTION,
    as_json,
    fields_in,
    in_key_order,
    write_json_lines,
)
from goldstd.exchange.names import image_stem
from goldstd.golds.item_gold import ItemGold
from goldstd.models import Item
from goldstd.wording import listed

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
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(image)
        record = {
            "file_name": file.name,
            **_record(item, golds),
            "simulated": source.study.simulated,
        }
        splits[file.parent.name].append(record)
    _write_metadata(source, folder, splits)
    sizes = [[split, len(splits[split])] for split in _FOLDERS.values() if split in splits]
    parts = [_ABOUT_IMAGEFOLDER, "## Splits", table(["split", "items"], sizes)]
    write_card(source, folder, parts, _front_matter(source))


def _write_metadata(source: Source, folder: Path, splits: dict[str, list[dict[str, Any]]]) -> None:
    """The loader takes a JSON field that holds only dates for times. Parquet states its types."""
    dated = {
        name
        for rows in splits.values()
        for name in rows[0]
        if all(_DATE.fullmatch(str(row[name])) for row in rows)
    }
    if dated and find_spec("pyarrow"):
        import pyarrow
        from pyarrow import parquet

        for split, rows in splits.items():
            parquet.write_table(
                pyarrow.Table.from_pylist(rows), folder / split / "metadata.parquet"
            )
        return
    if dated:
        source.warnings.append(
            f"`datasets` will read {listed(sorted(dated))} as dates and times. To keep the text, "
            "install pyarrow and export again."
        )
    for split, rows in splits.items():
        write_json_lines(folder / split / "metadata.jsonl", rows)


def _record(item: Item, golds: dict[str, ItemGold]) -> dict[str, Any]:
    """With no lists and no nulls.

    The loader guesses each field's type from a split's first rows, and refuses splits that differ.
    Usually only the test split has people's keywords.
    """
    record = {"id": item.key} | fields_in(item, "title text caption alt paragraphs_before_image")
    for name, gold in golds.items():
        record[f"{name}_keywords"] = "; ".join(gold.keywords)
        record[f"{name}_votes"] = "; ".join(map(str, gold.keywords.values()))
        record[f"{name}_status"] = gold.left_out or ("complete" if gold.full else "provisional")
    return record | fields_in(item, ATTRIBUTION) | {"extra": as_json(in_key_order(item.extra))}


def _front_matter(source: Source) -> str:
    title = "".join(filter(str.isprintable, source.study.title))
    tags = ["image", "keywords", "synthetic"] if source.study.simulated else ["image", "keywords"]
    return (
        f"---\npretty_name: {as_json(title)}\nlicense: other\n"
        f"task_categories: [image-to-text]\ntags: {as_json(tags)}\n---\n\n"
    )
