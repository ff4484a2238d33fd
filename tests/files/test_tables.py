import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldstd.core.errors import Refusal
from goldstd.files import text as textfiles
from goldstd.files.tables import Field, Table, csv_text

COLUMNS = ["item", "keyword"]
FIELDS = [Field(name, name, required=True) for name in COLUMNS]
CLEAN = "item,keyword\n007,null\nNA,piñata\nb,\n"
EXPECTED = [("007", "null"), ("NA", "piñata"), ("b", "")]


def rows(content, name="words.csv"):
    data = content.encode() if isinstance(content, str) else content
    return list(Table(io.BytesIO(data), name, FIELDS))


def pairs(content):
    return [(row["item"], row["keyword"]) for row in rows(content)]


SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Excel for Mac": CLEAN.replace("\n", "\r").encode("mac_roman"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title rows": 'Our "items, and keywords\n,\n\n' + CLEAN,
    "header case": CLEAN.replace("item,keyword", " Item ,KEYWORD\xa0"),
    "empty rows": CLEAN.replace("\n", "\n,\n\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": 'item, keyword\n007, "null"\nNA, piñata \nb, \n',
    "index column": ",keyword,item\n0,null,007\n1,piñata,NA\n2,,b\n",
    "joined files": "\ufeffitem,keyword\n007,null\n\ufeffitem,keyword\nNA,piñata\nb,",
    "JSON Lines": '{"Item": "007", "keyword": "null"}\n\n{"item": "NA", "keyword": "piñata"}\n'
    '{"item": "b", "keyword": NaN}',
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(way):
    assert pairs(SAVED_AS[way]) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", ["naïve", "£5", "½", "€", "don’t", "crème brûlée", "Ñ", "manatí"])
def test_one_accent_in_a_short_file_is_not_misread(word, encoding):
    assert pairs(f"item,keyword\n1,{word}\n".encode(encoding)) == [("1", word)]


def test_a_text_past_the_limit_is_refused(monkeypatch):
    content = "item,keyword\n" + "ab,猫😀\n" * 40
    assert pairs(content) == [("ab", "猫😀")] * 40
    monkeypatch.setattr(textfiles, "MAX_TEXT_BYTES", 100)
    with pytest.raises(Refusal, match="larger than the limit"):
        rows(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("item,word\n1,cat\n", "no column named keyword"),
        ("item,keyword,Keyword\n", "two columns named keyword"),
        (b"PK\x03\x04rest", "workbook"),
        (CLEAN.encode("utf-16-le"), "Save it again as UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "Save it again as UTF-8"),
        ('{\n"item": "1"\n}', "one JSON object, not rows"),
        pytest.param("x" * 5_000_001, "longer than the limit", id="long line"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        rows(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item,keyword\n1,cat,dog\n2,hen\n", "row 2: has 3 cells"),
        ('item,keyword\n1,"dog\n2,hen\n', "row 2: a quotation mark"),
        ('item,keyword\n1,"Run" he said\n2,"hen"\n', "row 2: a quotation mark"),
        ('item,keyword,size\n1,"dog,3\n2,hen,4"\n', "row 2: a quot"),
        ("item,keyword\n1\n2,hen\n", "row 2: ends before its keyword"),
        ("item,keyword\n1,c\0t\n2,hen\n", r"row 2: holds U\+0000"),
        ('{"item": 1,\n{"item": 2, "keyword": "hen"}', "line 1: not valid JSON"),
        ('{"item": 1}\n{"item": 2, "keyword": "hen"}', "line 1: no field named keyword"),
        ('{"item": 1, "keyword": ["a"]}\n{"item": 2, "keyword": "hen"}', "must be text"),
        ('{"item": 1, "keyword": "\\ud83d"}\n{"item": 2, "keyword": "hen"}', r"U\+D83D"),
    ],
)
def test_a_broken_row_refuses_alone(content, cause):
    broken, good = rows(content)
    with pytest.raises(Refusal, match=cause):
        broken["keyword"]
    assert (good["item"], good["keyword"]) == ("2", "hen")


def test_a_row_is_named_as_both_a_spreadsheet_and_an_editor_count():
    found = rows('Title\nitem,keyword\n1,"two\nlines"\n\n2,hen\n')
    assert [row.where for row in found] == ["words.csv, row 3", "words.csv, row 5 (line 6)"]


def test_other_fields_keep_their_names_and_types():
    (row,) = rows('{"item": 1, "keyword": "cat", "Page Size": [3, 4]}')
    assert row.others() == {"Page Size": [3, 4]}


def test_a_whole_number_may_have_a_point_but_no_thousands():
    plain, pointed, empty, ambiguous = rows("item,keyword\n3,a\n3.0,a\n,a\n3.000,a\n")
    assert [row.whole_number("item") for row in (plain, pointed, empty)] == [3, 3, None]
    with pytest.raises(Refusal, match="whole number"):
        ambiguous.whole_number("item")


def written(table):
    return csv_text(COLUMNS, table)


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    assert written([(-1, "=1+1"), (None, "@a")]) == "item,keyword\r\n-1,'=1+1\r\n,'@a\r\n"


@given(
    st.text(st.sampled_from("'=+-@ \t\r\n\",;é") | st.characters(codec="utf-8", min_codepoint=1))
)
def test_any_text_comes_back_unchanged(text):
    (row,) = rows(written([("1", text)]))
    assert row.exact("keyword") == text


@pytest.mark.parametrize("content", [CLEAN, json.dumps([{"item": "a", "keyword": "b"}] * 4)])
def test_more_rows_than_memory_should_hold_are_refused(monkeypatch, content):
    monkeypatch.setattr("goldstd.files.text.MOST_ROWS", 3)
    with pytest.raises(Refusal, match="limit of 3 lines"):
        rows(content)
