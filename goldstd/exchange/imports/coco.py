"""Captions in COCO's or Karpathy's JSON. The file names no people, so each description is one."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from goldstd.corpus.textfiles import json_values, opening
from goldstd.errors import Refusal
from goldstd.exchange.imports.answer_table import FileAnswer, described, describer
from goldstd.exchange.imports.findings import Findings
from goldstd.exchange.imports.item_finder import ItemFinder
from goldstd.exchange.imports.item_names import unknown_item

_LONGEST_ID = 80


def is_coco(stream: IO[bytes]) -> bool:
    start = opening(stream)
    has_list = re.search(rb'"(images|annotations|licenses)"\s*:\s*\[', start)
    is_json_lines = re.search(rb"\}\s*\n\s*\{|\"(item|keyword)\"\s*:", start)
    return start.startswith(b"{") and bool(has_list) and not is_json_lines


def read_coco(stream: IO[bytes], items: ItemFinder, findings: Findings) -> Iterator[FileAnswer]:
    name = findings.name
    if b'"sentences"' in opening(stream):
        yield from _read_karpathy(stream, items, findings)
        return
    files = {
        _id(image, "id"): image["file_name"]
        for image in json_values(stream, name, "images.item")
        if isinstance(image, dict) and isinstance(image.get("file_name"), str)
    }
    so_far: Counter[str] = Counter()
    for place, entry in enumerate(json_values(stream, name, "annotations.item", findings.note), 1):
        if place == 1 and isinstance(entry, dict) and "caption" not in entry:
            raise Refusal(f"{name} has no captions. Import COCO's captions_*.json instead.")
        with findings.noting():
            image, number = _id(entry, "image_id"), _id(entry, "id")
            where = f"{name}, annotation {number}" if number else f"{name}, entry {place}"
            if not image or not isinstance(caption := entry.get("caption"), str):
                raise Refusal(f"{where}: needs an image_id, and a caption that is text")
            so_far[image] += 1
            file = files.get(image, "")
            person = f"coco-{image}-{number or so_far[image]}"
            if item_id := _item(items, where, image, file):
                yield from described(where, place, item_id, person, caption, findings)
            else:
                findings.skip("answers to an unknown item", where, unknown_item(file or image))


def _read_karpathy(
    stream: IO[bytes], items: ItemFinder, findings: Findings
) -> Iterator[FileAnswer]:
    """People are named as from the data set's own captions, so that the two never add up."""
    for place, image in enumerate(json_values(stream, findings.name, "images.item"), 1):
        where = f"{findings.name}, image {place}"
        with findings.noting():
            match image:
                case {"filename": str(file), "sentences": list(sentences)}:
                    coco_id = _id(image, "cocoid")
                    item_id = _item(items, where, coco_id, file)
                case _:
                    raise Refusal(f"{where}: needs a filename and a list of sentences")
            for number, sentence in enumerate(sentences, 1):
                if not isinstance(sentence, dict) or not isinstance(sentence.get("raw"), str):
                    raise Refusal(f"{where}: each sentence needs its raw text")
                if not item_id:
                    findings.skip("answers to an unknown item", where, unknown_item(file))
                    continue
                person = f"coco-{coco_id}-{_id(sentence, 'sentid') or number}"
                person = person if coco_id else describer(items, item_id, number)
                yield from described(where, place, item_id, person, sentence["raw"], findings)


def _item(items: ItemFinder, where: str, image: str, file: str) -> int | None:
    """By the file's name, since data sets that only borrow the format each count from 1."""
    if not file:
        return items.find(where, image)
    found, by_id = items.with_image(file), items.with_id(image)
    is_cocos_own = image.zfill(12) in file
    if by_id and (by_id in found or (is_cocos_own and not found)):
        return by_id
    return items.one_of(where, file, found)


def _id(record: Any, field: str) -> str:
    value = record.get(field) if isinstance(record, dict) else None
    text = str(value) if isinstance(value, str | int) else ""
    return text if text.isprintable() and len(text) <= _LONGEST_ID else ""
