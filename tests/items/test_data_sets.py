import datetime
import json

import datasets
import openpyxl
import pytest
from django.core.files.base import ContentFile

from goldstd.items import manifests
from goldstd.items.importing import start_import
from goldstd.items.options import ImportOptions
from goldstd.web.access import create_study
from tests.items.pictures import jpeg
from tests.items.samples import TEXT, notes, write, zipped
from tests.outside import shared
from tests.publish.helping import add_item, exported


def captions(*names):
    return json.dumps(
        {
            "images": [
                {
                    "id": number,
                    "file_name": name,
                    "license": 4.0,
                    "flickr_url": f"http://f.test/{name}",
                }
                for number, name in enumerate(names, start=1)
            ],
            "annotations": [{"id": 9, "image_id": 1, "caption": "A zebra grazes."}],
            "licenses": [{"id": 4, "name": "Attribution", "url": "http://cc.test/by"}],
        }
    )


def test_coco_images_are_found_anywhere_and_no_description_is_stored(bring, study, tmp_path):
    files = {
        "annotations/captions_train.json": captions("a.jpg", "gone.jpg"),
        "annotations/captions_val.json": captions("a.jpg"),
        "images/train/a.jpg": jpeg(0),
        "images/val/a.jpg": jpeg(1),
    }
    job = bring(write(tmp_path / "in", files))
    assert job.result["summary"] == "Added 2 items. Skipped: 1."
    skipped = job.notes.get(skipped=True).message
    assert skipped.startswith("annotations/captions_train.json, image 2: no file at gone.jpg")
    first, second = study.items.order_by("pk")
    assert (first.key, first.read_image(), second.read_image()) == ("1", jpeg(0), jpeg(1))
    assert (first.split, first.licence) == ("train", "Attribution, http://cc.test/by")
    assert first.source_url == "http://f.test/a.jpg"
    assert "zebra" not in str(list(study.items.values()))


def test_coco_captions_and_their_zip_of_images_may_come_apart(bring):
    images = ContentFile(zipped({"val/a.jpg": jpeg(0), "val/b.jpg": jpeg(1)}), "val.zip")
    job = bring(ContentFile(captions("a.jpg").encode(), "captions.json"), images)
    assert job.result["summary"] == "Added 1 item. Skipped: 1."


def test_a_coco_file_that_is_cut_short_or_too_large_is_named(bring, tmp_path, monkeypatch):
    folder = write(tmp_path / "in", {"c.json": captions("a.jpg")[:-60], "a.jpg": jpeg(0)})
    assert notes(bring(folder))[0].startswith("c.json is not valid JSON")
    monkeypatch.setattr(manifests, "MAX_JSON_BYTES", 10)
    assert notes(bring(folder))[0].startswith("c.json is larger than the limit")


def test_coco_as_it_ships(bring, study):
    job = bring(shared("data/coco"))
    assert (job.result["added"], job.result["skipped"]) == (159, 0)
    assert not study.items.filter(licence="").exists()


def test_an_imagefolder_keeps_its_splits(bring, study, tmp_path):
    files = {
        "train/metadata.csv": "file_name,text,label\nx/a.jpg,A cat.,cat\n",
        "train/x/a.jpg": jpeg(0),
        "validation/metadata.jsonl": '{"file_name": "b.jpg"}\n',
        "validation/b.jpg": jpeg(1),
    }
    job = bring(write(tmp_path / "in", files), split="0:1")
    assert list(study.items.order_by("key").values_list("key", "split", "text", "extra")) == [
        ("a", "train", "A cat.", {"label": "cat"}),
        ("b", "dev", "", {}),
    ]
    assert "“label”" in job.result["warnings"][0]


def test_our_imagefolder_export_gives_the_same_items(bring, study, tmp_path):
    first = create_study("First")
    words = {"title": "T", "caption": "C", "alt": "A", "licence": "CC0", "credit": "Me"}
    add_item(first, "a", split="train", extra={"Year": 2020}, paragraphs_before_image=1, **words)
    add_item(first, "007", split="dev", source_url="http://site.test/")
    add_item(first, "bare", text="")
    job = bring(ContentFile(exported(first, "imagefolder"), "export.zip"))
    assert job.result["summary"] == "Added 3 items."
    same = ["key", "split", "image_sha256", "text", "extra", "source_url", *words]
    here, there = (each.items.order_by("key") for each in (study, first))
    same.append("paragraphs_before_image")
    assert list(here.values(*same)) == list(there.values(*same))
    assert "“alt_keywords”" in job.result["warnings"][0]


def test_parquet_written_by_datasets_keeps_its_images_and_splits(bring, study, tmp_path):
    features = datasets.Features(
        image=datasets.Image(),
        text=datasets.Value("string"),
        label=datasets.ClassLabel(names=["cat", "dog"]),
    )
    for seed, (split, path) in enumerate([("train", "a.jpg"), ("validation", None)]):
        rows = {"image": [{"bytes": jpeg(seed), "path": path}], "text": [TEXT], "label": [seed]}
        shard = tmp_path / f"in/data/{split}-00000-of-00001.parquet"
        shard.parent.mkdir(parents=True, exist_ok=True)
        datasets.Dataset.from_dict(rows, features).to_parquet(shard)
    assert bring(tmp_path / "in").result["summary"] == "Added 2 items."
    assert [(i.key, i.split, i.extra, i.read_image()) for i in study.items.order_by("pk")] == [
        ("a", "train", {"label": "cat"}, jpeg(0)),
        ("validation-00000-of-00001-1", "dev", {"label": "dog"}, jpeg(1)),
    ]


def test_a_workbook_with_other_headings_goes_in_by_chosen_columns(bring, study, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["No.", "Photo", "Story", "Taken"])
    book.active.append([7, "a.jpg", TEXT, datetime.date(2020, 3, 1)])
    book.save(write(tmp_path, {"a.jpg": jpeg(0)}) / "birds.xlsx")
    job = bring(tmp_path / "birds.xlsx", columns=["image=Photo", "text=Story", "id=No."])
    item = study.items.get()
    assert (item.key, item.text, item.extra) == ("7", TEXT, {"Taken": "2020-03-01"})
    assert "not read" in job.result["warnings"][0]
    assert "“Taken”" in job.result["warnings"][0]


@pytest.mark.parametrize("is_upload", [True, False])
def test_an_unknown_table_asks_before_anything_is_stored(study, work, tmp_path, is_upload):
    files = {"t.csv": b"Photo,Story\na.jpg,A cat.\n", "a.jpg": jpeg(0)}
    source = ContentFile(zipped(files), "t.zip") if is_upload else write(tmp_path / "in", files)
    job = work(start_import(study, [source], ImportOptions()))
    assert (job.state, job.unsettled, study.items.count()) == ("failed", False, 0)
    assert "“Photo” and “Story”" in job.error
    assert job.result.get("rows") == ([["a.jpg", "A cat."]] if is_upload else None)


def test_the_upload_waits_for_the_choice_of_columns(api, study, work):
    data = zipped({"t.csv": "Photo,Story\na.jpg,A cat.\n", "a.jpg": jpeg(0)})
    job = work(start_import(study, [ContentFile(data, "t.zip")]))
    chosen = {"column": ["image=Photo", "text=Story"]}
    api.post(f"/api/v1/studies/{study.name}/jobs/{job.pk}/columns/", chosen, format="json")
    work()
    assert study.items.get().text == "A cat."
