import pytest
from django.core.files.base import ContentFile
from PIL import Image

from goldstd.items.language import is_english
from tests.items.pictures import jpeg, saved
from tests.items.samples import TEXT, manifest_files, notes, row, write, zipped

PHOTOS = {
    "loose.jpg": jpeg(0),
    "gulls/a.JPG": jpeg(1),
    "gulls/a.txt": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "herons/b.jpg": jpeg(2),
    "herons/b.jpg.txt": b"A heron.\n",
    "herons/Thumbs.db": b"",
    ".DS_Store": b"",
}


def uploads(files):
    return [ContentFile(content, name) for name, content in files.items()]


@pytest.mark.parametrize("way", ["folder", "zip", "uploads"])
def test_photos_go_in_with_their_texts_and_folders(bring, study, tmp_path, way):
    sources = {
        "folder": [write(tmp_path / "photos", PHOTOS)],
        "zip": uploads({"photos.zip": zipped(PHOTOS)}),
        "uploads": uploads(PHOTOS),
    }[way]
    assert bring(*sources).result["summary"] == "Added 3 items."
    assert {item.key: (item.title, item.text, item.extra) for item in study.items.all()} == {
        "loose": ("", "", {}),
        "a": ("", TEXT, {"folder": "gulls"}),
        "b": ("", "A heron.", {"folder": "herons"}),
    }
    assert bring(*sources).result["summary"] == "Added 0 items. Already there: 3."


def test_folders_named_by_a_star_keep_their_names(bring, study, tmp_path):
    bring(*write(tmp_path, {"gulls/1.jpg": jpeg(1), "herons/1.jpg": jpeg(2)}).glob("*s"))
    assert sorted(item.extra["folder"] for item in study.items.all()) == ["gulls", "herons"]


def test_a_manifests_images_named_by_a_star_are_not_photos_too(bring, tmp_path):
    job = bring(*write(tmp_path / "in", manifest_files([row(0), row(1)], images=3)).iterdir())
    assert job.result["summary"] == "Added 2 items. Skipped: 1."
    assert notes(job)[0].startswith("img/2.jpg: no row or page")


def test_a_manifest_finds_its_images_in_the_zip_that_came_with_it(bring, study):
    files = manifest_files([row(0), row(1)], images=2)
    table = files.pop("items.jsonl").encode()
    job = bring(*uploads({"items.jsonl": table, "images.zip": zipped(files)}))
    assert (job.result["given"], [item.text for item in study.items.all()]) == (2, [TEXT, TEXT])


@pytest.mark.parametrize(
    ("other", "splits"), [("validation", ["train", "dev"]), ("van", ["test", "test"])]
)
def test_folders_are_splits_only_if_all_are_named_so(bring, study, tmp_path, other, splits):
    bring(write(tmp_path / "in", {"train/x/a.jpg": jpeg(0), f"{other}/x/b.jpg": jpeg(1)}))
    assert [item.split for item in study.items.order_by("key")] == splits


def test_each_file_that_is_no_photo_is_named_with_its_cause(bring, tmp_path):
    files = {"a.jpg": jpeg(0), "cut.jpg": jpeg(1)[:900], "b.txt": "Alone.", "c.pdf": "%PDF"}
    folder = write(tmp_path / "in", files | {"d.CR2": "raw", "README.md": "Birds"})
    (folder / "e.jpg").symlink_to(write(tmp_path, {"private.jpg": jpeg(2)}) / "private.jpg")
    (folder / "f.jpg").symlink_to("nowhere")
    job = bring(folder)
    causes = {
        "cut.jpg": "cut short",
        "README.md": "describes the data",
        "b.txt": "neither the text of a photo",
        "c.pdf": "PDF",
        "d.CR2": "Convert it",
        "e.jpg": "link to outside",
        "f.jpg": "link to no file",
    }
    for name, cause in causes.items():
        assert any(note.startswith(name) and cause in note for note in notes(job)), name
    assert job.result["summary"] == "Added 1 item. Skipped: 6."


def test_what_to_look_at_before_paying_is_marked(bring, study, tmp_path):
    files = {
        "a.jpg": jpeg(0),
        "a.txt": TEXT,
        "blank.png": saved(Image.new("RGB", (300, 200), "white"), "PNG"),
        "copy.jpg": jpeg(3),
        "copy2.jpg": jpeg(3),
        "german.jpg": jpeg(1),
        "german.txt": "Der Reiher steht stundenlang im flachen Wasser und wartet auf einen Fisch.",
        "tiny.jpg": jpeg(2, (40, 30)),
    }
    assert bring(write(tmp_path / "in", files)).result["doubtful"] == 4
    doubts = {item.key: item.doubts for item in study.items.all() if item.doubts}
    assert doubts == {"blank": ["blank"], "german": ["not_english"], "tiny": ["tiny"]}
    assert study.items.get(key="copy2").duplicate_of.key == "copy"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", True),
        ("Ardea cinerea", True),
        ("A grey heron (Ardea cinerea) wading near Tromsø", True),
        ("Mitochondria produce adenosine triphosphate through oxidative phosphorylation.", True),
        ("Le héron attend dans la rivière pendant des heures.", False),
        ("La garza espera en el río durante horas y come un pez.", False),
        ("Harmaahaikara seisoo matalassa vedessä ja odottaa kalaa.", False),
        ("De reiger staat in het water en wacht op een vis.", False),
        ("Серая цапля стоит в воде.", False),
        ("アオサギは川の浅瀬に何時間も立っている。", False),
    ],
)
def test_english_is_told_from_other_languages(text, expected):
    assert is_english(text) is expected
