"""Merged cells, lists of JSON objects, and files that are far larger than they look."""

import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from goldstd.core.errors import Refusal
from goldstd.files import text
from goldstd.files.tables import Field, Table

FIELDS = [Field("item", "Item", required=True), Field("keyword", "Keyword"), Field("note", "Note")]


def read(data, name):
    return [[row[each.name] for each in FIELDS] for row in Table(io.BytesIO(data), name, FIELDS)]


@pytest.mark.parametrize(
    ("rows", "merged", "expected"),
    [
        (
            [["a", "heron"], [None, "river"], [None, "reed"]],
            ["A2:A3"],
            [["a", "heron", ""], ["a", "river", ""], ["", "reed", ""]],
        ),
        ([["a", "x", "n"], ["b"]], ["C2:C3"], [["a", "x", "n"], ["b", "", "n"]]),
        ([["a", "heron"], ["b"]], ["B2:C3"], [["a", "heron", ""], ["b", "heron", ""]]),
        ([["a", "x"], [], ["b", "y"]], ["A2:A3", "B2:B3"], [["a", "x", ""], ["b", "y", ""]]),
    ],
    ids=["down", "last column", "across too", "a tall row"],
)
def test_a_merged_cell_counts_once_on_each_of_its_rows(rows, merged, expected):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in [["item", "keyword", "note"], *rows]:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(out)
    assert read(out.getvalue(), "a.xlsx") == expected


@pytest.mark.parametrize(("indent", "encoding"), [(None, "utf-8"), (2, "utf-8-sig"), (1, "utf-16")])
def test_a_list_of_json_objects_is_a_table(indent, encoding):
    rows = [{"item": 42, "keyword": "café"}, {"keyword": "dog", "item": "b"}]
    data = json.dumps(rows, indent=indent, ensure_ascii=False).encode(encoding)
    assert read(data, "a.json") == [["42", "café", ""], ["b", "dog", ""]]


def test_an_entry_that_is_no_object_is_named():
    with pytest.raises(Refusal, match=r"a\.json, entry 2: each row must be a JSON object"):
        read(b'[{"item": "a"}, 7]', "a.json")


def test_json_on_one_line_is_read_and_refused_unread_past_its_limit(monkeypatch):
    words = ["鷺が川に立つ" * n for n in range(9)]
    stream = io.BytesIO(json.dumps(words, ensure_ascii=False).encode())
    assert text.read_json(stream, "a.json") == words
    monkeypatch.setattr(text, "MAX_JSON_BYTES", 100)
    with pytest.raises(Refusal, match="larger than the limit"):
        text.read_json(stream, "a.json")


def test_a_small_parquet_file_of_huge_cells_is_refused_for_their_length():
    cells = pyarrow.DictionaryArray.from_arrays([0] * 2000, ["a" * 8_000_000])
    out = io.BytesIO()
    pyarrow.parquet.write_table(
        pyarrow.table({"item": cells}), out, compression="zstd", store_schema=False
    )
    assert out.tell() < 5000
    with pytest.raises(Refusal, match="row 1: longer than the limit of 5,000,000 characters"):
        read(out.getvalue(), "a.parquet")
