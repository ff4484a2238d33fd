"""Tables as people save them, read as rows of an import's fields; and CSV, written safely."""

import csv
import io
import json
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Any

from goldstd.core.errors import Question, Refusal, check_storable, made_storable
from goldstd.core.wording import listed
from goldstd.files import sheets
from goldstd.files.sheets import Embedded, Line, Unreadable
from goldstd.files.text import check_rows, opening, parse_json, quoted, read_json, read_lines

MISSING = ("NA", "NaN", "#N/A")
"""How R, pandas and spreadsheets write an empty cell."""
MOST_COLUMNS = 2000
_ROWS_SHOWN = 5
_MOST_NOTES = 100


@dataclass(frozen=True)
class Field:
    """Something that an import reads, by default from the column with its name."""

    name: str
    label: str
    required: bool = False
    also: tuple[str, ...] = ()
    """Other headings that mean it, in lower case with underscores."""
    several: bool = False
    """Whether several columns may be chosen for it."""
    values: tuple[str, ...] = ()
    """What may be chosen for all rows in place of a column. Among chosen columns, a field that is
    left out gets the first."""


@dataclass
class Match:
    """What one header has of the fields."""

    headings: dict[str, list[str]] = field(default_factory=dict)
    fixed: dict[str, str] = field(default_factory=dict)
    absent: list[str] = field(default_factory=list)
    """The required and the chosen headings that it lacks."""
    repeated: list[str] = field(default_factory=list)
    """The fields that two columns are named for."""
    assumed: list[str] = field(default_factory=list)


class Nameless(str):
    """What stands for the heading of a column that has none, such as a data frame's index."""


@dataclass
class Row:
    """Reading any cell of a damaged row refuses, so the caller may skip it or stop."""

    where: str
    """For messages, such as "items.csv, row 14"."""
    line: int
    cells: Mapping[str, Any] = field(default_factory=dict)
    """By heading."""
    problem: str = ""
    questions: Mapping[str, str] = field(default_factory=dict)
    """By heading, the question that Qualtrics puts under it."""
    headings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where each field is."""
    fixed: Mapping[str, str] = field(default_factory=dict)
    """The fields that have one value for the whole table."""

    def __contains__(self, name: str) -> bool:
        return name in self.headings or name in self.fixed

    def __getitem__(self, name: str) -> str:
        """A field's cell without its outer spaces; empty if there is no such column."""
        return self.exact(name).strip()

    def exact(self, name: str) -> str:
        return self._text(name, self.value(name))

    def several(self, name: str) -> list[str]:
        """The exact cells of a field that may have several columns. A list is several cells."""
        lists = (value if isinstance(value, list) else [value] for value in self._values(name))
        return [self._text(name, value) for values in lists for value in values]

    def value(self, name: str) -> Any:
        """The cell with its JSON type, or `Embedded`. None if there is no such column."""
        return next(iter(self._values(name)), None)

    def filled(self, name: str) -> str:
        """For a column in which NA can only mean nothing."""
        return "" if self[name] in MISSING else self[name]

    def one_of(self, name: str, choices: Collection[str], *, optional: bool = False) -> str:
        cell = self.filled(name) if optional else self[name]
        if cell.lower() not in choices and (cell or not optional):
            found = quoted(cell) if cell else "empty"
            raise self.refusal(f"{name} must be {' or '.join(choices)}, but is {found}")
        return cell.lower()

    def whole_number(self, name: str) -> int | None:
        if not (cell := self.filled(name)):
            return None
        if (number := whole_number(cell)) is None:
            raise self.refusal(f'{name} must be a whole number such as 3, not "{cell[:40]}"')
        return number

    def others(self) -> dict[str, Any]:
        """The cells of no field that JSON can hold, under their headings as written."""
        read = {heading for headings in self.headings.values() for heading in headings}
        return {
            heading: value
            for heading, value in self.cells.items()
            if heading not in read
            and not isinstance(heading, Nameless)
            and not isinstance(value, Embedded | Unreadable)
        }

    def refusal(self, message: str) -> Refusal:
        return Refusal(f"{self.where}: {message}")

    def _values(self, name: str) -> list[Any]:
        if self.problem:
            raise self.refusal(self.problem)
        if name in self.fixed:
            return [self.fixed[name]]
        values = [self.cells.get(heading) for heading in self.headings.get(name, ())]
        for value in values:
            if isinstance(value, Unreadable):
                raise self.refusal(f"the {name} cell {value.cause}")
        return values

    def _text(self, name: str, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, list | dict | Embedded):
            raise self.refusal(f"{name} must be text, not a list, an object or a file")
        return "" if value is None else json.dumps(value)


