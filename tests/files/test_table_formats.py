"""Workbooks and Parquet, damage that spares the other rows, and chosen columns."""

import datetime
import io
import sys

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldstd.core.errors import Question, Refusal
from goldstd.files import sheets
from goldstd.files.sheets import Embedded
from goldstd.files.tables import Field, Table

FIELDS = [Field("item", "Item", required=True), Field("keyword", "Keyword", True, several=True)]


def table(content, *columns):
    data = content.encode() if isinstance(content, str) else content
    return Table(io.BytesIO(data), "words", FIELDS, columns)


def workbook(change=None, **titled):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in titled.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(file)
    return file.getvalue()


def parquet_file(columns, **options):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file, **options)
    return file.getvalue()


def test_a_workbooks_cells_read_as_they_show():
    def pad(sheet):
        sheet["A5"].number_format = "000"

    day = datetime.datetime(2024, 3, 1)
    rows = [
        ["Our words"],
        [],
        ["Item", "Keyword"],
        [1.0, "café"],
        [7, day],
        ["NA"],
        [0.1 + 0.2, True],
    ]
    found = [(row["item"], row["keyword"]) for row in table(workbook(pad, one=rows))]
    assert found == [("1", "café"), ("007", "2024-03-01"), ("NA", ""), ("0.3", "TRUE")]


def test_the_sheet_with_the_columns_is_read_and_the_others_are_named():
    words = table(workbook(notes=[["Read me"]], data=[["item", "keyword"], ["a", "b"]], blank=[]))
    assert [row.where for row in words] == ["words, sheet “data”, row 2"]
    assert "only the sheet “data” was read, and not “notes”." in words.notes[0]


@pytest.mark.parametrize(("cell", "cause"), [("#N/A", "the error #N/A"), ("=A1", "no result")])
def test_a_cell_without_a_value_is_not_taken_for_an_empty_one(cell, cause):
    bad, good = table(workbook(one=[["item", "keyword"], ["a", cell], ["b", "hen"]]))
    with pytest.raises(Refusal, match=f"row 2: the keyword cell .*{cause}"):
        bad["keyword"]
    assert good["keyword"] == "hen"


def test_parquet_gives_embedded_images_and_values_that_json_can_hold():
    columns = {
        "item": [{"bytes": b"\xff\xd8", "path": "a.jpg"}, {"bytes": None, "path": "b.jpg"}],
        "keyword": [["cat", "hen"], []],
        "taken": [datetime.date(2024, 3, 1), None],
        "size": [float("nan"), 2.5],
    }
    first, second = table(parquet_file(columns))
    assert (first.value("item"), second["item"]) == (Embedded(b"\xff\xd8", "a.jpg"), "b.jpg")
    assert first.several("keyword") == ["cat", "hen"]
    assert first.others() == {"taken": "2024-03-01", "size": None}


def test_a_damaged_part_of_a_parquet_file_spares_the_other_parts():
    data = bytearray(
        parquet_file({"item": list("abcd"), "keyword": list("wxyz")}, row_group_size=2)
    )
    data[4:20] = b"\xff" * 16
    assert ["damaged" in row.problem or row["item"] for row in table(data)] == [
        True,
        True,
        "c",
        "d",
    ]


def test_parquet_without_its_library_names_the_extra(monkeypatch):
    content = parquet_file({"item": ["a"], "keyword": ["b"]})
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(Refusal, match=r"\[parquet\]"):
        list(table(content))


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (workbook(one=[["item", "keyword"]]), "MAX_WORKBOOK_BYTES"),
        (parquet_file({"item": ["a"], "keyword": ["b"]}), "MAX_PARQUET_BYTES"),
    ],
    ids=["xlsx", "parquet"],
)
def test_a_file_that_is_cut_short_or_too_large_is_refused(monkeypatch, content, limit):
    with pytest.raises(Refusal, match="damaged"):
        list(table(content[:-40]))
    monkeypatch.setattr(sheets, limit, 10)
    with pytest.raises(Refusal, match="limit"):
        list(table(content))


DAMAGE = [
    '"open',
    '"Run" he said',
    'size 12"',
    "a\0b",
    "one{0}two",
    '"a{0}b"',
    '"two\nlines"',
    "fine",
]


@given(st.lists(st.sampled_from(DAMAGE), min_size=1, max_size=12), st.sampled_from(",;\t"))
def test_every_row_comes_whatever_is_wrong_with_its_neighbours(cells, separator):
    lines = [["item", "size", "keyword"], *([f"r{n}", "1", cell] for n, cell in enumerate(cells))]
    content = "".join(separator.join(line).format(separator) + "\n" for line in lines)
    rows = list(table(content))
    assert len(rows) == len(cells)
    for number, (row, cell) in enumerate(zip(rows, cells, strict=True)):
        assert row.problem or row["item"] == f"r{number}"
        assert cell != "fine" or row["keyword"] == "fine"


