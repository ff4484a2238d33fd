"""Each source is read on its own, and what gives no item takes no picture with it."""

import io
import json

import openpyxl
import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from PIL import ExifTags, Image

from goldstd.collect.ballots import hold_back
from goldstd.core.errors import Refusal
from goldstd.items import importing
from goldstd.items.corrections import correct_item, remove_item, replace_image
from tests.items.pictures import jpeg, picture, saved
from tests.items.samples import TEXT, notes, page, write, zipped
from tests.outside import shared


def workbook(*rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def coco(*names):
    return json.dumps({"images": [{"id": 70 + n, "file_name": f} for n, f in enumerate(names)]})


def stored(study, *fields):
    return list(study.items.order_by("key").values_list("key", *fields))


def dropped(files):
    """As static/import.js sends folders."""
    given = {name.partition("/")[0] + name.partition("/")[1] for name in files}
    return ContentFile(zipped({".given": "\0".join(sorted(given))} | files), "files.zip")


@pytest.fixture(params=["command", "browser"])
def give(request, bring, tmp_path):
    """Call it to import each top-level file and folder of these files."""

    def run(files, **options):
        if request.param == "browser":
            return bring(dropped(files), **options)
        return bring(*write(tmp_path / "given", files).iterdir(), **options)

    return run


MIXED = {
    "photos/a.jpg": jpeg(0),
    "photos/b.jpg": jpeg(1),
    "coco/annotations/captions.json": coco("c.jpg"),
    "coco/val2017/c.jpg": jpeg(2),
    "birds.xlsx": workbook(["Photo", "Story"], ["a.jpg", "A gull."], ["b.jpg", "A tern."]),
}
STORIES = {
    "t.xlsx": workbook(
        ["Image", "Story", "Headline", "No"],
        ["a.jpg", TEXT, "Cats", 1],
        ["b.jpg", "A tern.", "", 2],
    ),
    "photos/a.jpg": jpeg(0),
    "photos/more/b.jpg": jpeg(1),
}


def test_photos_a_data_set_and_an_unknown_table_all_go_in(give, study):
    assert give(MIXED).result["summary"] == "Added 3 items. Skipped: 1."
    assert stored(study, "extra") == [("70", {}), ("a", {}), ("b", {})]


def test_a_table_takes_only_the_folder_that_it_draws_on(give, study):
    give(STORIES | {"others/c.jpg": jpeg(2), "d.jpg": jpeg(3)}, columns=["text=Story"])
    assert stored(study, "text") == [("a", TEXT), ("b", "A tern."), ("c", ""), ("d", "")]


def test_a_plain_name_must_match_one_file(give, study):
    job = give(STORIES | {"photos/less/b.jpg": jpeg(2)})
    assert stored(study) == [("a",)]
    assert "could be photos/less/b.jpg or photos/more/b.jpg" in notes(job)[0]


def test_a_missing_picture_is_not_taken_from_another_set(give, study):
    table = "image,text\n1.jpg,One\n2.jpg,Two\n"
    files = {"cats/t.csv": table, "cats/1.jpg": jpeg(0), "dogs/t.csv": table}
    job = give(files | {"dogs/1.jpg": jpeg(1), "dogs/2.jpg": jpeg(2)})
    assert job.result["summary"] == "Added 3 items. Skipped: 1."
    assert job.notes.get(skipped=True).message.count("row 3: no file at 2.jpg") == 1


@pytest.mark.parametrize("path", ["1.jpg", "../images/1.jpg", "/home/ann/images/1.jpg"])
@pytest.mark.parametrize("kind", ["", ".zip"])
def test_each_of_two_coco_sets_finds_its_own_pictures(bring, study, tmp_path, path, kind):
    for seed in range(2):
        files = {"annotations/a.json": coco(path), "images/1.jpg": jpeg(seed)}
        write(tmp_path / str(seed), files)
        write(tmp_path, {f"{seed}.zip": zipped(files)})
    bring(tmp_path / f"0{kind}", tmp_path / f"1{kind}")
    assert [item.read_image() for item in study.items.order_by("pk")] == [jpeg(0), jpeg(1)]
    assert stored(study)[0] == ("70",)


def test_a_page_finds_the_folder_of_its_parts_beside_other_photos(give, study):
    files = {"p.html": page("p_files/x.jpg"), "p_files/x.jpg": jpeg(0), "p_files/ad.jpg": jpeg(1)}
    assert give(files | {"trip/y.jpg": jpeg(2)}).result["summary"] == "Added 2 items."
    assert stored(study, "title") == [("p", "Pets"), ("y", "")]


@pytest.mark.parametrize(
    "stray",
    [
        {"archive_browser.html": "<html><body><p>Your data is ready to look through.</p></body>"},
        {"index.html": '<html><body><img src="Trip/a.jpg"><img src="Trip/b.jpg"></body></html>'},
        {"expenses.csv": "day,amount\nMonday,12\n"},
        {"old.csv": "image,text\ngone.jpg,A cat.\n"},
        {"empty.xlsx": b""},
        {"instances.json": coco("gone.jpg")},
    ],
    ids=lambda stray: next(iter(stray)),
)
def test_a_file_that_gives_no_item_takes_no_picture(give, study, stray):
    files = {"Trip/a.jpg": jpeg(0), "Trip/b.jpg": jpeg(1)} | stray
    job = give({f"export/{name}": content for name, content in files.items()})
    assert stored(study, "extra") == [("a", {"folder": "Trip"}), ("b", {"folder": "Trip"})]
    assert next(iter(stray)) in job.notes.get(skipped=True).message


def test_the_pictures_of_a_failed_page_are_photos_only_if_they_were_given(bring, study, tmp_path):
    bring(write(tmp_path, {"a.html": '<html><img src="a.jpg">', "a.jpg": jpeg()}) / "a.html")
    assert stored(study) == []


@pytest.mark.parametrize("above", ["", "data/"])
def test_coco_files_in_the_folders_of_splits_keep_them(give, study, above):
    files = {}
    for seed, split in enumerate(["train", "valid", "test"]):
        files[f"{above}{split}/_annotations.coco.json"] = coco(f"{seed}.jpg")
        files[f"{above}{split}/{seed}.jpg"] = jpeg(seed)
    give(files | {f"{above}README.roboflow.txt": "Exported."})
    splits = study.items.order_by("image_name").values_list("split", flat=True)
    assert list(splits) == ["train", "dev", "test"]


def test_a_folder_of_trains_beside_one_of_buses_is_no_split(give, study):
    give({"train/a.jpg": jpeg(0), "bus/b.jpg": jpeg(1)})
    assert stored(study, "split") == [("a", "test"), ("b", "test")]


def test_karpathys_file_gives_its_images_in_its_splits(give, study):
    common = {"sentids": [0], "sentences": [{"raw": "A zebra grazes."}]}
    images = [
        common | {"filepath": "val2014", "filename": "a.jpg", "cocoid": 42, "split": "restval"},
        common | {"filename": "b.jpg", "imgid": 1, "split": "val"},
    ]
    files = {"dataset_coco.json": json.dumps({"images": images, "dataset": "coco"})}
    give(files | {"val2014/a.jpg": jpeg(0), "val2014/b.jpg": jpeg(1)})
    assert stored(study, "split") == [("42", "train"), ("b", "dev")]
    assert "zebra" not in str(list(study.items.values()))


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("captions.txt", "image,caption", "{}.jpg,A zebra number {} ."),
        ("results.csv", "image_name| comment_number| comment", "{}.jpg| {}| A zebra ."),
    ],
)
def test_several_descriptions_of_a_picture_make_one_item(give, study, name, header, row):
    table = "\n".join([header, *(row.format(key, n) for key in "ab" for n in range(5))])
    job = give({f"d/{name}": table, "d/Images/a.jpg": jpeg(0), "d/Images/b.jpg": jpeg(1)})
    assert (job.result["summary"], stored(study)) == ("Added 2 items.", [("a",), ("b",)])
    assert "zebra" not in str(list(study.items.values()))


