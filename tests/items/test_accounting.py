"""Rule 13: every row and file is added, already there or named, and the counts add up."""

import csv
import io
import json
import warnings
import zipfile

import pytest
from django.core.files.base import ContentFile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from goldstd.items.importing import start_import
from goldstd.items.splits import split_study
from goldstd.web.access import create_study
from tests.items.pictures import jpeg
from tests.items.samples import manifest, notes, page, row, write, zipped
from tests.outside import shared

PICTURES = [jpeg(seed, (120, 100)) for seed in range(6)]
BAD_ROWS = ["quote", "no image", "cut image", "bad crc", "long", "split", "nul"]
STRAYS = ["a.pdf", "spare.jpg", "b.txt", "in.zip", "../up.jpg", "x.webarchive", "noname"]


def line(kind, number, fault):
    cells = {"id": f"i{number}", "image": f"{number}.jpg", "text": "A cat.", "split": "dev"}
    cells |= {"split": {"split": "exam"}, "nul": {"text": "A\0cat"}}.get(fault, {})
    if kind == "jsonl":
        return json.dumps(cells)[: -3 if fault in ("quote", "long") else None] + "\n"
    out = io.StringIO()
    csv.writer(out, delimiter="\t" if kind == "tsv" else ",").writerow(
        [*cells.values(), *["more"] * (fault == "long")]
    )
    return out.getvalue().replace("A cat.", '"A cat.' if fault == "quote" else "A cat.")


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    kind=st.sampled_from(["csv", "tsv", "jsonl"]),
    faults=st.lists(st.sampled_from(["", "", "twice", *BAD_ROWS]), min_size=1, max_size=6),
    strays=st.sets(st.sampled_from(STRAYS)),
)
def test_damaged_tables_and_zips_add_up(user, work, kind, faults, strays):
    header = {"csv": "id,image,text,split\r\n", "tsv": "id\timage\ttext\tsplit\r\n", "jsonl": ""}
    faults = ["", *faults]
    numbers = [0 if fault == "twice" else number for number, fault in enumerate(faults)]
    lines = [line(kind, number, fault) for number, fault in zip(numbers, faults, strict=True)]
    files = {f"m.{kind}": header[kind] + "".join(lines)} | dict.fromkeys(strays, b"stray")
    for number, fault in enumerate(faults):
        if fault not in ("no image", "twice"):
            files[f"{number}.jpg"] = {
                "cut image": PICTURES[0][:700],
                "bad crc": PICTURES[0] + b"intact",
            }.get(fault, PICTURES[number % 6])
    data = zipped(files, zipfile.ZIP_STORED).replace(b"intact", b"broken")
    study = create_study(f"Study {user.owned_studies.count()}", user)

    for is_repeat in (False, True):
        job = work(start_import(study, [ContentFile(data, "a.zip")]))
        named = [note.message for note in job.notes.filter(skipped=True)]
        keys = set(study.items.values_list("key", flat=True))
        named_rows = [message for message in named if message.startswith(f"m.{kind}, ")]
        named_files = {message.partition(": ")[0] for message in set(named) - set(named_rows)}
        for number, fault in enumerate(faults):
            where = f"line {number + 1}" if kind == "jsonl" else f"row {number + 2}"
            is_named = any(each.startswith(f"m.{kind}, {where}") for each in named_rows)
            assert is_named != (f"i{numbers[number]}" in keys)
            if fault != "quote":  # Tab-separated text need not quote.
                assert is_named == (fault in BAD_ROWS)
            # A row that cannot be read leaves its image unused, which is then named too.
            assert is_named or f"{number}.jpg" not in named_files
        assert strays <= named_files <= set(files)
        result = job.result
        assert result["added"] == (0 if is_repeat else len(keys))
        assert result["skipped"] == len(named)
        assert result["added"] + result["already_there"] + len(named_rows) == len(faults)
        assert result["given"] == len(faults) + len(named_files)


def test_a_second_file_of_one_name_in_a_zip_is_named(bring):
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a.jpg", jpeg(0))
        archive.writestr("a.jpg", jpeg(1))
    job = bring(ContentFile(out.getvalue(), "a.zip"))
    assert job.result["summary"] == "Added 1 item. Skipped: 1."


