"""Answers from Label Studio's JSON exports, plain or snapshot."""

import re
from collections.abc import Iterator
from typing import IO, Any

from annotator.text import split_keywords
from goldstd.collect.keywords import MOST_ENTRIES
from goldstd.corpus.textfiles import json_values, opening
from goldstd.errors import Refusal
from goldstd.exchange.imports.answer_table import FileAnswer, shown_words
from goldstd.exchange.imports.cells import checked_keyword
from goldstd.exchange.imports.findings import Findings, quoted
from goldstd.exchange.imports.item_finder import ItemFinder
from goldstd.exchange.imports.item_names import IMAGE_FILE, unknown_item
from goldstd.models import Task

FIELD_ADVICE = "Name the field that holds the keywords."
_TASK_OF_CONTROL = {"textarea": Task.INTUITION.value, "choices": Task.CONTEXT.value}


def is_label_studio(stream: IO[bytes], name: str) -> bool:
    """Any other JSON list is a table."""
    if not re.match(rb"\[\s*[{\]]", opening(stream)):
        return False
    first: dict[str, Any] = next(json_values(stream, name, "item"), {"data": {}})
    return bool({"data", "annotations", "annotation_id"} & first.keys())


def read_label_studio(
    stream: IO[bytes], items: ItemFinder, findings: Findings, field: str, item_in: str, server: int
) -> Iterator[FileAnswer]:
    """`field` names the control that holds the keywords, if the project has several.

    `item_in` names the one part of a task's data that is to say which item it is.
    """
    control, kind = _control(stream, findings, field)
    for where, task in _tasks(stream, findings):
        with findings.noting():
            data = task["data"]
            if not task["annotations"]:
                continue
            item_id, item_name = _item(data, item_in, where, items, findings)
            lists = _choice_lists(data) if kind == Task.CONTEXT else []
            shown = shown_words(lists[0], where) if len(lists) == 1 else None
            for annotation in task["annotations"]:
                number = annotation.get("id")
                number = number if isinstance(number, int) and 0 <= number < 10**15 else 0
                at = f"{where}, annotation {number}"
                if annotation.get("was_cancelled"):
                    findings.skip("skips", at, "the person skipped the task")
                    continue
                if not item_id:
                    findings.skip("answers to an unknown item", at, unknown_item(item_name))
                    continue
                typed = _entries(annotation, control, at)
                parts = [part for entry in typed for part in _keywords(entry, kind)]
                keywords = list(dict.fromkeys(parts))
                yield FileAnswer(
                    at,
                    number,
                    item_id,
                    _person(annotation, at, server),
                    kind,
                    keywords,
                    round=items.first_round(item_id, kind),
                    typed=None if typed == keywords else typed,
                    shown=shown,
                )


def _tasks(stream: IO[bytes], findings: Findings) -> Iterator[tuple[str, dict[str, Any]]]:
    name = findings.name
    for place, task in enumerate(json_values(stream, name, "item", findings.note), start=1):
        if not _is_task(task):
            raise Refusal(
                f"{name}: entry {place} is not a Label Studio task with its data and "
                "annotations. In Label Studio, export as JSON, not JSON-MIN."
            )
        number = task.get("id")
        yield f"{name}, task {number if isinstance(number, int) else place}", task


def _is_task(task: Any) -> bool:
    return (
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and _are_objects(task.get("annotations"))
        and all(_are_objects(annotation.get("result")) for annotation in task["annotations"])
    )


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _control(stream: IO[bytes], findings: Findings, field: str) -> tuple[str, str]:
    """The control's name and its task. An answer of "none" does not show either by itself."""
    name = findings.name
    controls: dict[str, str] = {}
    has_choices = has_results = False
    for _, task in _tasks(stream, findings):
        has_choices = has_choices or bool(_choice_lists(task["data"]))
        for annotation in task["annotations"]:
            for result in annotation["result"]:
                has_results = True
                if kind := _TASK_OF_CONTROL.get(str(result.get("type"))):
                    controls[str(result.get("from_name"))] = kind
    if field in controls:
        return field, controls[field]
    if len(controls) == 1 and not field:
        return controls.popitem()
    if controls:
        raise Refusal(
            f"{name} has answers in the fields {', '.join(map(quoted, sorted(controls)[:10]))}. "
            f"{FIELD_ADVICE}"
        )
    if has_choices and not has_results:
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
    paths = (
        [texts["image"]] if "image" in texts else list(filter(IMAGE_FILE.search, texts.values()))
    )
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
            entries += [checked_keyword(entry, where) for entry in given]
    if len(entries) > MOST_ENTRIES:
        raise Refusal(f"{where}: has more than the {MOST_ENTRIES:,} keywords allowed")
    return entries


def _keywords(entry: str, task: str) -> list[str]:
    """In a box that a person typed in, a comma starts a new keyword, as it does here."""
    return split_keywords(entry) if task == Task.INTUITION else [entry] * bool(entry.strip())


def _person(annotation: dict[str, Any], where: str, server: int) -> str:
    """By number, which both kinds of export have. Names and e-mail addresses are not kept."""
    person = annotation.get("completed_by")
    number = person.get("id") if isinstance(person, dict) else person
    if not isinstance(number, int) or not 0 <= number < 10**15:
        raise Refusal(f"{where}: completed_by does not give the number of the person who answered")
    return f"label-studio-{server}-{number}" if server > 1 else f"label-studio-{number}"
