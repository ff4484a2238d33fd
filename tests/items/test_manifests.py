import pytest
from django.core.files.storage import default_storage

from goldstd.items.corrections import correct_item
from goldstd.items.splits import split_counts
from tests.factories import add_item
from tests.items.pictures import jpeg, picture, saved
from tests.items.samples import TEXT, manifest, manifest_files, notes, row, write, zipped


def keys(study):
    return list(study.items.order_by("pk").values_list("key", flat=True))


def test_every_field_is_kept(bring, study, tmp_path):
    fields = {"title": "T", "caption": "C", "alt": "A", "split": "dev", "source_url": "u"}
    fields |= {"licence": "CC0", "credit": "Me", "paragraphs_before_image": 1}
    bring(manifest(tmp_path, [row(0, **fields, Year=2020)]))
    item = study.items.get()
    assert {name: getattr(item, name) for name in fields} == fields
    assert (item.key, item.text, item.extra) == ("i0", TEXT, {"Year": 2020})
    assert (item.image_name, item.read_image()) == ("0.jpg", jpeg(0))
    assert default_storage.listdir(f"{study.folder}/uploads") == ([], [])


def test_a_manifest_saved_by_a_european_excel_gives_the_same_item(bring, study, tmp_path):
    text = TEXT.replace("\n", "\r\n")
    table = f'sep=;\r\nImage;Text;Split;License\r\nIMG\\0.JPG;"{text}";Validation;©\r\n;;;\r\n'
    bring(write(tmp_path, {"a.CSV": table.encode("cp1252"), "img/0.jpg": jpeg(0)}) / "a.CSV")
    item = study.items.get()
    assert (item.key, item.text, item.split, item.licence) == ("0", TEXT, "dev", "©")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"image": "img/no.jpg"}, "no file at img/no.jpg (paths are relative to the manifest)"),
        ({"image": "../private.jpg"}, "outside the manifest's folder"),
        ({"image": "C:\\photos\\0.jpg"}, "outside the manifest's folder"),
        ({"image": "items.jsonl"}, "is not a JPEG"),
        ({"image": "http://site.test/a.jpg"}, "download images"),
        ({"image": ""}, "the image cell is empty"),
        ({"text": "a" * 300_001}, "limit of 300,000 characters"),
        ({"id": "x" * 201}, "at most 200 characters"),
        ({"split": "exam"}, "not “exam”"),
        ({"paragraphs_before_image": -1}, "whole number"),
    ],
)
def test_a_bad_row_is_named_and_the_good_rows_go_in(bring, study, tmp_path, fields, reason):
    write(tmp_path, {"private.jpg": jpeg(9)})
    job = bring(manifest(tmp_path / "study", [row(0), row(1, **fields), row(2)]))
    (note,) = notes(job)
    assert note.startswith("items.jsonl, line 2: ")
    assert reason in note
    assert keys(study) == ["i0", "i2"]
    assert job.result["summary"] == "Added 2 items. Skipped: 1."


def test_a_link_out_of_the_folder_is_explained(bring, study, tmp_path):
    path = manifest(tmp_path / "study", [row(0)], images=0)
    (tmp_path / "study/img").symlink_to(write(tmp_path / "photos", {"0.jpg": jpeg(0)}))
    assert "img/0.jpg: it is a link to outside the folder" in notes(bring(path))[0]
    assert keys(study) == []


@pytest.mark.parametrize("given_id", [{}, {"id": ""}])
def test_importing_again_adds_nothing_even_after_a_correction(bring, study, tmp_path, given_id):
    path = manifest(tmp_path, [row(0, **given_id), row(1, **given_id)])
    bring(path)
    correct_item(study.items.first(), {"title": "Corrected"})
    assert bring(path).result["summary"] == "Added 0 items. Already there: 2."


@pytest.mark.parametrize("given_id", [{}, {"id": ""}])
@pytest.mark.parametrize("change", [{"caption": "New"}, {"split": "dev", "title": "New"}])
def test_a_changed_row_is_reported_and_overwrites_nothing(bring, study, tmp_path, given_id, change):
    bring(manifest(tmp_path, [row(0, **given_id)]))
    (note,) = notes(bring(manifest(tmp_path, [row(0, **given_id, **change)])))
    assert all(name in note for name in change)
    assert list(study.items.values_list("caption", "split")) == [("", "test")]


@pytest.mark.parametrize("given_id", [{}, {"id": ""}])
def test_a_row_whose_split_alone_changed_is_reported(bring, tmp_path, given_id):
    bring(manifest(tmp_path, [row(0, **given_id, split="dev")]))
    (note,) = notes(bring(manifest(tmp_path, [row(0, **given_id, split="test")])))
    assert "differs in split" in note


def test_rows_without_ids_may_share_a_file_name(bring, study, tmp_path):
    rows = [row(0, id=""), row(0, id="", text="Other words."), row(0, id="", image="b/0.jpg")]
    path = manifest(write(tmp_path, {"b/0.jpg": jpeg(7)}), rows)
    assert [bring(path).result["added"] for _ in range(2)] == [3, 0]


def test_a_repeated_picture_is_noticed(bring, study, tmp_path):
    write(tmp_path, {"small.png": saved(picture(0).resize((200, 150)), "PNG")})
    job = bring(manifest(tmp_path, [row(0), row(1), row(2, image="small.png", split="train")]))
    assert study.items.get(duplicate_of__isnull=False).duplicate_of.key == "i0"
    assert "same picture as “i0”, but one is in train and the other in test" in notes(job)[0]


def test_a_zipped_manifest_stays_within_its_own_folder(bring, study, tmp_path):
    files = manifest_files([row(0), row(1, image="../other.jpg")], images=1)
    inside = {f"My study/{name}": content for name, content in files.items()}
    job = bring(write(tmp_path, {"a.zip": zipped(inside | {"other.jpg": jpeg(1)})}) / "a.zip")
    assert keys(study) == ["i0"]
    assert "outside the manifest's folder" in notes(job)[0]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.zip", b"PK\x03\x04cut", "a.zip is not a zip, or is cut short"),
        ("a.zip", zipped({}), "a.zip: it holds no files"),
        ("a.xlsx", zipped({"xl/workbook.xml": b""}), "a.xlsx is a damaged workbook"),
        ("a.csv", b"image,text\n", "a.csv: it has a header but no rows"),
        ("a.webarchive", b"bplist00", "a.webarchive: it is a Safari web archive"),
    ],
    ids=range(5),
)
def test_a_file_that_gives_nothing_says_why(bring, tmp_path, name, content, reason):
    (note,) = notes(bring(write(tmp_path, {name: content}) / name))
    assert note.startswith(reason)


def test_counts_follow_the_items_however_they_came(bring, study, tmp_path):
    bring(manifest(tmp_path, [row(0, split="train", caption="C"), row(1)]))
    assert split_counts(study) == {"train": 1, "dev": 0, "test": 1}
    add_item(study, "direct", split="dev")
    assert split_counts(study) == {"train": 1, "dev": 1, "test": 1}
