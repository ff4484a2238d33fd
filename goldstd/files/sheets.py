"""A header and the cells under it, from CSV and its relatives, Excel workbooks and Parquet."""

import csv
import datetime
import json
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, NamedTuple

from goldstd.core.errors import Refusal
from goldstd.core.wording import listed, plural
from goldstd.files.text import MAX_LINE_CHARACTERS, Note, parse_json, quoted

MAX_WORKBOOK_BYTES = 250_000_000
MAX_PARQUET_BYTES = 1_000_000_000
LINES_BEFORE_HEADER = 50
# Apostrophes are part of the pattern so that a cell which starts with one can be told apart.
FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
_SEPARATORS = ",;\t|"
_STRAY_QUOTE = (
    "a quotation mark opens a cell and does not close it properly. Put the whole cell in quotation "
    'marks, and write "" for one inside it'
)
_MOST_WORKBOOK_ROWS = 1_048_576  # Excel's own limit
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_PARQUET_BYTES_AT_A_TIME = 30_000_000

csv.field_size_limit(MAX_LINE_CHARACTERS)


class Embedded(NamedTuple):
    """A file that lies in a cell."""

    content: bytes
    path: str
    """Empty if the table does not say what it was called."""


@dataclass(frozen=True)
class Unreadable:
    """A cell that holds no value, such as a spreadsheet's #N/A."""

    cause: str


class Line(NamedTuple):
    where: str
    number: int
    cells: list[Any]
    problem: str = ""


Sheet = tuple[list[str], Iterator[Line]]
Fit = Callable[[list[str]], tuple[int, bool]]
"""How many of an import's fields a header has, and whether it has all that are needed."""


def read_delimited(lines: list[str], name: str, fit: Fit, note: Note) -> Sheet:
    head = lines[:LINES_BEFORE_HEADER]
    readings = [list(_records(head, each, 0, spaced=True)) for each in _SEPARATORS]
    rows = [[cells or [] for cells, _ in reading] for reading in readings]
    reading, row, header = _find_header(rows, name, fit, note)
    if not header:
        return [], iter(())
    separator, above = _SEPARATORS[reading], sum(len(of) for _, of in readings[reading][: row + 1])
    spaced = head[above - 1].count(f"{separator} ") >= max(1, len(header) - 1)

    def below() -> Iterator[Line]:
        line, records = above + 1, _records(lines[above:], separator, len(header), spaced)
        for number, (cells, taken) in enumerate(records, start=row + 2):
            # A spreadsheet counts rows and an editor lines; a cell of several lines parts them.
            where = f"{name}, row {number}" + (f" (line {line})" if line != number else "")
            yield Line(where, line, cells or [], _STRAY_QUOTE if cells is None else "")
            if _are_whole_rows(taken, separator, len(header)):
                note(
                    f"{where}: one quoted cell runs over {len(taken)} lines. If they are meant as "
                    'rows, write its quotation marks as "".'
                )
            line += len(taken)

    return header, below()


def _records(
    lines: list[str], separator: str, width: int, spaced: bool
) -> Iterator[tuple[list[str] | None, list[str]]]:
    """Each row's cells, and the lines that it took. A damaged row is None, and takes only one."""
    start = 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=spaced, strict=True)
        try:
            cells, taken = next(reader), lines[start : start + reader.line_num]
            # With only two columns, prose can have one comma in each line by chance.
            if (width > 2 or separator == "\t") and _are_whole_rows(taken, separator, width):
                raise csv.Error
        except csv.Error:
            taken = [lines[start]]
            yield _unquoted(lines[start], separator, width), taken
        else:
            yield [c[1:] if c.startswith("'") and FORMULA.match(c) else c for c in cells], taken
        start += len(taken)


