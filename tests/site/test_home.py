"""A home that is mistyped, read-only, full or already in use."""

import os
import resource
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import pytest
import requests

from goldstd.core.errors import Refusal
from goldstd.site.home import prepare_database
from tests.installation import Installation, eventually, free_port

FIXTURE = Path(__file__).parents[1] / "fixtures" / "database-1.zip"
SHOW = "from django.conf import settings; print(settings.SECURE_HSTS_SECONDS)"


@pytest.fixture
def site(tmp_path):
    with Installation(tmp_path / "site", DATABASE_URL="", GOLDSTD_URL="") as restored:
        restored.run("restore", FIXTURE)
        yield restored


def test_an_old_sqlite_is_refused_at_the_start(db, settings, monkeypatch):
    if "sqlite" not in settings.DATABASES["default"]["ENGINE"]:
        pytest.skip("needs SQLite")
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Refusal, match=r"needs 3\.35 or later"):
        prepare_database(settings.GOLDSTD_HOME)


def test_a_mistyped_home_is_not_backed_up(new_installation, tmp_path):
    for _ in ("new", "made by another command"):
        refused = new_installation.run("backup", tmp_path / "backup.zip", check=False)
        assert (refused.returncode, "holds no study" in refused.stderr) == (1, True)
        new_installation.run("jobs", "nothing", check=False)
    assert not (tmp_path / "backup.zip").exists()


def test_a_read_only_home_is_backed_up_and_other_commands_say_why_not(site, tmp_path):
    if os.geteuid() == 0:  # Root would write regardless.
        site.program[:0] = ["setpriv", "--bounding-set=-dac_override"]
        if subprocess.run([*site.program[:2], "true"]).returncode:
            pytest.skip("needs a user who can be refused a write")
    for path in [site.home, *site.home.rglob("*")]:
        path.chmod(0o500)
    try:
        site.run("backup", tmp_path / "backup.zip")
        assert site.run("jobs", "harbour", check=False).returncode == 1
    finally:
        for path in [site.home, *site.home.rglob("*")]:
            path.chmod(0o700)
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        database = sqlite3.connect(archive.extract("database", tmp_path))
    assert database.execute("SELECT count(*) FROM goldstd_answer").fetchone() == (17,)


def test_a_full_disk_is_not_healthy(db, client):
    assert client.get("/healthz").status_code == 200
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        reply = client.get("/healthz")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert reply.status_code == 503


@pytest.mark.slow
def test_printed_links_lead_to_a_serve_that_is_running(site):
    def link():
        return site.python("from goldstd.core.addresses import public_url; print(public_url('/'))")

    first, first_url = site.serve("--no-worker"), site.url
    site.port = free_port()
    site.serve("--no-worker")
    assert link().startswith(f"{first_url}/")
    site.kill(first)
    second_url = f"http://127.0.0.1:{site.port}"
    eventually(lambda: (site.home / "address").read_text() == second_url)
    assert link().startswith(f"{second_url}/")
    assert requests.get(f"{second_url}/healthz").ok


@pytest.mark.parametrize(("asked", "seconds"), [("", "0"), ("86400", "86400")])
def test_hsts_is_sent_only_if_the_operator_asks(tmp_path, asked, seconds):
    chosen = {"GOLDSTD_URL": "https://example.org/goldstd", "GOLDSTD_HSTS_SECONDS": asked}
    with Installation(tmp_path, **chosen) as site:
        assert site.python(SHOW) == seconds
