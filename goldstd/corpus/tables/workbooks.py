"""Excel workbooks (.xlsx)."""

import datetime
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils import range_boundaries

from goldstd.corpus.tables.grids import (
    LINES_BEFORE_HEADER,
    Line,
    Matcher,
    Sheet,
    find_header,
    sheet_of,
)
from goldstd.corpus.tables.rows import Unreadable
from goldstd.corpus.textfiles import Note
from goldstd.errors import Refusal
from goldstd.wording import listed, plural

MAX_UNPACKED_BYTES = 250_000_000
_MOST_ROWS = 1_048_576  # Excel's own limit
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_workbook(
    stream: IO[bytes], name: str, match: Matcher, note: Note, stack: ExitStack
) -> Sheet:
    """The sheet that has the fields. Any others that hold something are named."""
    with _reading(name):
        _check_zip(stream, name)
        values, formulas = (
            stack.enter_context(closing(_open(stream, data_only))) for data_only in (True, False)
        )
        sheets = sorted(values.worksheets, key=lambda sheet: sheet.sheet_state != "visible")

    def lines(title: str) -> Iterator[Line]:
        where = name if len(sheets) == 1 else f"{name}, sheet “{title}”"
        with _reading(name):
            rows = zip(_rows(values[title]), _rows(formulas[title]), strict=True)
            for number, pair in enumerate(islice(rows, _MOST_ROWS), start=1):
                yield Line(f"{where}, row {number}", number, list(map(_value, *pair)))

    heads = [_head(lines(sheet.title)) for sheet in sheets]
    if not (found := find_header(heads, name, match, note)):
        return Sheet([], iter(()))
    title, header = sheets[found.reading].title, found.cells
    used = [sheet.title for sheet, head in zip(sheets, heads, strict=True) if any(map(any, head))]
    if others := [f"“{each}”" for each in used if each != title]:
        note(
            f"{name}: only the sheet “{title}” was read, and not {listed(others)}. To import "
            f"{plural(len(others), 'that', 'those')} too, save each sheet as a file of its own."
        )
    with _reading(name):
        merged = _merged_cells(values[title])
    below = _filled_down(islice(lines(title), found.row + 1, None), merged)
    padded = (line._replace(cells=_padded(line.cells, len(header))) for line in below)
    return sheet_of(header, padded)


def _merged_cells(sheet: Any) -> dict[int, dict[int, int]]:
    """By first row and column, the last row. openpyxl gives these only with all cells in memory."""
    merged: dict[int, dict[int, int]] = defaultdict(dict)
    with sheet._get_source() as source:
        xml = b""
        while block := source.read(1_000_000):
            xml = xml[-100:] + block
            for reference in _MERGED.findall(xml):
                column, first, _, last = range_boundaries(reference.decode())
                merged[first][column - 1] = last
    return merged


def _filled_down(lines: Iterator[Line], merged: dict[int, dict[int, int]]) -> Iterator[Line]:
    """A merged cell counts once on each of its rows, unless that row has nothing of its own."""
    above: dict[int, tuple[Any, int]] = {}
    for line in lines:
        cells = line.cells
        for column, (value, last) in above.items():
            if line.number <= last and any(line.cells):
                cells = _padded(cells, column + 1)
                cells[column] = value
        for column, last in merged.get(line.number, {}).items():
            above[column] = _padded(cells, column + 1)[column], last
        yield line._replace(cells=cells)


def _head(lines: Iterator[Line]) -> list[list[str]]:
    rows = [
        [cell if isinstance(cell, str) else "" for cell in line.cells]
        for line in islice(lines, LINES_BEFORE_HEADER)
    ]
    filled = (place for row in rows for place, cell in enumerate(row, start=1) if cell)
    width = max(filled, default=0)
    return [_padded(row[:width], width) for row in rows]


def _padded(cells: list[Any], width: int) -> list[Any]:
    """A sheet leaves out the empty cells at the end of a row."""
    return cells + [""] * (width - len(cells))


def _check_zip(stream: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = [part for part in archive.infolist() if not part.filename.startswith("xl/media/")]
    if not any(re.fullmatch(r"xl/workbook\d*\.xml", part.filename) for part in parts):
        raise Refusal(f"{name} is a zip, or a workbook of another kind. Save it as .xlsx or CSV.")
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise Refusal(
            f"{name} unpacks to more than a workbook's limit of {MAX_UNPACKED_BYTES // 10**6} MB. "
            "Save it as CSV UTF-8."
        )


def _open(stream: IO[bytes], data_only: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # They are about styles, which are not read.
        return openpyxl.load_workbook(stream, read_only=True, data_only=data_only, keep_links=False)


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs understate them, which would drop rows.
    return sheet.iter_rows()


def _value(cell: Any, formula: Any) -> str | Unreadable:
    """As text, so that a workbook gives what its CSV would."""
    value = cell.value
    if cell.data_type == "e":
        return Unreadable(f"holds the error {value}, or a picture, where text is needed")
    if value is None:
        if formula.data_type == "f" and cell.data_type == "n":
            return Unreadable("is a formula with no result. Open the workbook and save it again")
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return f"{value:.15g}".zfill(digits) if isinstance(value, float) else f"{value:0{digits}}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    # Excel writes a carriage return so, and openpyxl leaves it.
    return str(value).replace("_x000D_", "\r")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise Refusal(f"{name} is a damaged workbook ({error}). Save it again.") from None