class Table:
    """The rows of a CSV, JSON, .xlsx or Parquet file, without the empty ones.

    A damaged row comes like any other, and refuses when it is read. A table that lacks a required
    or a chosen column raises `Question` before its first row.
    """

    def __init__(
        self, stream: IO[bytes], name: str, fields: Sequence[Field], columns: Sequence[str] = ()
    ) -> None:
        """The stream must be seekable. `columns` are the researcher's FIELD=HEADING."""
        self.name, self.chosen = name, check_columns(columns, fields)
        self.notes: list[str] = []
        """Sentences about guesses that could be wrong, whole once the rows have been read."""
        self.unread: list[str] = []
        """The headings of the columns that are no field."""
        self.preview: dict[str, Any] = {}
        """Its headings, first rows and fields, for the form that chooses columns."""
        self._stream, self._fields = stream, fields
        self._required = [each.name for each in fields if each.required]
        self._match = lru_cache(1000)(lambda header: _match(header, fields, self.chosen))

    def __iter__(self) -> Iterator[Row]:
        header, rows = self._read()
        first = list(islice(rows, _ROWS_SHOWN if header else sheets.LINES_BEFORE_HEADER))
        if not header and not first:
            required = listed(self._required)
            raise Refusal(f"{self.name} is empty. It needs a header with {required}, and rows.")
        self._check_header(header, first)
        shared = self._found(header) if header else None
        for row in chain(first, rows):
            check_rows(row.line, self.name)
            found = shared or self._found(list(row.cells))
            row.headings, row.fixed = found.headings, found.fixed
            row.problem = row.problem or self._problem(row, found, has_header=bool(header))
            yield row

    def question(self, fault: str) -> Refusal:
        """For a fault that other columns could mend, once the first row has been read."""
        if not self.preview:  # No line of it could be read.
            return Refusal(fault)
        advice = f"The columns to choose from are {listed_headings(self.preview['headings'])}."
        return Question(f"{fault}\n{advice}", self.preview | {"fault": fault})

    def _read(self) -> tuple[list[str], Iterator[Row]]:
        """JSON has no header, since each of its rows has its own."""
        stream, name = self._stream, self.name
        stream.seek(0)
        signature = stream.read(4)
        if signature == b"\xd0\xcf\x11\xe0":
            raise Refusal(
                f"{name} is an old Excel workbook (.xls), or has a password. "
                "Save it as .xlsx without one, or as CSV UTF-8."
            )
        start = opening(stream)
        if signature in (b"PAR1", b"PK\x03\x04") and isinstance(stream, zipfile.ZipExtFile):
            stream.seek(0)  # To go back in a zip's member is to read it again from its start.
            stream = io.BytesIO(stream.read(sheets.MAX_PARQUET_BYTES))
        if signature == b"PAR1":
            header, lines = sheets.read_parquet(stream, name)
        elif signature == b"PK\x03\x04":
            header, lines = sheets.read_workbook(stream, name, self._fit, self._note)
        elif re.match(rb"\[\s*(\{|\]|$)", start):
            entries = enumerate(read_json(stream, name, self._note), start=1)
            return [], (_json_row(f"{name}, entry {n}", n, json.dumps(e)) for n, e in entries)
        elif re.match(rb"\{\s*[\r\n]", start):
            raise Refusal(
                f"{name} is one JSON object, not rows. Write a list with an object for each row, "
                "or JSON Lines: one object on each line."
            )
        elif start and not start.startswith(b"{") and name.lower().endswith(".json"):
            begins = start.decode().splitlines()[0][:40]
            raise Refusal(f"{name} must hold JSON objects and no more, but begins with “{begins}”.")
        elif start.startswith(b"{") or name.lower().endswith((".jsonl", ".ndjson")):
            texts = enumerate(read_lines(stream, name, self._note), start=1)
            return [], (_json_row(f"{name}, line {n}", n, t) for n, t in texts if t.strip())
        else:
            text = read_lines(stream, name, self._note)
            header, lines = sheets.read_delimited(text, name, self._fit, self._note)
        return header, _rows_under(header, lines)

    def _fit(self, header: list[str]) -> tuple[int, bool]:
        found = self._match(tuple(header[: MOST_COLUMNS + 1]))
        return len(found.headings), not found.absent

    def _check_header(self, header: list[str], first: list[Row]) -> None:
        keys = list(dict.fromkeys(key for row in first for key in row.cells))
        if len(header or keys) > MOST_COLUMNS:
            raise Refusal(f"{self.name} has more than the limit of {MOST_COLUMNS:,} columns.")
        if not (headings := _distinct(header) or keys):
            return
        found = self._match(tuple(header or keys))
        chosen = found.headings | {name: [value] for name, value in found.fixed.items()}
        shown = [row for row in first[:_ROWS_SHOWN] if not row.problem]
        self.preview = {
            "table": self.name,
            "headings": list(map(made_storable, headings)),
            "rows": [[_shown(row.cells.get(heading)) for heading in headings] for row in shown],
            "fields": [
                asdict(each) | {"chosen": list(map(made_storable, chosen.get(each.name, [])))}
                for each in self._fields
            ],
        }
        if found.absent:
            raise self.question(f"{self.name} has no column named {listed(found.absent, 'or')}.")
        if found.repeated and header:
            raise self.question(f"{self.name} has two columns named {found.repeated[0]}.")

    def _found(self, header: list[str]) -> Match:
        found = self._match(tuple(header))
        read = {heading for headings in found.headings.values() for heading in headings}
        known = read.union(self.unread)
        if len(self.unread) < MOST_COLUMNS and not read.issuperset(header):
            names = _distinct(header)
            self.unread += [n for n in names if n not in known and not isinstance(n, Nameless)]
        for name in found.assumed if header else ():
            reading = f"every row was read as {found.fixed[name]}"
            self._note(f"{self.name} has no column for the {name}, so {reading}.")
        return found

    def _problem(self, row: Row, found: Match, has_header: bool) -> str:
        try:
            check_storable(_all_text(row.cells), "")
        except Refusal as refusal:
            return str(refusal).strip(". ")
        if found.repeated:
            return "two fields have the same name, apart from case and spacing. Remove one"
        for name in self._required:
            if name not in found.fixed and row.cells.keys().isdisjoint(row.headings.get(name, ())):
                cut_short = f"ends before its {name} cell. An empty cell still needs its separator"
                return cut_short if has_header else f"no field named {name}"
        return ""

    def _note(self, sentence: str) -> None:
        if len(self.notes) < _MOST_NOTES and sentence not in self.notes:
            self.notes.append(sentence)


