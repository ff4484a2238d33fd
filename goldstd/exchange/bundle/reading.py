"""A bundle's header, rows and files, each checked as it is read: anyone may have written it."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.db.models import (
    BooleanField,
    DateTimeField,
    Field,
    FloatField,
    ForeignKey,
    IntegerField,
    JSONField,
)

from goldstd.corpus.folders import MAX_UNPACKED_BYTES, ZipFolder
from goldstd.errors import Refusal
from goldstd.exchange.bundle.tables import FORMAT, STUDY, TABLES, VERSION, Table, in_version
from goldstd.storable import is_storable

_MAX_HEADER_BYTES = 1_000_000
_MAX_LINE_BYTES = 4_000_000
_FILE_NAME = re.compile(r"files/([0-9a-f]{64})(\.[A-Za-z0-9]{1,8})?")


class Bundle:
    """Opening one reads only its list of files and its header, so that is quick."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        self._zip = ZipFolder(stream, name)
        not_a_bundle = Refusal(
            f"{name} is not a goldstd bundle, or is cut short. "
            "`goldstd export STUDY --format bundle` makes one."
        )
        # Some browsers unpack a download, and zipping it again puts it all in a folder.
        headers = [
            path for path in self._zip.names() if re.fullmatch(r"([^/]+/)?bundle\.json", path)
        ]
        if len(headers) != 1:
            raise not_a_bundle
        self._top = headers[0].removesuffix("bundle.json")
        with self.blaming("bundle.json"):
            header = _parsed(self._zip.read(headers[0], _MAX_HEADER_BYTES))
        if header.get("format") != FORMAT or type(header.get("version")) is not int:
            raise not_a_bundle
        if header["version"] > VERSION:
            raise Refusal(
                f"{name} is a bundle of version {header['version']}, and this goldstd reads up to "
                f"version {VERSION}. Upgrade goldstd to import it."
            )
        self._version: int = header["version"]
        expected = {table.name for table in TABLES if in_version(table.name, self._version)}
        with self.blaming("bundle.json"):
            self.normaliser = header.get("normaliser")
            self.study = _row_checker(STUDY, self._version)(header.get("study"))
            self.sizes: dict[str, int] = header.get("tables", {})
            if not isinstance(self.sizes, dict) or set(self.sizes) != expected:
                raise Refusal("it does not list the tables of its version")
            if not all(type(size) is int and 0 <= size < 10**9 for size in self.sizes.values()):
                raise Refusal("a table's number of rows is not a count")
        self.sizes = {table.name: self.sizes.get(table.name, 0) for table in TABLES}

    @contextmanager
    def blaming(self, where: str) -> Iterator[None]:
        try:
            yield
        except Damaged:
            raise
        except Refusal as refusal:
            raise Damaged(
                f"{self.name} is damaged, so nothing was imported. Export it again. "
                f"({where}: {str(refusal).rstrip('.')}.)"
            ) from None

    def rows(self, table: Table) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row with the number of its line."""
        if not in_version(table.name, self._version):
            return
        checked, number = _row_checker(table, self._version), 0
        with (
            self.blaming(table.path),
            self._zip.open(self._find(table.path), MAX_UNPACKED_BYTES) as file,
        ):
            for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
                if number > self.sizes[table.name]:
                    break
                with self.blaming(f"{table.path}, line {number}"):
                    row = checked(_parsed(line))
                yield number, row
            if number != self.sizes[table.name]:
                raise Refusal(f"it should have {self.sizes[table.name]:,} rows")

    def file(self, name: str, max_bytes: int) -> bytes:
        if not (named := _FILE_NAME.fullmatch(name)):
            raise Refusal("a file is not named by its checksum")
        content = self._zip.read(self._find(name), max_bytes)
        if hashlib.sha256(content).hexdigest() != named[1]:
            raise Refusal(f"{name} does not match its checksum")
        return content

    def _find(self, name: str) -> str:
        if not (found := self._zip.find(name, self._top)):
            raise Refusal(f"{name} is missing")
        return found


class Damaged(Refusal):
    pass


def _row_checker(table: Table, version: int) -> Callable[[Any], dict[str, Any]]:
    fields = (f for f in table.fields if in_version(f"{table.name}.{f.name}", version))
    checkers = {field.name: _checker(field) for field in fields}

    def checked(row: Any) -> dict[str, Any]:
        if odd := checkers.keys() ^ (row if isinstance(row, dict) else ()):
            raise Refusal(f"the field {min(odd)[:40]!a} is missing or unknown")
        return {name: check(row[name]) for name, check in checkers.items()}

    return checked


def _parsed(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Refusal("not one whole JSON object")
    return value


_DEEPEST = 100
_TYPES: dict[Any, tuple[type, ...]] = {
    BooleanField: (bool,),
    FloatField: (float, int),
    IntegerField: (int,),
    ForeignKey: (int,),
    JSONField: (list, dict),
    Field: (str,),
}


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _are_neighbours(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict)
        and isinstance(each.get("sha256"), str)
        and isinstance(each.get("weight"), float | int)
        and _are_words(each.get("words"))
        for each in value
    )


_SHAPES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(["doubts", "refused"], _are_words),
    **dict.fromkeys(["words", "keywords", "typed", "shown_words", "former_labels"], _are_words),
    **dict.fromkeys(["cutoffs", "wrong_choices"], lambda value: isinstance(value, list)),
    "neighbours": _are_neighbours,
}
"""By a JSON field's name. Any other holds an object."""


def _checker(field: Any) -> Callable[[Any], Any]:
    """A function that gives the value to store, or refuses."""
    types = next(types for kind, types in _TYPES.items() if isinstance(field, kind))
    shape = _SHAPES.get(field.name, lambda value: isinstance(value, dict))
    choices = {choice for choice, _ in field.flatchoices} | ({""} if field.blank else set())
    is_time = isinstance(field, DateTimeField)

    def checked(value: Any) -> Any:
        if value is None and field.null:
            return None
        if type(value) not in types or (isinstance(value, list | dict) and not shape(value)):
            raise Refusal(f"{field.name} holds the wrong kind of value")
        if not _is_storable(value):
            raise Refusal(f"{field.name} holds a value that cannot be stored")
        if field.choices and value not in choices:
            raise Refusal(f"{field.name} is none of {', '.join(sorted(choices))}")
        try:
            field.run_validators(value)
            return _time(value) if is_time else value
        except ValidationError as error:
            raise Refusal(f"{field.name}: {error.messages[0].rstrip('.')}") from None
        except (ValueError, OverflowError):
            raise Refusal(f"{field.name} is not a time with its zone") from None

    return checked


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    if not time.tzinfo:
        raise ValueError
    return time.astimezone(UTC)


def _is_storable(value: Any, depth: int = 0) -> bool:
    if isinstance(value, str):
        return is_storable(value)
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < _DEEPEST and all(_is_storable(part, depth + 1) for part in parts)
    return not isinstance(value, float) or math.isfinite(value)
