"""Captions in COCO's or Karpathy's JSON. The file names no people, so each description is one."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from goldstd.errors import Refusal
from goldstd.exchange.imports.answer_table import UNKNOWN, FileAnswer, described, describer
from goldstd.exchange.imports.findings import Findings
from goldstd.exchange.imports.item_finder import ItemFinder
from goldstd.exchange.imports.item_names import unknown_item
from goldstd.storable import is_storable


def read_captions(document: Any, items: ItemFinder, findings: Findings) -> Iterator[FileAnswer]:
    """COCO's JSON or Karpathy's. They name no people, so each description is one."""
    name, so_far = findings.name, Counter[str]()
    images, annotations = (
        found if isinstance(found := document.get(key), list) else []
        for key in ("images", "annotations")
    )
    if images and isinstance(images[0], dict) and "sentences" in images[0]:
        yield from _read_karpathy(images, items, findings)
        return
    if annotations and isinstance(annotations[0], dict) and "caption" not in annotations[0]:
        raise Refusal(f"{name} has no captions. Import COCO's captions_*.json instead.")
    files = {_id(each, "id"): _id(each, "file_name", longest=4000) for each in images}
    for place, entry in enumerate(annotations, 1):
        with findings.noting():
            image, number = _id(entry, "image_id"), _id(entry, "id")
            where = f"{name}, annotation {number}" if number else f"{name}, entry {place}"
            if not image or not isinstance(caption := entry.get("caption"), str):
                raise Refusal(f"{where}: needs an image_id, and a caption that is text")
            so_far[image] += 1
            person, file = f"coco-{image}-{number or so_far[image]}", files.get(image, "")
            if item_id := _coco_item(items, where, image, file):
                yield from described(where, place, item_id, person, caption, findings)
            else:
                findings.skip(UNKNOWN, where, unknown_item(file or image))


def _read_karpathy(
    images: list[Any], items: ItemFinder, findings: Findings
) -> Iterator[FileAnswer]:
    """People are named as from the data set's own captions, so that the two never add up."""
    for place, image in enumerate(images, 1):
        where = f"{findings.name}, image {place}"
        with findings.noting():
            match image:
                case {"filename": str(file), "sentences": list(sentences)}:
                    coco_id = _id(image, "cocoid")
                    item_id = _coco_item(items, where, coco_id, file)
                case _:
                    raise Refusal(f"{where}: needs a filename and a list of sentences")
            for number, sentence in enumerate(sentences, 1):
                if not isinstance(sentence, dict) or not isinstance(sentence.get("raw"), str):
                    raise Refusal(f"{where}: each sentence needs its raw text")
                if not item_id:
                    findings.skip(UNKNOWN, where, unknown_item(file))
                    continue
                person = f"coco-{coco_id}-{_id(sentence, 'sentid') or number}"
                person = person if coco_id else describer(items, item_id, number)
                yield from described(where, place, item_id, person, sentence["raw"], findings)


def _coco_item(items: ItemFinder, where: str, image: str, file: str) -> int | None:
    """By the file's name, since data sets that only borrow the format each count from 1."""
    if not file:
        return items.find(where, image)
    found, by_id = items.with_image(file), items.with_id(image)
    is_cocos_own = image.zfill(12) in file
    if by_id and (by_id in found or (is_cocos_own and not found)):
        return by_id
    return items.one_of(where, file, found)


def _id(record: Any, field: str, longest: int = 80) -> str:
    value = record.get(field) if isinstance(record, dict) else None
    text = str(value) if isinstance(value, str | int) else ""
    return text if is_storable(text) and len(text) <= longest else ""
