"""JSON objects as rows: one on each line, or all in one list."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from goldstd.corpus.tables.grids import Sheet
from goldstd.corpus.tables.rows import Row


def read_json_lines(lines: Iterable[str], name: str) -> Sheet:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                yield _row(f"{name}, line {number}", number, line)

    return Sheet(None, rows())


def read_json_list(entries: Iterable[Any], name: str) -> Sheet:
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
