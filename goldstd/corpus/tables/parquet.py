"""Parquet, with images in its cells as Hugging Face's `datasets` writes them."""

import json
import math
from collections.abc import Iterator
from typing import IO, Any

from goldstd.corpus.tables.columns import distinct
from goldstd.corpus.tables.grids import Sheet
from goldstd.corpus.tables.rows import Embedded, Row
from goldstd.corpus.textfiles import MAX_LINE_CHARACTERS
from goldstd.errors import Refusal

MAX_ROW_GROUP_BYTES = 1_000_000_000
_BYTES_AT_A_TIME = 30_000_000


def read_parquet(stream: IO[bytes], name: str) -> Sheet:
    try:
        import pyarrow.parquet
    except ImportError:
        raise Refusal(
            f"{name} is a Parquet file, which needs the extra “parquet” on the server. "
            'Install it there with pip install ".[parquet]" or pip install pyarrow. '
            "Or save the table as CSV."
        ) from None
    damage = (pyarrow.ArrowException, OSError, ValueError, OverflowError)
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        header, labels = file.schema_arrow.names, _class_labels(file.schema_arrow.metadata)
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
    except damage as error:
        raise Refusal(f"{name} is a damaged Parquet file ({error}). Copy it again.") from None
    if any(group.total_byte_size > MAX_ROW_GROUP_BYTES for group in groups):
        raise Refusal(
            f"{name} has a row group of more than the limit of {MAX_ROW_GROUP_BYTES // 10**9} GB. "
            "Write it again with a smaller row_group_size."
        )
    headings = distinct(header)

    def rows() -> Iterator[Row]:
        number = 0
        for place, group in enumerate(groups):
            last = number + group.num_rows
            # A value that repeats is stored once, so any one row may be as large as its group.
            size = _BYTES_AT_A_TIME // max(1, group.total_byte_size)
            try:
                for batch in file.iter_batches(min(max(size, 1), 256), [place], use_threads=False):
                    for values in zip(*(each.to_pylist() for each in batch.columns), strict=True):
                        number += 1
                        if sum(len(v) for v in values if isinstance(v, str)) > MAX_LINE_CHARACTERS:
                            raise Refusal(
                                f"{name}, row {number}: longer than the limit of "
                                f"{MAX_LINE_CHARACTERS:,} characters. Shorten its cells."
                            )
                        cells = zip(headings, values, strict=True)
                        read = {key: _cell(value, labels.get(key, [])) for key, value in cells}
                        yield Row(f"{name}, row {number}", number, read)
            except damage as error:
                problem = f"this part of the file is damaged ({str(error).strip()[:100]})"
                for lost in range(number + 1, last + 1):
                    yield Row(f"{name}, row {lost}", lost, problem=problem)
            number = last

    return Sheet(header, rows())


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


def _cell(value: Any, labels: list[str]) -> Any:
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        content, path = value["bytes"], str(value["path"] or "")
        return Embedded(content, path) if isinstance(content, bytes) else path
    if isinstance(value, bytes):
        return Embedded(value, "")
    if isinstance(value, int) and 0 <= value < len(labels):
        return labels[value]
    return _as_json(value)


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)
