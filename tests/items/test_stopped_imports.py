"""Rule 14: an import that is stopped and repeated ends as an undisturbed one."""

from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from goldstd.core.errors import Conflict
from goldstd.items import splits, storage
from goldstd.items.corrections import remove_item
from goldstd.items.importing import start_import
from goldstd.items.options import ImportOptions
from goldstd.items.splits import split_counts, start_split
from goldstd.jobs.queue import retry
from goldstd.jobs.unsettled import keep
from goldstd.web.access import create_study
from tests.factories import add_items
from tests.items.pictures import jpeg
from tests.items.samples import notes, zipped

PHOTOS = {f"{number}.jpg": jpeg(number, (120, 100)) for number in range(180)}


def upload(study, files):
    return start_import(study, [ContentFile(zipped(files), "a.zip")], ImportOptions(split="110:70"))


def state(study):
    top = Path(default_storage.path(study.folder))
    files = {
        path.relative_to(top): path.stat().st_size for path in top.rglob("*") if path.is_file()
    }
    return list(study.items.order_by("pk").values_list("key", "split")), files


def fail_at(patch, owner, name, calls):
    real, count = getattr(owner, name), iter(range(calls, -1, -1))

    def failing(*arguments):
        result = real(*arguments)
        if not next(count):
            raise OSError("No space left on device")
        return result

    patch.setattr(owner, name, failing)


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


@pytest.mark.parametrize(
    ("where", "again"),
    [
        ((storage, "store_image", 60), PHOTOS),
        ((splits, "batches", 1), PHOTOS),
        ((storage, "store_image", 60), dict(reversed(PHOTOS.items()))),
    ],
    ids=["while adding", "while splitting", "zipped anew"],
)
def test_a_stopped_import_is_finished_by_uploading_again(study, work, monkeypatch, where, again):
    clean = create_study("Clean")
    expected = work(upload(clean, PHOTOS))
    with monkeypatch.context() as patch:
        fail_at(patch, *where)
        assert work(upload(study, PHOTOS)).unsettled
    assert study.items.exists()
    if where[0] is storage:
        top = Path(default_storage.path(study.folder))
        used = set(study.items.values_list("image_sha256", flat=True))
        unfinished = next(path for path in top.glob("images/*/*") if path.name[:64] not in used)
        unfinished.write_bytes(unfinished.read_bytes()[:100])

    job = work(upload(study, again))
    assert split_counts(study) == {"train": 0, "dev": 110, "test": 70}
    assert (state(study), job.result, notes(job)) == (
        state(clean),
        expected.result,
        notes(expected),
    )
    assert not study.jobs.filter(unsettled=True).exists()


def stopped_after_50(study, work, monkeypatch, files):
    with monkeypatch.context() as patch:
        fail_at(patch, storage, "store_image", 50)
        patch.setattr(storage, "_MOST_SECONDS", 1000)
        return work(upload(study, files))


def test_what_a_stopped_import_did_is_kept_in_its_split(study, work, monkeypatch):
    keep(stopped_after_50(study, work, monkeypatch, PHOTOS))
    # 50 × 110 / 180 is 30.6.
    assert split_counts(study) == {"train": 0, "dev": 31, "test": 19}


@pytest.mark.parametrize("way", ["finish", "upload again", "zipped anew"])
def test_finishing_brings_back_no_removed_item(study, work, monkeypatch, way):
    files = dict(list(PHOTOS.items())[:60]) | {"0-copy.jpg": PHOTOS["0.jpg"]}
    files["z-copy.jpg"] = PHOTOS["0.jpg"]
    job = stopped_after_50(study, work, monkeypatch, files)
    for item in study.items.filter(key__in=["0", "1"]):
        remove_item(item)
    if way == "finish":
        retry(job)
    else:
        job = upload(study, dict(reversed(files.items())) if way == "zipped anew" else files)
    assert work(job).result["skipped"] == 2
    keys = {f"{key}.jpg" for key in study.items.values_list("key", flat=True)}
    assert keys == files.keys() - {"0.jpg", "1.jpg"}


def test_a_stopped_split_is_settled_by_any_whole_one(study, work, monkeypatch):
    add_items(study, 10)
    with monkeypatch.context() as patch:
        fail_at(patch, splits, "batches", 1)
        assert work(start_split(study, "1:1:0", 0)).unsettled
    work(start_split(study, "3:2", 1))
    assert split_counts(study) == {"train": 0, "dev": 6, "test": 4}
    assert not study.jobs.filter(unsettled=True).exists()


def test_half_of_an_import_is_not_split(study, work, monkeypatch):
    with monkeypatch.context() as patch:
        fail_at(patch, storage, "store_image", 30)
        work(upload(study, PHOTOS))
    with pytest.raises(Conflict, match="is unfinished"):
        start_split(study, "1:1", 0)


def test_an_import_that_the_first_release_queued_still_runs(study, work):
    files = {"m.csv": "image,text\na.jpg,A cat.\n", "a.jpg": jpeg(0)}
    file = default_storage.save(f"{study.folder}/uploads/0f", ContentFile(zipped(files)))
    job = study.jobs.create(
        kind="corpus.import",
        arguments={
            "packs": [{"name": "m.csv", "file": file, "entries": ["m.csv"], "link": []}],
            "urls": [],
            "options": {"paper_filter": False, "fetch_images": False, "split": "", "seed": 0},
        },
    )
    assert work(job).result["summary"] == "Added 1 item."
    assert not default_storage.exists(file)
