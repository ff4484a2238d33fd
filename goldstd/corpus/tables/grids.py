"""What CSV files and workbooks share: a header somewhere near the top, and cells under it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from goldstd.corpus.tables.columns import Match, distinct
from goldstd.corpus.tables.rows import Row
from goldstd.corpus.textfiles import Note

LINES_BEFORE_HEADER = 50

Matcher = Callable[[Sequence[str]], Match]


class Sheet(NamedTuple):
    """A table as its format gives it, before the fields are found."""

    header: list[str] | None
    """None if each row has its own."""
    rows: Iterator[Row]


class Line(NamedTuple):
    where: str
    number: int
    cells: list[Any]
    problem: str = ""


class Header(NamedTuple):
    reading: int
    """Which of the readings it is in."""
    row: int
    """Counted from 0."""
    cells: list[str]


def find_header(
    readings: Sequence[list[list[str]]], name: str, match: Matcher, note: Note
) -> Header | None:
    """`readings` are the first rows of each sheet, or of a text with each separator in turn.

    The header is the first row with the fields, or else the first as wide as those under it.
    """

    def merit(header: Header) -> tuple[bool, int, bool, int, int]:
        rows, cells = readings[header.reading], header.cells
        found, width = match(cells), _width(cells)
        # A lone "image" or "round" under a row of the same width is a value, not a heading.
        is_value = len(found.headings) < 2 and width in map(_width, rows[: header.row])
        below = [len(row) == len(cells) for row in rows[header.row + 1 :] if _width(row)]
        fits = width > max(1, len(cells) / 2) and 2 * sum(below) >= len(below)
        fields = 0 if is_value else len(found.headings)
        return bool(fields) and not found.absent, fields, fits, -header.row, width

    candidates = (
        Header(reading, row, cells)
        for reading, rows in enumerate(readings)
        for row, cells in enumerate(rows)
        if _width(cells)
    )
    if not (best := max(candidates, key=merit, default=None)):
        return None
    if any(_width(row) > 1 for row in readings[best.reading][: best.row]):
        note(f"{name}: row {best.row + 1} is the header, so the rows above it were not read.")
    last = max(place for place, cell in enumerate(best.cells) if cell.strip())
    return best._replace(cells=best.cells[: last + 1])


def sheet_of(header: list[str], lines: Iterable[Line]) -> Sheet:
    headings = distinct(header)

    filled = (line for line in lines if line.problem or _is_filled(line.cells))

    def rows() -> Iterator[Row]:
        asked, below = _qualtrics_questions(header, filled)
        questions = dict(zip(headings, map(str, asked), strict=False))
        for where, number, cells, problem in below:
            # Files that were joined end to end repeat their header.
            if not problem and cells[: len(header)] == header:
                continue
            if not problem and len(cells) > len(header) and _is_filled(cells[len(header) :]):
                problem = (
                    f"has {len(cells)} cells, but the header names {len(header)}. Give each "
                    "column a heading, and put quotation marks around a cell with a separator"
                )
            by_heading = dict(zip(headings, cells, strict=False))
            yield Row(where, number, by_heading, problem, questions=questions)

    return Sheet(header, rows())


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
    return any(map(str.strip, map(str, cells)))


def _width(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