@pytest.mark.parametrize("hidden", ["@eaDir/a.jpg", "#recycle", "$RECYCLE.BIN", ".@__thumb"])
def test_what_a_network_drive_hides_is_ignored(give, hidden):
    files = {"p/a.jpg": jpeg(0), f"p/{hidden}/THUMB.jpg": jpeg(0), "p/~$open.xlsx": "lock"}
    assert give(files).result["summary"] == "Added 1 item."


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("0 0.51 0.48 0.2 0.3\n1 .1 .2 1e-05 0.4\n", False),
        ("Car 0.00 0 -1.58 587.01 173.33 614.12 200.12", False),
        ("In 1999, 2003, 2008 and 2011 the gull came back.", True),
        ("1984", True),
    ],
)
def test_the_coordinates_of_boxes_are_no_text(bring, study, text, is_kept):
    job = bring(dropped({"a.jpg": jpeg(), "a.txt": text}))
    assert stored(study, "text") == [("a", text if is_kept else "")]
    assert any("boxes" in note for note in notes(job)) != is_kept


@pytest.mark.parametrize(
    ("name", "tags"), [("a.NEF", {}), ("a.tif", {ExifTags.Base.DNGVersion: b"\1\4\0\0"})]
)
def test_a_raw_files_preview_does_not_pass_for_the_photo(give, study, name, tags):
    job = give({"t.csv": f"image\n{name}\n", name: saved(picture(), "TIFF", tiffinfo=tags)})
    assert stored(study) == []
    assert "raw file" in notes(job)[0]


