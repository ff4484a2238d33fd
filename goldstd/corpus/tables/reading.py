"""One way to read rows, whatever the format."""

import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Any

from goldstd.corpus.tables.columns import Field, Match, check_columns, distinct, match
from goldstd.corpus.tables.delimited import read_delimited
from goldstd.corpus.tables.grids import LINES_BEFORE_HEADER, Sheet
from goldstd.corpus.tables.parquet import read_parquet
from goldstd.corpus.tables.rows import Embedded, Nameless, Row, Unreadable
from goldstd.corpus.tables.workbooks import read_workbook
from goldstd.corpus.textfiles import json_values, opening, read_lines
from goldstd.errors import Question, Refusal
from goldstd.storable import check_storable, made_storable
from goldstd.wording import listed, plural

MOST_COLUMNS = 2000
_ROWS_SHOWN = 5
_MOST_NOTES = 100


class Table:
    """The rows of a CSV, JSON, .xlsx or Parquet file, streamed, without the empty ones.

    A damaged row comes like any other, and refuses when it is read. A table that lacks a required
    or a chosen column raises `Question` before its first row.
    """

    def __init__(
        self, stream: IO[bytes], name: str, fields: Sequence[Field], columns: Sequence[str] = ()
    ) -> None:
        """The stream must be seekable. `columns` are the researcher's FIELD=HEADING."""
        self.name = name
        self.notes: list[str] = []
        """Sentences about guesses that could be wrong, whole once the rows have been read."""
        self.unread: list[str] = []
        """The headings of the columns that are no field."""
        self.has_chosen_columns = bool(columns)
        self._stream = stream
        self._fields = fields
        self._required = [each for each in fields if each.required]
        self.preview: dict[str, Any] = {}
        """Its headings, first rows and fields, for the form that chooses columns."""
        chosen = check_columns(columns, fields)
        self._match = lru_cache(1000)(lambda header: match(header, fields, chosen))

    def __iter__(self) -> Iterator[Row]:
        with ExitStack() as stack:
            header, rows = self._open(stack)
            first = list(islice(rows, _ROWS_SHOWN if header is not None else LINES_BEFORE_HEADER))
            if not header and not first:
                required = listed(each.name for each in self._required)
                raise Refusal(f"{self.name} is empty. It needs a header with {required}, and rows.")
            keys = list(dict.fromkeys(key for row in first for key in row.cells))
            if header or keys:
                self._check_header(header or keys, first, is_shared=bool(header))
            found = self._found(header) if header else None
            for row in chain(first, rows):
                yield self._with_fields(row, found or self._found(list(row.cells)), bool(header))

    def unread_note(self) -> list[str]:
        """For an import that keeps no other columns: a sentence that names any."""
        if not self.unread:
            return []
        names = _first_of([f"“{_shown(heading)}”" for heading in self.unread])
        columns = plural(len(self.unread), "this column was", "these columns were")
        return [f"{self.name}: {columns} not read: {listed(names)}."]

    def question(self, fault: str) -> Refusal:
        """For a fault that other columns could mend, once the first row has been read."""
        if not self.preview:  # No line of it could be read.
            return Refusal(fault)
        headings = [f"“{_shown(heading)}”" for heading in self.preview["headings"]]
        advice = f"The columns to choose from are {listed(_first_of(headings))}."
        return Question(f"{fault}\n{advice}", self.preview | {"fault": fault})

    def _open(self, stack: ExitStack) -> Sheet:
        stream, name = self._stream, self.name

        def matcher(header: Sequence[str]) -> Match:
            return self._match(tuple(header[: MOST_COLUMNS + 1]))

        stream.seek(0)
        signature = stream.read(4)
        if signature == b"\xd0\xcf\x11\xe0":
            raise Refusal(
                f"{name} is an old Excel workbook (.xls), or has a password. "
                "Save it as .xlsx without one, or as CSV UTF-8."
            )
        if signature == b"PAR1":
            return read_parquet(_with_quick_seeks(stream, stack), name)
        if signature == b"PK\x03\x04":
            return read_workbook(_with_quick_seeks(stream, stack), name, matcher, self._note, stack)
        start = opening(stream)
        if re.match(rb"\[\s*(\{|\]|$)", start):
            return _read_json_list(json_values(stream, name, "item", self._note), name)
        if re.match(rb"\{\s*[\r\n]", start):
            raise Refusal(
                f"{name} is one JSON object, not rows. Write a list with an object for each row, "
                "or JSON Lines: one object on each line."
            )
        if start and not start.startswith(b"{") and name.lower().endswith(".json"):
            begins = start.decode().splitlines()[0][:40]
            raise Refusal(f"{name} must hold JSON objects and no more, but begins with “{begins}”.")
        lines = read_lines(stream, name, self._note)
        if start.startswith(b"{") or name.lower().endswith((".jsonl", ".ndjson")):
            return _read_json_lines(lines, name)
        return read_delimited(lines, name, matcher, self._note)

    def _check_header(self, header: list[str], first: list[Row], *, is_shared: bool) -> None:
        if len(header) > MOST_COLUMNS:
            raise Refusal(f"{self.name} has more than the limit of {MOST_COLUMNS:,} columns.")
        found = self._match(tuple(header))
        headings = distinct(header) if is_shared else header
        self.preview = {
            "table": self.name,
            "headings": list(map(made_storable, headings)),
            "rows": [
                [_shown(row.cells.get(heading)) for heading in headings]
                for row in first[:_ROWS_SHOWN]
                if not row.problem
            ],
            "fields": [
                asdict(each) | {"chosen": _choice(found, each.name)} for each in self._fields
            ],
        }
        if found.absent:
            raise self.question(f"{self.name} has no column named {listed(found.absent, 'or')}.")
        if found.repeated and is_shared:
            raise self.question(f"{self.name} has two columns named {found.repeated[0]}.")

    def _found(self, header: list[str]) -> Match:
        found = self._match(tuple(header))
        read = {heading for headings in found.headings.values() for heading in headings}
        known = read.union(self.unread)
        if len(self.unread) < MOST_COLUMNS and not read.issuperset(header):
            names = distinct(header)
            self.unread += [n for n in names if n not in known and not isinstance(n, Nameless)]
        for name in found.assumed if header else ():
            self._note(
                f"{self.name} has no column for the {name}, so every row was read as "
                f"{found.fixed[name]}."
            )
        return found

    def _with_fields(self, row: Row, found: Match, has_header: bool) -> Row:
        problem = row.problem or self._problem(row, found, has_header)
        return Row(
            row.where, row.line, row.cells, problem, found.headings, found.fixed, row.questions
        )

    def _problem(self, row: Row, found: Match, has_header: bool) -> str:
        try:
            check_storable(_all_text(row.cells), "")
        except Refusal as refusal:
            return str(refusal).strip(". ")
        if found.repeated:
            return "two fields have the same name, apart from case and spacing. Remove one"
        if not found.absent and len(row.cells) >= found.width:
            return ""
        for each in self._required:
            headings = found.headings.get(each.name, ())
            is_there = each.name in found.fixed or any(heading in row.cells for heading in headings)
            if not is_there:
                if has_header:
                    return (
                        f"ends before its {each.name} cell. An empty cell still needs its separator"
                    )
                return f"no field named {each.name}"
        return ""

    def _note(self, sentence: str) -> None:
        if len(self.notes) < _MOST_NOTES and sentence not in self.notes:
            self.notes.append(sentence)


