import codecs

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from goldstd.collect import ballots
from goldstd.collect.participants import withdraw
from goldstd.items.importing import start_import
from tests import factories
from tests.items.samples import write
from tests.publish.helping import add_item, answers_in, exported, table, zipped


def catalogue(study, *columns):
    content = exported(study, "catalogue")
    assert content.startswith(codecs.BOM_UTF8 + b"item,file_name,keywords,")
    return [tuple(row[name] for name in columns) for row in table(content[3:])]


def test_every_image_has_a_row_that_says_how_far_it_is_answered(study, command, tmp_path):
    full, begun, _ = (add_item(study, key) for key in ("full", "begun", "waiting"))
    factories.answer(full, "intuition", *[["Zebras", "mane"]] * 2, *[["zebra", "grass"]] * 3)
    factories.answer(begun, "intuition", ["wing", "beak"], ["wing"])
    assert catalogue(study, "file_name", "keywords", "votes", "people", "complete") == [
        ("full.jpg", "zebra; grass; mane", "5; 3; 2", "5", "true"),
        ("begun.jpg", "wing; beak", "2; 1", "2", "false"),
        ("waiting.jpg", "", "", "0", "false"),
    ]
    said = command("export", study.name, "--format", "catalogue", "--out", tmp_path / "c.csv")
    assert "2 images are still short of answers" in said.stderr
    assert (tmp_path / "c.csv").read_bytes() == exported(study, "catalogue", provisional=True)


def test_both_tasks_make_one_list_in_which_a_person_votes_once(study):
    add_item(study, "a")
    rows = ["ann,intuition,dog", "ann,context,dog", "bo,context,lead", "cy,context,lead"]
    answers_in(study, "item,participant,task,keyword\n" + "".join(f"a,{r}\n" for r in rows))
    assert catalogue(study, "keywords", "votes", "people") == [("lead; dog", "2; 1", "3")]


def test_it_has_nothing_withdrawn_or_held_back(study):
    for key in ("shown", "held"):
        factories.answer(add_item(study, key), "intuition", ["secret"], ["dog"])
    withdraw(study.participants.order_by("pk").first())
    ballots.hold_back(study, study.items.filter(key="held"))
    assert catalogue(study, "item", "keywords") == [("shown", "dog")]


def test_no_cell_is_a_formula(study):
    item = add_item(study, "=1+1", title="@SUM(A1)", caption=" -2")
    factories.answer(item, "intuition", ["=dog()", "x-ray"])
    [row] = catalogue(study, "item", "file_name", "title", "caption", "keywords")
    assert row[:4] == ("'=1+1", "'=1+1.jpg", "'@SUM(A1)", "' -2")
    assert row[4].startswith("dog; x")


@pytest.mark.parametrize("way", ["folder", "zip", "upload", "manifest"])
def test_a_photo_keeps_its_own_name_however_it_came(study, tmp_path, work, way):
    names = ["Año nuevo (1) 50%.JPG", "صورة.jpeg", "猫 #2.jpg"]
    photos = {f"sala/{name}": factories.jpeg(name) for name in names}
    listing = "id,image\n" + "".join(f"{n},{path}\n" for n, path in enumerate(photos))
    folder = write(tmp_path / "museo", photos | {"items.csv": listing})
    sources = {
        "folder": [folder / "sala"],
        "zip": [SimpleUploadedFile("fotos.zip", zipped(photos))],
        "upload": [SimpleUploadedFile(name, photos[f"sala/{name}"]) for name in names],
        "manifest": [folder / "items.csv"],
    }
    work(start_import(study, sources[way]))
    assert sorted(name for [name] in catalogue(study, "file_name")) == names
