"""A Hugging Face image folder with its data card."""

import json
import re
from collections import Counter
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from goldstd.exchange.exports.card import table, write_card
from goldstd.exchange.exports.pictures import without_metadata
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import as_json, attribution, in_key_order, open_text
from goldstd.exchange.names import image_stem
from goldstd.golds.item_gold import ItemGold
from goldstd.models import Item
from goldstd.wording import listed

_FOLDERS = {"train": "train", "dev": "validation", "test": "test"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:?\d\d)?)?)?")
_ABOUT = """\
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


def write(source: Source, folder: Path) -> None:
    sizes: Counter[str] = Counter()
    only_dates: dict[str, set[str]] = {}
    with ExitStack() as stack:
        files: dict[str, IO[str]] = {}
        for page in source.pages_with_golds():
            for item, golds in page.items():
                split = _FOLDERS[item.split]
                if split not in files:
                    files[split] = stack.enter_context(open_text(folder / split / "metadata.jsonl"))
                image, suffix = without_metadata(item.read_image())
                record = {"file_name": image_stem(item.image_sha256) + suffix} | _record(
                    item, golds
                )
                record["simulated"] = source.study.simulated
                (folder / split / record["file_name"]).write_bytes(image)
                files[split].write(as_json(record) + "\n")
                sizes[split] += 1
                dates = {name for name, value in record.items() if _DATE.fullmatch(str(value))}
                only_dates[split] = only_dates.get(split, dates) & dates
    if dated := set().union(*only_dates.values()):
        _keep_as_text(source, folder, sorted(dated))
    splits = [split for split in _FOLDERS.values() if sizes[split]]
    size_table = table(["split", "items"], [[split, sizes[split]] for split in splits])
    write_card(source, folder, [_ABOUT, "## Splits", size_table], _front_matter(source))


def _keep_as_text(source: Source, folder: Path, fields: list[str]) -> None:
    """The loader takes a JSON field that holds only dates for times. Parquet states its types."""
    if not find_spec("pyarrow"):
        source.warnings.append(
            f"`datasets` will read {listed(fields)} as dates and times. To keep the text, install "
            "pyarrow and export again."
        )
        return
    import pyarrow
    from pyarrow import parquet

    for lines in list(folder.glob("*/metadata.jsonl")):
        rows = [json.loads(line) for line in lines.read_bytes().splitlines()]
        parquet.write_table(pyarrow.Table.from_pylist(rows), lines.with_suffix(".parquet"))
        lines.unlink()


def _record(item: Item, golds: dict[str, ItemGold]) -> dict[str, Any]:
    """With no lists and no nulls.

    The loader guesses each field's type from a split's first rows, and refuses splits that differ.
    Usually only the test split has people's keywords.
    """
    record = {
        "id": item.key,
        "title": item.title,
        "text": item.text,
        "caption": item.caption,
        "alt": item.alt,
        "paragraphs_before_image": item.paragraphs_before_image,
    }
    for name, gold in golds.items():
        record[f"{name}_keywords"] = "; ".join(gold.keywords)
        record[f"{name}_votes"] = "; ".join(map(str, gold.keywords.values()))
        record[f"{name}_status"] = gold.left_out or ("complete" if gold.full else "provisional")
    return record | attribution(item) | {"extra": as_json(in_key_order(item.extra))}


def _front_matter(source: Source) -> str:
    title = "".join(filter(str.isprintable, source.study.title))
    tags = ["image", "keywords", *["synthetic"] * source.study.simulated]
    return (
        f"---\npretty_name: {as_json(title)}\nlicense: other\n"
        f"task_categories: [image-to-text]\ntags: {as_json(tags)}\n---\n\n"
    )
