"""What an outside system may see (rule 8), as a manifest with images."""

from pathlib import Path
from typing import Any

from annotator.document import Document
from annotator.text import withhold_caption
from goldstd.exchange.exports.card import write_card
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import copy_stored, write_json_lines
from goldstd.exchange.names import image_stem
from goldstd.models import Item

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
        copy_stored(item.shown_image, folder / record["image"])
    write_json_lines(folder / "items.jsonl", records)
    mode = "withheld" if source.withhold_captions else "seen"
    back = (
        f"Captions are {mode}. Write the system's keywords as a CSV of `item,rank,keyword`, and "
        f"score them with `goldstd import_run STUDY NAME FILE --caption {mode}`."
    )
    write_card(source, folder, [_ABOUT_INPUTS, back])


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