def _read_json_lines(lines: Iterable[str], name: str) -> Sheet:
    numbered = enumerate(lines, start=1)
    return Sheet(None, (_row(f"{name}, line {n}", n, line) for n, line in numbered if line.strip()))


def _read_json_list(entries: Iterable[Any], name: str) -> Sheet:
    numbered = enumerate(entries, start=1)
    return Sheet(None, (_record(f"{name}, entry {n}", n, entry) for n, entry in numbered))


def _row(where: str, number: int, line: str) -> Row:
    try:
        # NaN is how data frames write an empty cell.
        record = json.loads(line, parse_constant=lambda _: None)
        json.dumps(record, allow_nan=False)  # 1e999 reads as infinity, which no database takes.
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("line 1 ", "")
        problem = f"not valid JSON ({cause}). Each line must be one whole object"
        return Row(where, number, problem=problem)
    return _record(where, number, record)


def _record(where: str, number: int, record: Any) -> Row:
    if not isinstance(record, dict):
        problem = 'each row must be a JSON object, such as {"name": "value"}'
        return Row(where, number, problem=problem)
    return Row(where, number, record)


def _with_quick_seeks(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """To go back in a zip's member is to read it again from its start."""
    if not isinstance(stream, zipfile.ZipExtFile):
        return stream
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    stream.seek(0)
    shutil.copyfileobj(stream, copy)
    return copy


def _all_text(cells: Mapping[str, Any]) -> str:
    texts, values = [*cells], [*cells.values()]
    for value in values:  # The list grows as nested values are met.
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, dict):
            values += [*value, *value.values()]
        elif isinstance(value, list | Embedded):
            values += value
    return "".join(texts)


def _first_of(names: list[str]) -> list[str]:
    return names if len(names) <= 30 else [*names[:30], f"{len(names) - 30:,} more"]


def _choice(found: Match, name: str) -> list[str]:
    if name in found.fixed:
        return [found.fixed[name]]
    return list(map(made_storable, found.headings.get(name, [])))


def _shown(cell: Any) -> str:
    if isinstance(cell, Embedded):
        return f"(a file of {len(cell.content):,} bytes)"
    if cell is None or isinstance(cell, Unreadable):
        return ""
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return made_storable(text[:80]) + "…" * (len(text) > 80)