def csv_text(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A table as CSV. None is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe, which `Table` removes.
    """
    out, is_formula = io.StringIO(newline=""), sheets.FORMULA.match
    writer = csv.writer(out)
    for row in chain([columns], rows):
        writer.writerow(f"'{c}" if isinstance(c, str) and is_formula(c) else c for c in row)
    return out.getvalue()


def listed_headings(headings: Sequence[str]) -> str:
    names = list(map(quoted, headings[:30]))
    return listed(names if len(headings) <= 30 else [*names, f"{len(headings) - 30:,} more"])


def whole_number(text: str) -> int | None:
    """ "3.0" and "3.000e+00" are 3, as pandas and NumPy write it; "3.000" is ambiguous."""
    if re.fullmatch(r"\d(\.\d{1,30})?e\+?0?[0-8]", text, re.IGNORECASE):
        return int(value) if (value := float(text)).is_integer() else None
    match = re.fullmatch(r"(\d{1,9})([.,]00?)?", text)
    return int(match[1]) if match else None


def check_columns(columns: Iterable[str], fields: Sequence[Field]) -> dict[str, list[str]]:
    """Each FIELD=HEADING, by field. `FIELD=` says that no column is to be read as that field."""
    by_name = {name: each for each in fields for name in (*each.also, each.name)}
    chosen: dict[str, list[str]] = {}
    for column in columns:
        check_storable(column, "A column's name")
        name, equals, heading = column.partition("=")
        if not equals or not (wanted := by_name.get(_plain(name))):
            raise Refusal(
                f"“{column[:80]}” must be FIELD=HEADING, where FIELD is "
                f"{listed((each.name for each in fields), 'or')}."
            )
        headings = chosen.setdefault(wanted.name, [])
        if heading.strip() and heading not in headings:
            headings.append(heading)
        if len(headings) > 1 and not wanted.several:
            raise Refusal(f"Choose one column for {wanted.name}, not {listed(headings)}.")
    if lacking := [each.name for each in fields if each.required and chosen.get(each.name) == []]:
        raise Refusal(f"Choose a column for {listed(lacking)}.")
    return chosen


def _match(header: Sequence[str], fields: Sequence[Field], chosen: dict[str, list[str]]) -> Match:
    """`header` has its headings as written, and the match as `_distinct` names them."""
    named: dict[str, list[str]] = {}
    for written, heading in zip(header, _distinct(header), strict=True):
        for name in {_plain(written), _plain(heading)}:
            named.setdefault(name, []).append(heading)
    taken = {_plain(heading) for headings in chosen.values() for heading in headings}
    found = Match()
    for each in fields:
        headings: list[str] = []
        for heading in chosen.get(each.name, ()):
            if there := named.get(_plain(heading)):
                headings += there if each.several else [heading if heading in there else there[0]]
            elif _plain(heading) in each.values:
                found.fixed[each.name] = _plain(heading)
            else:
                found.absent.append(heading)
        if each.name not in chosen:
            names = [name for name in (each.name, *each.also) if name not in taken]
            headings = next((named[name] for name in names if name in named), [])
            if len(headings) > 1:
                found.repeated.append(each.name)
            elif not headings and each.values and chosen:
                found.fixed[each.name] = each.values[0]
                found.assumed.append(each.name)
            elif not headings and each.required:
                found.absent.append(each.name)
        if headings:
            found.headings[each.name] = list(dict.fromkeys(headings))
    return found


def _distinct(header: Iterable[str]) -> list[str]:
    """A name of its own for each column. Survey tools repeat headings, and leave some empty."""
    seen: Counter[str] = Counter()
    names: list[str] = []
    for place, heading in enumerate(header, start=1):
        name = heading if heading.strip() else Nameless(f"(column {place})")
        while seen[_plain(name)]:
            seen[_plain(heading)] += 1
            name = f"{heading} ({seen[_plain(heading)]})"
        seen[_plain(name)] += 1
        names.append(name)
    return names


def _plain(heading: str) -> str:
    """ "Source URL" is `source_url`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", heading).strip().casefold())


def _rows_under(header: list[str], lines: Iterable[Line]) -> Iterator[Row]:
    headings, filled = _distinct(header), (n for n in lines if n.problem or _is_filled(n.cells))
    asked, below = _qualtrics_questions(header, filled)
    questions = dict(zip(headings, map(str, asked), strict=False))
    for where, number, cells, problem in below:
        if cells[: len(header)] == header:  # Files that were joined end to end repeat it.
            continue
        if _is_filled(cells[len(header) :]):
            problem = (
                f"has {len(cells)} cells, but the header names {len(header)}. Give each "
                "column a heading, and put quotation marks around a cell with a separator"
            )
        yield Row(where, number, dict(zip(headings, cells, strict=False)), problem, questions)


def _qualtrics_questions(
    header: list[str], lines: Iterator[Line]
) -> tuple[list[Any], Iterator[Line]]:
    """Under its header Qualtrics puts the questions, and in CSV a row of ids as well."""
    first = list(islice(lines, 2))
    for place, line in enumerate(first, start=1):
        if line.cells and str(line.cells[0]).lstrip().startswith('{"ImportId"'):
            return first[0].cells if place == 2 else [], chain(first[place:], lines)
    labels = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}
    if first and labels.intersection(zip(header, map(str, first[0].cells), strict=False)):
        return first[0].cells, chain(first[1:], lines)
    return [], chain(first, lines)


def _is_filled(cells: Iterable[Any]) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _json_row(where: str, number: int, text: str) -> Row:
    try:
        record = parse_json(text)
        json.dumps(record, allow_nan=False)  # 1e999 reads as infinity, which no database takes.
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("line 1 ", "")
        problem = f"not valid JSON ({cause}). Each line must be one whole object"
    else:
        if isinstance(record, dict):
            return Row(where, number, record)
        problem = 'each row must be a JSON object, such as {"name": "value"}'
    return Row(where, number, problem=problem)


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


def _shown(cell: Any) -> str:
    if isinstance(cell, Embedded):
        return f"(a file of {len(cell.content):,} bytes)"
    if cell is None or isinstance(cell, Unreadable):
        return ""
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return quoted(text)[1:-1]
