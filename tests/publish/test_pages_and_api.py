import re

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from goldstd.collect.participants import erase
from goldstd.files.scratch import delete_folder
from goldstd.jobs.execution import page_of
from goldstd.models import Answer
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import export_file, start_export
from goldstd.runs.importing import RunImport, start_run_import
from goldstd.web.access import create_study
from tests.publish.helping import FIXTURE, add_item, exported, stored_answers, unzipped

API = "/api/v1/studies/harbour"
ANSWERS = b"item,participant,task,keyword\ncat,a,intuition,fur\n"


def upload(content, name="file.csv"):
    return SimpleUploadedFile(name, content)


def stored_files(study):
    folder = default_storage.base_location / study.folder / "exports"
    return [path for path in folder.rglob("*") if path.is_file()]


def test_an_export_is_asked_for_and_downloaded_in_the_browser(harbour, researcher, work):
    asked = {"format": "inputs", "caption": "withheld"}
    page = researcher.post(reverse("export-start", args=["harbour"]), asked).url
    assert "Download" not in researcher.get(page).text
    work()
    assert "Download harbour-inputs-withheld.zip" in researcher.get(page).text
    assert page in researcher.get(reverse("exchange", args=["harbour"])).text
    download = researcher.get(page + "file/")
    assert download.getvalue() == exported(harbour, "inputs", caption="withheld")
    harbour.touch()
    assert "has changed since" in researcher.get(page).text


def test_a_script_downloads_the_inputs_and_uploads_a_run(harbour, api, work):
    export = api.post(f"{API}/exports/", {"format": "inputs"}, format="json").json()
    file = f"{API}/exports/{export['id']}/file/"
    assert "not ready" in api.get(file).json()["detail"]
    work()
    assert api.get(f"{API}/exports/").json()["results"][0]["state"] == "done"
    assert "items.jsonl" in unzipped(
        api.get(file, headers={"Accept": "application/zip"}).getvalue()
    )
    run = {"name": "mine", "file": upload(b"item,rank,keyword\nboat,1,sails\n")}
    job = api.post(f"{API}/imports/run/", run).json()
    work()
    assert api.get(f"{API}/jobs/{job['id']}/").json()["result"]["runs"] == ["mine-1"]


@pytest.mark.parametrize(
    "asked",
    [
        {"format": "xml"},
        {"format": "json", "caption": "withheld"},
        {"format": "trec", "provisional": 1},
    ],
)
def test_an_option_that_a_format_would_ignore_is_refused(study, api, asked):
    assert api.post("/api/v1/studies/pets/exports/", asked, format="json").status_code == 400


def test_a_newer_export_clears_out_the_older_of_its_kind(harbour, researcher, work):
    old, other, new = (
        work(start_export(harbour, ExportRequest(name))) for name in ("csv", "runs", "csv")
    )
    assert sorted(path.name.split("-")[0] for path in stored_files(harbour)) == sorted(
        map(str, [other.pk, new.pk])
    )
    gone = researcher.get(reverse("export-file", args=["harbour", old.pk]))
    assert (gone.status_code, "no longer stored" in gone.text) == (400, True)


def test_an_export_that_an_erasure_overtakes_is_made_again(harbour, work, monkeypatch):
    job = start_export(harbour, ExportRequest("trec"))
    person = Answer.objects.get(keywords=["Boats", "sail"]).participant

    def erase_meanwhile(stage, done, total):
        if stage == "Packing" and person.pk:
            erase(person)
            delete_folder(f"{harbour.folder}/exports")

    monkeypatch.setattr(f"{export_file.__module__}.progress_of", lambda job: erase_meanwhile)
    with export_file(work(job)).open() as file:
        assert b"sail" not in unzipped(file.read())["qrels/intuition-test.qrels"]


def test_answers_are_uploaded_in_the_browser_and_the_file_is_not_kept(study, researcher, work):
    add_item(study, "cat")
    page = reverse("exchange-import", args=["pets"])
    assert "required" in researcher.post(page, {"import": "answers"}).text
    bad = researcher.post(page, {"import": "answers", "answers-file": upload(ANSWERS + b"eel,,,")})
    researcher.post(page, {"import": "answers", "answers-file": upload(ANSWERS)})
    work()
    assert "file.csv, row 3" in researcher.get(bad.url).text
    assert "Imported 1 answer." in researcher.get(page).text
    assert stored_answers(study) == [("cat", "a", ["fur"])]
    assert stored_files(study) == []


def test_a_run_is_uploaded_in_the_browser_and_answers_by_a_script(study, researcher, api, work):
    add_item(study, "cat")
    run = {"run-name": "mine", "run-file": upload(b"item,rank,keyword\ncat,1,fur\n")}
    researcher.post(reverse("exchange-import", args=["pets"]), {"import": "run", **run})
    api.post("/api/v1/studies/pets/imports/answers/", {"file": upload(ANSWERS), "simulated": True})
    work()
    assert (study.runs.get().label, Answer.objects.get().simulated) == ("mine-1", True)


def test_a_bundle_is_restored_in_the_browser(user, researcher, work):
    page = reverse("import-bundle")
    assert "not a zip" in researcher.post(page, {"file": upload(ANSWERS)}).text
    progress = researcher.post(page, {"file": upload(FIXTURE.read_bytes())}).url
    assert "once it is whole" in researcher.get(progress).text
    work()
    assert reverse("overview", args=["harbour"]) in researcher.get(progress).text
    assert user.owned_studies.get().name == "harbour"


def test_only_the_sender_follows_a_bundle(api, client, django_user_model, work):
    job = api.post("/api/v1/bundles/", {"file": upload(FIXTURE.read_bytes()), "name": "B 2"}).json()
    work()
    assert api.get(f"/api/v1/bundles/{job['id']}/").json()["result"]["study"] == "b-2"
    client.force_login(django_user_model.objects.create_user("other"))
    assert client.get(reverse("restoring", args=[job["id"]])).status_code == 404


def test_an_export_is_not_reached_through_another_study(study, researcher, django_user_model, work):
    theirs = create_study("Theirs", django_user_model.objects.create_user("other"))
    add_item(theirs, "cat")
    job = work(start_export(theirs, ExportRequest("runs")))
    for name in ("theirs", "pets"):
        assert researcher.get(reverse("export-file", args=[name, job.pk])).status_code == 404


@pytest.mark.parametrize("name", ["csv", "answers", "runs", "trec", "crowd-kit"])
def test_an_export_with_nothing_in_it_says_so_and_why(study, harbour, researcher, work, name):
    add_item(study, "cat")
    empty, full = (work(start_export(each, ExportRequest(name))) for each in (study, harbour))
    page = researcher.get(page_of(empty)).text
    assert re.search(r'warning">The export is empty\. \w[^<]+ yet\.', page)
    assert "ready" not in page
    assert 'success">The export is ready.' in researcher.get(page_of(full)).text


def test_a_jobs_page_and_the_overview_lead_to_its_report_or_file(harbour, researcher, work):
    export = work(start_export(harbour, ExportRequest("csv")))
    run = upload(b"item,rank,keyword\nboat,1,sails\n")
    imported = work(start_run_import(harbour, RunImport("x", run)))
    for job, route in ((export, "export"), (imported, "exchange-imported")):
        link = f'href="{reverse(route, args=["harbour", job.pk])}"'
        assert link in researcher.get(job.get_absolute_url()).text
        assert link in researcher.get(harbour.get_absolute_url()).text
