from django.core.files.uploadedfile import SimpleUploadedFile

from tests.factories import add_item, add_run
from tests.items.pictures import jpeg
from tests.items.samples import manifest_files, row, zipped

ITEMS = "/api/v1/studies/pets/items/"


def test_a_script_imports_reads_the_report_and_splits(api, study, work):
    archive = SimpleUploadedFile("a.zip", zipped(manifest_files([row(0), row(1), row(9)], 2)))
    job = api.post(f"{ITEMS}imports/", {"files": [archive]}).json()
    work()
    (note,) = api.get(f"{ITEMS}imports/{job['id']}/report/").json()["results"]
    assert note["skipped"]
    assert "img/9.jpg" in note["message"]

    assert api.post(f"{ITEMS}split/", {"ratio": "1:1"}, format="json").status_code == 202
    work()
    assert api.get(ITEMS, {"split": "dev"}).json()["count"] == 1
    (item,) = api.get(ITEMS, {"key": "i1"}).json()["results"]
    assert api.get(f"{ITEMS}{item['id']}/image/").getvalue() == jpeg(1)


def test_a_script_corrects_an_item_until_a_run_rests_on_it(api, study, work):
    item = add_item(study, "a")
    address = f"{ITEMS}{item.pk}/"
    corrected = api.patch(address, {"caption": "New", "key": "b"}, format="json").json()
    assert (corrected["caption"], corrected["key"]) == ("New", "a")
    api.put(f"{address}image/", {"image": SimpleUploadedFile("b.jpg", jpeg())})
    work()
    assert api.get(address).json()["image_name"] == "b.jpg"

    add_run(study, "lex", {item: ["cat"]})
    assert api.delete(address).status_code == 409
    assert api.delete(f"{ITEMS}{add_item(study, 'unused').pk}/").status_code == 204


def test_the_api_never_reads_the_servers_own_files(api, study, tmp_path):
    response = api.post(f"{ITEMS}imports/", {"urls": [str(tmp_path)]}, format="json")
    assert response.status_code == 400
    assert not study.jobs.exists()