def test_a_phones_largest_photo_and_its_heic_are_read(bring, study):
    files = {"a.jpg": saved(Image.new("L", (16384, 12288))), "b.HEIC": saved(picture(), "HEIF")}
    bring(dropped(files))
    assert stored(study, "width", "height") == [("a", 1600, 1200), ("b", 400, 300)]


def test_of_a_folder_past_the_limit_only_what_its_table_names_is_taken(
    bring, study, tmp_path, monkeypatch
):
    files = {f"{n}.jpg": jpeg(n) for n in range(9)} | {"t.csv": "image\n3.jpg\n"}
    monkeypatch.setattr(importing, "MAX_ZIP_FILES", 6)
    assert bring(write(tmp_path / "in", files)).result["summary"] == "Added 1 item. Skipped: 8."


def test_a_file_past_its_limit_is_not_even_copied(bring, study, tmp_path):
    folder = write(tmp_path / "in", {"a.jpg": jpeg()})
    with (folder / "captions.json").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(Refusal, match=r"captions\.json: it is larger than the limit of 200 MB"):
        bring(folder / "captions.json")
    assert notes(bring(folder)) == ["captions.json: it is larger than the limit of 200 MB"]


def test_columns_can_be_chosen_and_chosen_again(give, study):
    give(STORIES)
    hold_back(study, study.items.filter(key="b"))
    give(STORIES, columns=["caption=Story", "id=No"])
    assert stored(study, "text", "caption") == [("1", "", TEXT), ("2", "", "A tern.")]
    job = give(STORIES, columns=["text=Story", "title=Headline"])
    assert stored(study, "title", "text", "caption", "extra", "held_back") == [
        ("a", "Cats", TEXT, "", {"No": "1"}, False),
        ("b", "", "A tern.", "", {"No": "2"}, True),
    ]
    assert job.result["summary"].endswith("read again with these columns: 2.")
    give(STORIES)
    assert stored(study, "text") == [("a", TEXT), ("b", "A tern.")]


def test_other_columns_undo_no_correction(give, study):
    give(STORIES)
    correct_item(study.items.get(key="a"), {"text": "Typed by hand."})
    job = give(STORIES, columns=["text=Story"])
    assert stored(study, "text") == [("a", "Typed by hand."), ("b", "A tern.")]
    assert "“a” has been corrected" in notes(job)[0]


def test_other_columns_change_nothing_that_a_run_rests_on(bring, study):
    bring(dropped(STORIES))
    study.jobs.create(kind="runs.systems", state="running")
    job = bring(dropped(STORIES), columns=["text=Story"])
    assert stored(study, "text") == [("a", ""), ("b", "")]
    assert "keeps the columns that it was imported with" in notes(job)[0]


def test_the_report_offers_the_columns_of_a_table_that_was_skipped(bring, study, researcher, work):
    job = bring(dropped(MIXED | {"set/t.csv": "image,text\nd.jpg,Dog\n", "set/d.jpg": jpeg(3)}))
    remove_item(study.items.get(key="b"))
    address = reverse("items-report", args=[study.name, job.pk])
    assert "birds.xlsx has no column named image" in researcher.get(address).text
    researcher.post(address, {"column-image": "0", "column-text": "1"})
    work()
    assert stored(study, "text") == [("70", ""), ("a", "A gull."), ("d", "Dog")]


def test_a_copy_of_a_held_back_picture_stays_held_back(bring, study):
    bring(dropped({"a.jpg": jpeg(0), "c.jpg": jpeg(1), "d.jpg": jpeg(2)}))
    hold_back(study, study.items.filter(key="a"))
    bring(dropped({"b.png": saved(picture(0), "PNG")}))
    replace_image(study.items.get(key="c"), jpeg(0), "c.jpg")
    remove_item(study.items.get(key="a"))
    assert stored(study, "held_back") == [("b", True), ("c", True), ("d", False)]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("coco-split-folders/data", [("te1", "test"), ("tr1", "train"), ("va1", "dev")]),
        ("flickr-captions/data", [("1001_aa", "test"), ("1002_bb", "test")]),
        ("phone-megapixels/photos.zip", None),
        ("stray-file-blocks-photos/export", [("IMG_1", "test"), ("IMG_2", "test")]),
        ("nas-thumbnails/photos", [("gull", "test")]),
        ("raw-thumbnail/items.csv", []),
        ("box-labels-as-text/photos", [("gull", "test")]),
    ],
)
def test_files_from_other_tools(bring, study, case, expected):
    bring(shared(f"cases/{case}"))
    found = sorted((item.image_name[:-4], item.split) for item in study.items.all())
    assert len(found) == 1 if expected is None else found == expected
    assert not study.items.exclude(text="", caption="").exists()
