"""Answers from Label Studio's JSON exports, and from COCO's or Karpathy's captions."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from annotator.text import split_keywords
from goldstd.collect.answers import MOST_ENTRIES
from goldstd.collect.imports.layouts import ItemFinder
from goldstd.collect.imports.tables import UNKNOWN, FileAnswer, described, describer, shown_words
from goldstd.core.errors import Refusal, is_storable
from goldstd.files.findings import Findings, checked_text
from goldstd.files.names import IMAGE_FILE, unknown_item
from goldstd.files.text import opening, quoted, read_json
from goldstd.models import Task

FIELD_ADVICE = "Name the field that holds the keywords."
_TASK_OF_CONTROL = {"textarea": Task.INTUITION.value, "choices": Task.CONTEXT.value}


def label_studio_tasks(stream: IO[bytes], findings: Findings) -> list[Any] | None:
    """None if it is no export of Label Studio's. Any other JSON list is a table."""
    if not re.match(rb"\[\s*[{\]]", opening(stream)):
        return None
    tasks: list[Any] = read_json(stream, findings.name, findings.note)
    if tasks and not {"data", "annotations", "annotation_id"} & tasks[0].keys():
        return None
    for place, task in enumerate(tasks, start=1):
        if not (
            isinstance(task, dict)
            and isinstance(task.get("data"), dict)
            and _are_objects(task.get("annotations"))
            and all(_are_objects(annotation.get("result")) for annotation in task["annotations"])
        ):
            raise Refusal(
                f"{findings.name}: entry {place} is not a Label Studio task with its data and "
                "annotations. In Label Studio, export as JSON, not JSON-MIN."
            )
    return tasks


def read_label_studio(
    tasks: list[Any], items: ItemFinder, findings: Findings, field: str, item_in: str, server: int
) -> Iterator[FileAnswer]:
    """`field` names the control that holds the keywords, if the project has several.

    `item_in` names the one part of a task's data that is to say which item it is.
    """
    control, kind = _control(tasks, findings.name, field)
    for place, task in enumerate(tasks, start=1):
        where = f"{findings.name}, task {_number_of(task.get('id')) or place}"
        with findings.noting():
            data = task["data"]
            if not task["annotations"]:
                continue
            item_id, item_name = _item(data, item_in, where, items, findings)
            lists = _choice_lists(data) if kind == Task.CONTEXT else []
            shown = shown_words(lists[0], where, items.language) if len(lists) == 1 else None
            for annotation in task["annotations"]:
                number = _number_of(annotation.get("id")) or 0
                at = f"{where}, annotation {number}"
                if annotation.get("was_cancelled"):
                    findings.skip("skips", at, "the person skipped the task")
                    continue
                if not item_id:
                    findings.skip(UNKNOWN, at, unknown_item(item_name))
                    continue
                typed = _entries(annotation, control, at)
                # In a box that a person typed in, a comma starts a new keyword, as it does here.
                parts = map(split_keywords, typed) if kind == Task.INTUITION else [typed]
                words = list(dict.fromkeys(word for of in parts for word in of if word.strip()))
                person, round_ = _person(annotation, at, server), items.first_round(item_id, kind)
                as_typed = None if typed == words else typed
                yield FileAnswer(at, number, item_id, person, kind, words, round_, as_typed, shown)


def _number_of(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 10**15 else None


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _control(tasks: list[Any], name: str, field: str) -> tuple[str, str]:
    """The control's name and its task. An answer of "none" does not show either by itself."""
    results = [each for task in tasks for of in task["annotations"] for each in of["result"]]
    kinds = ((str(n.get("from_name")), _TASK_OF_CONTROL.get(str(n.get("type")))) for n in results)
    controls = {control: kind for control, kind in kinds if kind}
    if field in controls:
        return field, controls[field]
    if len(controls) == 1 and not field:
        return controls.popitem()
    if controls:
        raise Refusal(
            f"{name} has answers in the fields {', '.join(map(quoted, sorted(controls)[:10]))}. "
            f"{FIELD_ADVICE}"
        )
    if not results and any(_choice_lists(task["data"]) for task in tasks):
        return field, Task.CONTEXT.value
    raise Refusal(f"{name} holds no answer to a TextArea or a Choices control.")


def _item(
    data: dict[str, Any], item_in: str, where: str, items: ItemFinder, findings: Findings
) -> tuple[int | None, str]:
    """With the name to blame if there is none. An `id` may be no more than a row's number."""
    texts = {key: str(value) for key, value in data.items() if isinstance(value, str | int)}
    if item_in:
        return items.find(where, name := texts.get(item_in, "")), name
    ids = [texts[key] for key in ("item", "id") if texts.get(key)]
    files = list(filter(IMAGE_FILE.search, texts.values()))
    paths = [texts["image"]] if "image" in texts else files
    image = next(filter(items.with_image, paths), paths[0] if paths else "")
    pictured = items.with_image(image)
    for name in ids:
        if not (named := items.with_id(name)):
            continue
        if pictured and named not in pictured:
            raise Refusal(
                f"{where}: its id and its image name different items: {items.key(named)}, and "
                f"{items.key(pictured[0])} whose image is {quoted(image)}. Correct or remove the id"
            )
        if image and not pictured:
            message = f"no item has the image {quoted(image)}, so it went by the id {quoted(name)}"
            findings.warn("tasks whose image is unknown", where, message)
        return named, name
    name = next(filter(items.with_image, [*ids, image]), image or next(iter(ids), ""))
    return items.one_of(where, name, items.with_image(name)), name


def _choice_lists(data: dict[str, Any]) -> list[list[str]]:
    """What could fill `<Choices value="$candidates">`."""
    return [
        [choice["value"] for choice in value]
        for value in data.values()
        if value and _are_objects(value) and all(isinstance(c.get("value"), str) for c in value)
    ]


def _entries(annotation: dict[str, Any], control: str, where: str) -> list[str]:
    entries = []
    for result in annotation["result"]:
        if str(result.get("from_name")) == control:
            value = result.get("value")
            given = value.get("text", value.get("choices")) if isinstance(value, dict) else None
            if not isinstance(given, list) or not all(isinstance(each, str) for each in given):
                raise Refusal(f"{where}: value.text or value.choices must be a list of words")
            entries += [checked_text(entry, where) for entry in given]
    if len(entries) > MOST_ENTRIES:
        raise Refusal(f"{where}: has more than the {MOST_ENTRIES:,} keywords allowed")
    return entries


def _person(annotation: dict[str, Any], where: str, server: int) -> str:
    """By number, which both kinds of export have. Names and e-mail addresses are not kept."""
    person = annotation.get("completed_by")
    if (number := _number_of(person.get("id") if isinstance(person, dict) else person)) is None:
        raise Refusal(f"{where}: completed_by does not give the number of the person who answered")
    return f"label-studio-{server}-{number}" if server > 1 else f"label-studio-{number}"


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
