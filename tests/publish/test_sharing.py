"""The form, the API and the read-only link."""

import io
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.test import Client
from django.urls import reverse

from goldstd.collect.ballots import open_intuition
from goldstd.publish.releases import jobs
from goldstd.publish.releases.details import Details
from goldstd.publish.versions import delete_version
from tests.factories import add_item, answer
from tests.publish.releasing import DETAILS, done, frozen, zipped

API = "/api/v1/studies/pets"
FORM = "/studies/pets/golds/versions/v1/release/"


@pytest.fixture
def version(study):
    answer(add_item(study, "dog"), "intuition", *[["dog"]] * 5)
    add_item(study, "cat")
    return frozen(study)


def status(path):
    return Client().get(path).status_code


def test_the_form_and_the_api_give_the_same_zip(version, researcher, api, work):
    page = researcher.post(FORM, {"authors": "Doe, Jane", "licence": "MIT", "make": "zip"}).url
    assert "Waiting for a worker" in researcher.get(page).text
    job = api.post(
        f"{API}/versions/v1/releases/", {"licence": "MIT", "authors": "Doe, Jane"}
    ).json()
    assert page.endswith(f"/{job['id']}/")
    assert api.get(f"{API}/releases/{job['id']}/file/").status_code == 400
    work()
    assert "2 items in it have no licence" in researcher.get(page).text
    data = researcher.get(f"{page}file/").getvalue()
    assert data == api.get(f"{API}/releases/{job['id']}/file/").getvalue()
    assert b"Jane Doe" in zipfile.ZipFile(io.BytesIO(data)).read("index.html")


def test_the_form_remembers_its_authors_past_a_blind_release(version, researcher, work):
    researcher.post(FORM, {"authors": "Doe, Jane"})
    researcher.post(FORM, {"authors": "Doe, Jane", "purpose": "Review", "anonymous": "on"})
    initial = researcher.get(FORM).context["form"].initial
    assert [initial[n] for n in ("authors", "purpose", "anonymous")] == [
        "Doe, Jane",
        "Review",
        True,
    ]
    refused = researcher.post(FORM, {"address": "my website", "purpose": "Kept"})
    assert "neither a DOI" in refused.text
    assert "Kept" in refused.text


def test_only_the_newest_zips_are_kept(study, version, researcher):
    for number in range(jobs.ZIPS_KEPT + 1):
        zipped(version, title=f"Try {number}")
    assert len(default_storage.listdir(version.releases_folder)[1]) == jobs.ZIPS_KEPT
    first = reverse("released", args=["pets", jobs.release_jobs(study).last().pk])
    assert "no longer stored" in researcher.get(first).text


def test_a_link_shows_the_release_to_anyone_until_it_is_revoked(version, researcher, work):
    for _ in range(2):
        page = researcher.post(FORM, {"make": "link", "name": "Reviewer 2"}).url
    link = version.share_links.get()
    address = f"/shared/{link.code}/"
    assert status(address) == 503
    work()
    assert address in researcher.get(page).text
    index = Client().get(address)
    assert b'href="release.zip"' in index.getvalue()
    assert (index["X-Robots-Tag"], "no-store" in index["Cache-Control"]) == (
        "noindex, nofollow",
        True,
    )
    assert Client().get(f"{address}release.zip").getvalue() == zipped(version)
    assert Client().get(f"{address}static/site.css")["Content-Type"] == "text/css"

    for _ in range(2):
        researcher.post(reverse("share-revoke", args=["pets", "v1", link.pk]))
    assert (status(address), status(f"{address}images/1.html")) == (404, 404)
    assert not default_storage.exists(link.folder)


def test_a_link_reaches_nothing_else(version):
    link, job = jobs.start_sharing(version, Details())
    done(job)
    other = jobs.start_release(version, Details(authors="Doe, Jane"))
    done(other)
    stranger = Client()
    assert stranger.get(f"/shared/{link.code}/").status_code == 200
    assert not stranger.cookies
    for name in (
        f"../{other.pk}.zip",
        f"%2e%2e/{other.pk}.zip",
        version.file.path,
        "data",
        "a" * 999,
    ):
        assert stranger.get(f"/shared/{link.code}/{name}").status_code == 404
    assert stranger.post(f"/shared/{link.code}/").status_code == 405
    delete_version(version)
    assert status(f"/shared/{link.code}/") == 404


def test_the_api_makes_lists_and_revokes_links(version, api, work):
    shares = f"{API}/versions/v1/shares/"
    made = api.post(shares, {"name": "Ann", "anonymous": True}, format="json").json()
    assert (made["ready"], made["details"]["anonymous"]) == (False, True)
    work()
    [listed] = api.get(shares).json()["results"]
    assert (listed["ready"], status(listed["url"])) == (True, 200)
    assert api.delete(f"{shares}{made['id']}/").status_code == 204
    assert status(listed["url"]) == 404
    assert api.post(shares, {"anonymus": True}, format="json").status_code == 400


def test_a_link_that_is_revoked_while_its_pages_are_made_leaves_none(version, work, monkeypatch):
    link, job = jobs.start_sharing(version, Details())
    folder, pack = Path(default_storage.path(link.folder)), jobs.zip_folder
    monkeypatch.setattr(jobs, "zip_folder", lambda *given: (pack(*given), jobs.revoke(link)))
    assert work(job).error == "The link has been revoked."
    assert not folder.exists()


def test_it_warns_while_a_task_on_its_images_is_open(study, version, researcher):
    assert "still open" not in researcher.get(FORM).text
    open_intuition(study)
    warning = "The intuition task is still open for 1 image"
    assert warning in researcher.get(FORM).text
    assert warning in done(jobs.start_sharing(version, Details())[1]).result["warnings"][0]


def test_the_commands_share_revoke_and_write_the_same_folder_again(author, release, tmp_path):
    address = author.run("share_version", "pets", "v1", "--for=Ann").stdout.strip()
    assert author.run("share_version", "pets", "v1", "--list").stdout == f"{address} Ann\n"
    author.run("share_version", "pets", "v1", "--revoke", address)
    assert author.run("share_version", "pets", "v1", "--list").stdout == ""
    author.run("release", "pets", "v1", "--out", tmp_path / "again.zip", *DETAILS)
    checksums = "goldstd-release.sha256"
    again = zipfile.ZipFile(tmp_path / "again.zip").read(checksums)
    assert again == (release / checksums).read_bytes()
    unknown = author.run("release", "pets", "v2", "--out", tmp_path / "no", check=False)
    assert (unknown.returncode, "It has v1." in unknown.stderr) == (1, True)