def _are_whole_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether two stray quotation marks have made one cell of lines that are each a whole row.

    In prose a space follows a comma, and in a row it seldom does.
    """
    rows = [line for line in lines if line.strip()]
    partings = (line.count(separator) - line.count(f"{separator} ") for line in rows)
    return len(rows) > 1 and width > 1 and all(count == width - 1 for count in partings)


def _unquoted(line: str, separator: str, width: int) -> list[str] | None:
    """Many programs write tabs between cells and quote nothing, so `"Run" he said` is as meant."""
    cells = line.rstrip("\r\n").split(separator)
    as_text = all(not cell.count('"') % 2 and not re.fullmatch('".*"', cell) for cell in cells)
    return cells if separator == "\t" and len(cells) == width and as_text else None


def _find_header(
    readings: Sequence[list[list[str]]], name: str, fit: Fit, note: Note
) -> tuple[int, int, list[str]]:
    """Its reading, its row, and its cells, which are none in an empty file.

    `readings` are the first rows of each sheet, or of a text with each separator in turn. The
    header is the first row with the fields, or else the first as wide as those under it.
    """

    def merit(place: tuple[int, int]) -> tuple[bool, int, bool, int, int]:
        rows, row = readings[place[0]], place[1]
        (fields, is_whole), width = fit(rows[row]), _width(rows[row])
        # A lone "image" or "round" under a row of the same width is a value, not a heading.
        if fields < 2 and width in map(_width, rows[:row]):
            fields = 0
        below = [len(cells) == len(rows[row]) for cells in rows[row + 1 :] if _width(cells)]
        fits = width > max(1, len(rows[row]) / 2) and 2 * sum(below) >= len(below)
        return bool(fields) and is_whole, fields, fits, -row, width

    places = [(n, r) for n, rows in enumerate(readings) for r, of in enumerate(rows) if _width(of)]
    if not places:
        return 0, 0, []
    reading, row = max(places, key=merit)
    if any(_width(cells) > 1 for cells in readings[reading][:row]):
        note(f"{name}: row {row + 1} is the header, so the rows above it were not read.")
    cells = readings[reading][row]
    return reading, row, cells[: max(n for n, cell in enumerate(cells, start=1) if cell.strip())]


def _width(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def read_workbook(stream: IO[bytes], name: str, fit: Fit, note: Note) -> Sheet:
    """The sheet that has the fields. Any others that hold something are named."""
    import openpyxl

    # Its warnings are about styles, which are not read.
    with _reading_workbook(name), warnings.catch_warnings(action="ignore"):
        _check_workbook(stream, name)
        values, formulas = (
            openpyxl.load_workbook(stream, read_only=True, data_only=each, keep_links=False)
            for each in (True, False)
        )
        for sheet in values.worksheets + formulas.worksheets:
            sheet.reset_dimensions()  # Some programs understate them, which would drop rows.
        sheets = sorted(values.worksheets, key=lambda sheet: sheet.sheet_state != "visible")

    def lines(title: str) -> Iterator[Line]:
        where = name if len(sheets) == 1 else f"{name}, sheet “{title}”"
        with _reading_workbook(name):
            rows = zip(values[title].iter_rows(), formulas[title].iter_rows(), strict=True)
            for number, pair in enumerate(islice(rows, _MOST_WORKBOOK_ROWS), start=1):
                yield Line(f"{where}, row {number}", number, list(map(_workbook_cell, *pair)))

    heads = [_head(lines(sheet.title)) for sheet in sheets]
    reading, row, header = _find_header(heads, name, fit, note)
    if not header:
        return [], iter(())
    title = sheets[reading].title
    used = [sheet.title for sheet, head in zip(sheets, heads, strict=True) if any(map(any, head))]
    if others := [quoted(each) for each in used if each != title]:
        note(
            f"{name}: only the sheet “{title}” was read, and not {listed(others)}. To import "
            f"{plural(len(others), 'that', 'those')} too, save each sheet as a file of its own."
        )
    # openpyxl gives the merged cells only with a Python object for each cell that they cover.
    with _reading_workbook(name), values[title]._get_source() as xml:
        merged = [openpyxl.utils.range_boundaries(r.decode()) for r in _MERGED.findall(xml.read())]
    return header, _filled_down(islice(lines(title), row + 1, None), merged, len(header))


def _filled_down(lines: Iterator[Line], merged: list[Any], width: int) -> Iterator[Line]:
    """A merged cell counts once on each of its rows, unless that row has nothing of its own."""
    starting: dict[int, dict[int, int]] = defaultdict(dict)
    for column, first, _, last in merged:
        if column <= width:
            starting[first][column - 1] = last
    above: dict[int, tuple[Any, int]] = {}
    for line in lines:
        cells = _padded(line.cells, width)
        if any(cells):
            for column, (value, last) in above.items():
                if line.number <= last:
                    cells[column] = value
        above |= {n: (cells[n], last) for n, last in starting.get(line.number, {}).items()}
        yield line._replace(cells=cells)


def _head(lines: Iterator[Line]) -> list[list[str]]:
    first = islice(lines, LINES_BEFORE_HEADER)
    rows = [[cell if isinstance(cell, str) else "" for cell in line.cells] for line in first]
    filled = (place for row in rows for place, cell in enumerate(row, start=1) if cell)
    width = max(filled, default=0)
    return [_padded(row[:width], width) for row in rows]


def _padded(cells: list[Any], width: int) -> list[Any]:
    """A sheet leaves out the empty cells at the end of a row."""
    return cells + [""] * (width - len(cells))


def _check_workbook(stream: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = [part for part in archive.infolist() if not part.filename.startswith("xl/media/")]
    if not any(re.fullmatch(r"xl/workbook\d*\.xml", part.filename) for part in parts):
        raise Refusal(f"{name} is a zip, or a workbook of another kind. Save it as .xlsx or CSV.")
    if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES:
        raise Refusal(
            f"{name} unpacks to more than a workbook's limit of {MAX_WORKBOOK_BYTES // 10**6} MB. "
            "Save it as CSV UTF-8."
        )


def _workbook_cell(cell: Any, formula: Any) -> str | Unreadable:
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
def _reading_workbook(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise Refusal(f"{name} is a damaged workbook ({error}). Save it again.") from None


def read_parquet(stream: IO[bytes], name: str) -> Sheet:
    """With images in its cells, as Hugging Face's `datasets` writes them."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise Refusal(
            f"{name} is a Parquet file, which needs the extra “parquet” on the server. "
            'Install it there with pip install ".[parquet]", or save the table as CSV.'
        ) from None
    damage = (pyarrow.ArrowException, OSError, ValueError, OverflowError)
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        header, labels = file.schema_arrow.names, _class_labels(file.schema_arrow.metadata)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
    except damage as error:
        raise Refusal(f"{name} is a damaged Parquet file ({error}). Copy it again.") from None
    if any(group.total_byte_size > MAX_PARQUET_BYTES for group in groups):
        raise Refusal(
            f"{name} has a row group of more than the limit of {MAX_PARQUET_BYTES // 10**9} GB. "
            "Write it again with a smaller row_group_size."
        )

    def lines() -> Iterator[Line]:
        number = 0
        for place, group in enumerate(groups):
            last = number + group.num_rows
            # A value that repeats is stored once, so any one row may be as large as its group.
            size = _PARQUET_BYTES_AT_A_TIME // max(1, group.total_byte_size)
            try:
                for batch in file.iter_batches(min(max(size, 1), 256), [place], use_threads=False):
                    for values in zip(*(each.to_pylist() for each in batch.columns), strict=True):
                        number += 1
                        if sum(len(v) for v in values if isinstance(v, str)) > MAX_LINE_CHARACTERS:
                            raise Refusal(
                                f"{name}, row {number}: longer than the limit of "
                                f"{MAX_LINE_CHARACTERS:,} characters. Shorten its cells."
                            )
                        cells = list(map(_parquet_cell, values, map(labels.get, header)))
                        yield Line(f"{name}, row {number}", number, cells)
            except damage as error:
                problem = f"this part of the file is damaged ({str(error).strip()[:100]})"
                for lost in range(number + 1, last + 1):
                    yield Line(f"{name}, row {lost}", lost, [], problem)
            number = last

    return header, lines()


def _class_labels(metadata: dict[bytes, bytes] | None) -> dict[str, list[str]]:
    """`datasets` stores a class by its number, and the names beside the schema."""
    try:
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        return {
            heading: list(map(str, feature["names"]))
            for heading, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}


def _parquet_cell(value: Any, labels: list[str] | None) -> Any:
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        content, path = value["bytes"], str(value["path"] or "")
        return Embedded(content, path) if isinstance(content, bytes) else path
    if isinstance(value, bytes):
        return Embedded(value, "")
    if labels and isinstance(value, int) and 0 <= value < len(labels):
        return labels[value]
    text = json.dumps(value, default=lambda inner: None if isinstance(inner, bytes) else str(inner))
    return parse_json(text)