def test_quotation_marks_between_tabs_are_text():
    (row,) = table('item\tkeyword\na\t"Run" he said\n')
    assert row["keyword"] == '"Run" he said'


def test_a_cell_whose_lines_could_be_rows_gets_a_note():
    words = table('item,keyword\na,"cat\nb,size 12"\n')
    assert len(list(words)) == 1
    assert "row 2: one quoted cell runs over 2 lines" in words.notes[0]


def test_a_guessed_encoding_gets_a_note_and_mixed_ones_are_refused():
    words = table("item,keyword\r\na,café\r\n".encode("mac_roman"))
    list(words)
    assert "encoding was guessed, which gives “cafŽ”" in words.notes[0]
    with pytest.raises(Refusal, match=r"mixes encodings.*line 2.*“cafÃ©”"):
        list(table("item,keyword\na,café\n".encode() + "b,naïve\n".encode("cp1252")))


@pytest.mark.parametrize(
    ("encoding", "keywords"),
    [
        ("cp932", "犬 ねこ 公園"),
        ("gb18030", "狗 女人 桌子"),
        ("cp949", "강아지 나무 하늘"),
        ("cp1250", "żółw pięść książka"),
        ("cp1251", "собака кошка дерево"),
        ("cp1253", "σκύλος γάτα δέντρο"),
        ("cp1254", "ağaç çiçek kuş ışık"),
        ("cp1255", "כלב חתול עץ"),
        ("cp1256", "كلب قطة شجرة"),
    ],
)
def test_another_languages_code_page_is_refused_and_never_garbled(encoding, keywords):
    text = "item,keyword\r\n" + "".join(f"a,{word}\r\n" for word in keywords.split())
    with pytest.raises(Refusal, match=r"cannot be read here: on line \d.*CSV UTF-8"):
        list(table(text.encode(encoding)))
    assert [row["keyword"] for row in table(text.encode("utf-8-sig"))] == keywords.split()


@pytest.mark.parametrize(
    "keywords", ["año niño camión", "forêt île cœur", "Straße Bäume Tür", "coração avó maçã"]
)
def test_a_western_languages_code_page_is_read(keywords):
    text = "item,keyword\r\n" + "".join(f"a,{word}\r\n" for word in keywords.split())
    assert [row["keyword"] for row in table(text.encode("cp1252"))] == keywords.split()


def test_chosen_columns_replace_the_usual_ones_and_the_rest_are_named():
    words = table("Title\nitem;Photo;A;B\n1;cat;x;y\n", "item=photo", "keyword=B", "keyword=A")
    assert [(row["item"], row.several("keyword")) for row in words] == [("cat", ["y", "x"])]
    assert words.unread == ["item"]


def test_an_unknown_table_asks_with_its_first_rows():
    with pytest.raises(Question, match="no column named item or keyword") as asked:
        list(table("Our survey;;\nPhoto;Word;Word\n" + "cat;a, b;c\n" * 9))
    assert asked.value.details["headings"] == ["Photo", "Word", "Word (2)"]
    assert asked.value.details["rows"] == [["cat", "a, b", "c"]] * 5


@pytest.mark.parametrize(
    "content",
    [
        "Photo\tStory\ncat\tOne, two, three, four, five, six.\ndog\tNone.\n",
        'Photo,Story\ncat,"One.\n\nTwo, three, four, five, six."\ndog,None.\n',
        "Photo,Story\ncat,keyword\ndog,item\n",
        "Words, by us\n\nPhoto;Story\ncat;One\ndog;Two\n",
        workbook(one=[["Our words"], [], ["Photo", "Story"], ["cat", "item"], ["dog"]]),
    ],
    ids=["prose with tabs", "prose in quotes", "a field's name as a value", "a title", "xlsx"],
)
def test_an_unknown_header_is_told_from_titles_and_from_rows(content):
    with pytest.raises(Question) as asked:
        list(table(content))
    assert asked.value.details["headings"] == ["Photo", "Story"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (["Photo"], "must be FIELD=HEADING, where FIELD is item or keyword"),
        (["item=a", "item=b"], "Choose one column for item"),
        (["item="], "Choose a column for item"),
        (["keyword=keyword", "keyword=wrod"], "no column named wrod"),
    ],
)
def test_a_wrong_choice_is_refused(columns, cause):
    with pytest.raises(Refusal, match=cause):
        list(table("item,keyword\na,b\n", *columns))
