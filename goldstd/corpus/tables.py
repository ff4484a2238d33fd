"""Tables as people save them: CSV and JSON Lines in, CSV out."""

import csv
import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from goldstd.corpus.textfiles import MAX_LINE_CHARACTERS, read_lines
from goldstd.errors import Refusal

_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 50
# Apostrophes are part of the pattern so that a cell which starts with one can be told apart.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")

csv.field_size_limit(MAX_LINE_CHARACTERS)


@dataclass(frozen=True)
class Row:
    """One row. Reading any cell of a broken row refuses, so the caller may skip it or stop."""

    where: str
    """For messages, such as "items.csv, row 14"."""
    line: int
    _cells: dict[str, Any] = field(default_factory=dict)
    _headings: dict[str, str] = field(default_factory=dict)
    _problem: str = ""

    def __contains__(self, column: str) -> bool:
        return column in self._cells

    def __getitem__(self, column: str) -> str:
        """The cell without its outer spaces; empty if there is no such column."""
        return self.exact(column).strip()

    def exact(self, column: str) -> str:
        if self._problem:
            raise self.refusal(self._problem)
        value = self._cells.get(column)
        if isinstance(value, list | dict):
            raise self.refusal(f"{column} must be text, not a list or an object")
        if value is None:
            return ""
        return value if isinstance(value, str) else json.dumps(value)

    def whole_number(self, column: str) -> int | None:
        """None for an empty cell. "3.0" is 3, as data frames write it; "3.000" is ambiguous."""
        if not (cell := self[column]):
            return None
        if not (match := re.fullmatch(r"(\d{1,9})([.,]00?)?", cell)):
            raise self.refusal(f'{column} must be a whole number such as 3, not "{cell[:40]}"')
        return int(match[1])

    def others(self, known: Collection[str]) -> dict[str, Any]:
        """The remaining cells, under their headings as written, with their JSON types."""
        return {self._headings[c]: value for c, value in self._cells.items() if c not in known}

    def refusal(self, message: str) -> Refusal:
        return Refusal(f"{self.where}: {message}")


def read_table(source: Path | IO[bytes], required: Sequence[str], name: str = "") -> Iterator[Row]:
    """Stream the rows of a CSV or JSON Lines file, without the empty ones.

    Columns are known in lower case with underscores: "Source URL" is `source_url`.
    A stream must be seekable. `name` is what messages call the file.
    """
    if isinstance(source, Path):
        try:
            stream = source.open("rb")
        except OSError as error:
            raise Refusal(f"{source} cannot be read: {error.strerror}.") from None
        with stream:
            yield from read_table(stream, required, name or source.name)
        return
    name = name or "The file"
    lines = read_lines(source, name)
    head = list(islice(lines, _LINES_BEFORE_HEADER))
    start = next((line.strip() for line in head if line.strip()), "")
    if not start:
        raise Refusal(f"{name} is empty. It needs the columns {', '.join(required)}.")
    if start == "{" or re.match(r"\[\s*(\{|$)", start):
        raise Refusal(
            f"{name} is one JSON document, not JSON Lines. Write one object on each line, "
            "with no brackets around them and no commas between them."
        )
    if start.startswith("{") or name.lower().endswith((".jsonl", ".ndjson")):
        yield from _json_rows(chain(head, lines), required, name)
    else:
        yield from _csv_rows(head, lines, required, name)


def write_table(out: IO[str], columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV to a stream opened with `newline=""`. None is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe, which `read_table` removes.
    """
    csv.writer(out).writerows(map(_defused, row) for row in chain([columns], rows))


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _column(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", heading).strip().casefold())


def _json_rows(lines: Iterable[str], required: Sequence[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            where = f"{name}, line {number}"
            try:
                yield Row(where, number, *_json_cells(line, required))
            except Refusal as problem:
                yield Row(where, number, _problem=str(problem))


def _json_cells(line: str, required: Sequence[str]) -> tuple[dict[str, Any], dict[str, str]]:
    try:
        # NaN is how data frames write an empty cell.
        record = json.loads(line, parse_constant=lambda _: None)
        stored = json.dumps(record, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("line 1 ", "")
        raise Refusal(f"not valid JSON ({cause}). Each line must be one whole object") from None
    if not isinstance(record, dict):
        raise Refusal('each line must be a JSON object, such as {"name": "value"}')
    _check_storable(stored.replace("\\\\", "").replace("\\u0000", "\0"))
    headings = {_column(key): key for key in record}
    if len(headings) < len(record):
        raise Refusal("two fields have the same name, apart from case and spacing. Remove one")
    if absent := [column for column in required if column not in headings]:
        raise Refusal(f"no field named {' or '.join(absent)}")
    return {column: record[key] for column, key in headings.items()}, headings


def _check_storable(text: str) -> None:
    if found := _UNSTORABLE.search(text):
        raise Refusal(f"holds U+{ord(found[0]):04X}, which is not a character of text. Remove it")


def _csv_rows(
    head: list[str], rest: Iterator[str], required: Sequence[str], name: str
) -> Iterator[Row]:
    above, separator = _find_header(head, required, name)
    reader = csv.reader(
        chain(head[above:], rest),
        delimiter=separator,
        skipinitialspace=f"{separator} " in head[above],
        strict=True,
    )
    line = above + 1
    try:
        header = [_restored(heading) for heading in next(reader)]
        columns = _columns(header, name)
        headings = dict(zip(columns, header, strict=False))
        line += 1
        for number, cells in enumerate(reader, start=line):
            # A spreadsheet counts rows and an editor lines; a cell of several lines parts them.
            where = f"{name}, row {number}" + (f" (line {line})" if line != number else "")
            if any(map(str.strip, cells)) and cells != header:
                try:
                    yield Row(where, line, _csv_cells(cells, columns, required), headings)
                except Refusal as problem:
                    yield Row(where, line, _problem=str(problem))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise Refusal(
            f"{name}, line {line}: a quoted cell does not end properly ({error}). "
            'Close its quotation mark, and write "" for one inside it.'
        ) from None


def _find_header(head: list[str], required: Sequence[str], name: str) -> tuple[int, str]:
    """The number of lines above the header (titles, Excel's "sep="), and its separator."""
    nearest: list[str] = []
    for above, line in enumerate(head):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            found = [column for column in required if column in map(_column, cells)]
            if len(found) == len(required):
                return above, separator
            nearest = max(nearest, found, key=len)
    absent = [column for column in required if column not in nearest]
    raise Refusal(
        f"{name} has no column named {' or '.join(absent)}. It needs a header row with "
        f"{', '.join(required)}, apart by commas, semicolons or tabs."
    )


def _columns(header: list[str], name: str) -> list[str]:
    columns = [_column(heading) for heading in header]
    while not columns[-1]:
        columns.pop()
    if repeated := [column for column in columns if column and columns.count(column) > 1]:
        raise Refusal(f"{name} has two columns named {repeated[0]}. Rename or remove one.")
    return columns


def _csv_cells(cells: list[str], columns: list[str], required: Sequence[str]) -> dict[str, str]:
    _check_storable("".join(cells))
    if any(map(str.strip, cells[len(columns) :])):
        raise Refusal(
            f"has {len(cells)} cells, but the header names {len(columns)}. "
            "Put quotation marks around a cell that holds the separator"
        )
    if absent := [column for column in columns[len(cells) :] if column in required]:
        raise Refusal(f"ends before its {absent[0]} cell. An empty cell still needs its separator")
    return {column: _restored(cell) for column, cell in zip(columns, cells, strict=False) if column}