def test_pages_are_known_by_their_content_and_frames_are_not_pages(bring):
    files = {
        "post.php?id=2": page("0.jpg", title="One"),
        "0.jpg": jpeg(0),
        "fi.html": page("fi_tiedostot/1.jpg", title="Two"),
        "fi_tiedostot/1.jpg": jpeg(1),
        "fi_tiedostot/frame.html": page("advert.jpg"),
        "fi_tiedostot/advert.jpg": jpeg(2),
    }
    assert bring(ContentFile(zipped(files), "a.zip")).result["summary"] == "Added 2 items."


@pytest.mark.parametrize(
    ("name", "code_page"), [("São", "cp850"), ("цапля", "cp866"), ("鷺", "cp932")]
)
def test_a_zip_from_windows_is_read_in_any_language(bring, study, name, code_page):
    written = name.encode(code_page)
    stand_in = "Q" * len(written)
    data = zipped({"m.csv": f"image\n{name}.jpg\n", f"{stand_in}.jpg": jpeg(0)})
    bring(ContentFile(data.replace(f"{stand_in}.jpg".encode(), written + b".jpg"), "a.zip"))
    assert study.items.get().key == name


@pytest.mark.parametrize(
    ("fields", "stored", "remark"),
    [
        ({"text": "<p>A cat &amp; a dog.</p>"}, {}, "the text holds HTML markup"),
        ({"title": "The cafÃ©"}, {}, "the title seems garbled"),
        ({"caption": "NA"}, {"caption": ""}, "NA was read as an empty cell"),
        ({"split": "NA"}, {"split": "test"}, "NA was read as an empty cell"),
        ({"title": "NA"}, {}, "NA was kept as the title"),
        ({"text": " "}, {"text": ""}, "the text is empty"),
    ],
)
def test_a_guess_gets_a_note(bring, study, tmp_path, fields, stored, remark):
    plain = row(1, text="If a < b and b > c, R&D at the café stops.", caption="Na is sodium")
    (note,) = notes(bring(manifest(tmp_path, [row(0, **fields), plain])))
    assert note.startswith(f"items.jsonl, line 1: {remark}")
    assert study.items.values(*fields).get(key="i0") == fields | stored


def test_a_remark_on_very_many_rows_is_counted(bring, tmp_path):
    job = bring(manifest(tmp_path, [row(0)] * 31))
    assert (len(notes(job)), job.result["already_there"]) == (21, 30)
    assert notes(job)[-1].startswith("And 10 more: it repeats “i0”")


def test_rows_are_already_there_after_the_items_are_split_again(bring, study, tmp_path):
    path = manifest(tmp_path, [row(0, split="dev"), row(1, id="", split="dev")])
    bring(path)
    split_study(study, "0:1", 0)
    assert bring(path).result["summary"] == "Added 0 items. Already there: 2."
    assert set(study.items.values_list("split", flat=True)) == {"test"}


@pytest.mark.parametrize("name", ["a.html", "renamed.html"])
def test_a_page_that_comes_again_with_its_lead_image_makes_no_second_item(
    bring, study, tmp_path, name
):
    html = page("lead.jpg", "map.jpg")
    bring(write(tmp_path / "first", {"a.html": html, "map.jpg": jpeg(0)}))
    again = write(tmp_path / "again", {name: html, "map.jpg": jpeg(0), "lead.jpg": jpeg(1)})
    assert "already has this page as “a”" in notes(bring(again))[0]
    assert study.items.count() == 1
    assert bring(again, all_images=True).result["summary"] == "Added 1 item. Already there: 1."


@pytest.mark.parametrize(
    ("case", "added", "said"),
    [
        ("tsv-quote/stops.csv", 2, "row 3: a quotation mark"),
        ("tsv-quote/stops.tsv", 3, ""),
        ("wget-names/site.zip", 4, "notes.pdf"),
        ("saved-page-frames", 1, ""),
        ("html-in-manifest/m.csv", 1, "markup"),
        ("r-na-caption/m.csv", 2, "NA"),
        ("mojibake/macroman.csv", 1, "encoding was guessed"),
        ("mojibake/mixed.csv", 0, "mixes encodings"),
        ("windows-zip-names/win850.zip", 3, ""),
        ("windows-zip-names/win850page.zip", 1, ""),
        ("windows-zip-names/d64.zip", 0, "Unpack it"),
        ("unread-formats/imagefolder", 1, "train/b.jpg"),
        ("unread-formats/unicode-text", 2, "c.jpg"),
        ("unread-formats/safari.webarchive", 0, "Safari"),
    ],
)
def test_files_from_other_tools(bring, case, added, said):
    job = bring(shared(f"cases/{case}"))
    assert job.result["added"] == added
    assert said in " ".join(notes(job))
