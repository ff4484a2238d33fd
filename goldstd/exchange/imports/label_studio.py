"""Answers from Label Studio's JSON exports, plain or snapshot."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, Any
from urllib.parse import unquote

import ijson

from annotator.text import split_keywords
from goldstd.collect.keywords import MOST_ENTRIES
from goldstd.errors import Refusal
from goldstd.exchange.imports.answer_table import FileAnswer, shown_words
from goldstd.exchange.imports.cells import checked_keyword
from goldstd.exchange.imports.findings import Findings, quoted
from goldstd.exchange.imports.items import ItemFinder
from goldstd.models import Task

_TASK_OF_CONTROL = {"textarea": Task.INTUITION.value, "choices": Task.CONTEXT.value}
_IMAGE_FILE = re.compile(r"([^/\\=]+\.(?:jpe?g|png|webp|gif|tiff?|avif))(?:[?&#]|$)", re.I)
# Label Studio puts this before the name of a file that is uploaded to it.
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def is_json_list(stream: IO[bytes]) -> bool:
    stream.seek(0)
    start = stream.read(1000)
    return bool(re.match(r"\s*\[\s*[{\]]", start.decode(json.detect_encoding(start), "ignore")))


def read_label_studio(
    stream: IO[bytes], name: str, items: ItemFinder, findings: Findings, field: str = ""
) -> Iterator[FileAnswer]:
    """`field` names the control that holds the keywords, if the project has several."""
    control, kind = _control(stream, name, field)
    for where, task in _tasks(stream, name):
        with findings.noting():
            data = task["data"]
            if not task["annotations"] or not (item_id := items.find(where, *_item_names(data))):
                continue
            lists = _choice_lists(data) if kind == Task.CONTEXT else []
            shown = shown_words(lists[0], where) if len(lists) == 1 else None
            for annotation in task["annotations"]:
                number = annotation.get("id")
                number = number if isinstance(number, int) and 0 <= number < 10**15 else 0
                at = f"{where}, annotation {number}"
                if annotation.get("was_cancelled"):
                    findings.warn("skips", at, "a skip, which is not an answer")
                    continue
                typed = _entries(annotation, control, at)
                parts = [part for entry in typed for part in _keywords(entry, kind)]
                keywords = list(dict.fromkeys(parts))
                yield FileAnswer(
                    at,
                    number,
                    item_id,
                    _person(annotation, at),
                    kind,
                    keywords,
                    typed=None if typed == keywords else typed,
                    shown=shown,
                )


def _tasks(stream: IO[bytes], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        for place, task in enumerate(ijson.items(_Utf8(stream), "item"), start=1):
            if not _is_task(task):
                raise Refusal(
                    f"{name}: entry {place} is not a Label Studio task with its data and "
                    "annotations. In Label Studio, export as JSON, not JSON-MIN."
                )
            number = task.get("id")
            yield f"{name}, task {number if isinstance(number, int) else place}", task
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).splitlines()[0].rstrip(". ")
        raise Refusal(f"{name} is not valid JSON ({cause}). Export it again.") from None


class _Utf8:
    """The parser reads bytes, and only in UTF-8."""

    def __init__(self, stream: IO[bytes]) -> None:
        stream.seek(0)
        self._text = codecs.getreader(json.detect_encoding(stream.read(4)))(stream)
        stream.seek(0)

    def read(self, size: int) -> bytes:
        return self._text.read(size, size).encode()


def _is_task(task: Any) -> bool:
    return (
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and _are_objects(task.get("annotations"))
        and all(_are_objects(annotation.get("result")) for annotation in task["annotations"])
    )


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _control(stream: IO[bytes], name: str, field: str) -> tuple[str, str]:
    """The control's name and its task. An answer of "none" does not show either by itself."""
    controls: dict[str, str] = {}
    has_choices = has_results = False
    for _, task in _tasks(stream, name):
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
            "Name the one that holds the keywords (--field)."
        )
    if has_choices and not has_results:
        return field, Task.CONTEXT.value
    raise Refusal(f"{name} holds no answer to a TextArea or a Choices control.")


def _item_names(data: dict[str, Any]) -> list[str]:
    ids = [str(data[key]) for key in ("item", "id") if isinstance(data.get(key), str | int)]
    paths = [data["image"]] if isinstance(data.get("image"), str) else data.values()
    found = (_IMAGE_FILE.search(unquote(path[:2000])) for path in paths if isinstance(path, str))
    files = [match[1] for match in found if match]
    return [*ids, *files, *(_UPLOAD_PREFIX.sub("", file) for file in files)]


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


def _person(annotation: dict[str, Any], where: str) -> str:
    """By number, which both kinds of export have. Names and e-mail addresses are not kept."""
    person = annotation.get("completed_by")
    number = person.get("id") if isinstance(person, dict) else person
    if not isinstance(number, int) or not 0 <= number < 10**15:
        raise Refusal(f"{where}: completed_by does not give the number of the person who answered")
    return f"label-studio-{number}"
