"""A JSON Lines manifest as documents with their golds, for the benchmarks that need no study."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from annotator.document import Document, Example, Picture, WordClasses
from annotator.text import alt_keywords, repeats, text_keywords, withhold_caption

Gold = Literal["caption", "alt"]


@dataclass(frozen=True)
class Item:
    id: str
    split: str
    document: Document
    """With its caption."""
    alt: str


def read_manifest(path: Path) -> list[Item]:
    with path.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    return [
        Item(
            id=row.get("id", row["image"]),
            split=row.get("split", "test"),
            document=Document(
                title=row.get("title", ""),
                text=row["text"],
                caption=row.get("caption", ""),
                paragraphs_before_image=int(row.get("paragraphs_before_image", 0)),
                picture=Picture.from_path(path.parent / row["image"]),
            ),
            alt=row.get("alt", ""),
        )
        for row in rows
    ]


def examples(
    items: Iterable[Item], split: str, gold: Gold, word_classes: WordClasses = "nouns"
) -> list[Example]:
    """A split's items that have this gold, each as a system scored against it may see it (rule 8).

    For `caption` the caption is withheld. For `alt` it is seen, and an item whose caption repeats
    its alt text is left out.
    """
    found = []
    for item in items:
        if item.split != split:
            continue
        document = item.document
        if gold == "caption":
            keywords = text_keywords(document.caption, word_classes)
            document = withhold_caption(document)
        elif repeats(document.caption, item.alt):
            continue
        else:
            keywords = alt_keywords(item.alt, word_classes)
        if keywords:
            found.append(Example(document, frozenset(keywords)))
    return found
