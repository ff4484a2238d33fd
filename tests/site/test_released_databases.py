"""A backup of each released database must restore, migrate and score as it did."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.installation import Installation
from tests.publish.helping import assert_german_summary

FIXTURES = Path(__file__).parents[1] / "fixtures"
ADD_AN_ENDPOINT = """
from django.contrib.auth.models import User
from django.test import Client

for user in User.objects.order_by("username"):
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    form = {"endpoint": "new", "name": user.username, "address": f"http://127.0.0.1/{user.pk}"}
    print(user, client.post("/endpoints/", form).status_code)
"""


@pytest.mark.parametrize(("version", "answers"), [(1, 17), (4, 18), (5, 18)])
def test_a_released_database_opens_whole(tmp_path, version, answers):
    with Installation(tmp_path, DATABASE_URL="") as site:
        site.run("restore", FIXTURES / f"database-{version}.zip")
        report = json.loads(
            site.run("evaluate", "harbour", "--gold=intuition", "--format=json").stdout
        )
        counts = {
            (score["system"], score["k"]): (score["correct"], score["proposed"], score["relevant"])
            for score in report["scores"]
        }
        # The study of tests/publish/test_bundle_fixture.py, which works these out.
        assert counts == {
            ("tfidf", 2): (2, 4, 6),
            ("tfidf", 3): (3, 6, 6),
            ("learner", 2): (3, 3, 6),
            ("learner", 3): (3, 3, 6),
        }
        # Making a bundle reads every row and every file.
        site.run("export", "harbour", "--format=bundle", "--out", tmp_path / "again.zip")
        assert site.python("print(Answer.objects.count(), Item.objects.count())") == f"{answers} 5"


def test_the_database_with_a_language_a_sample_and_a_judge_opens_whole(tmp_path):
    newest = max(FIXTURES.glob("database-*.zip"), key=lambda file: int(file.stem.split("-")[1]))
    with Installation(tmp_path, DATABASE_URL="") as site:
        site.run("restore", newest)
        assert_german_summary(json.loads(site.run("evaluate", "hafen", "--format=json").stdout))
        site.run("export", "hafen", "--format=bundle", "--out", tmp_path / "again.zip")
        # 4 images of 2 typed answers, and 3 of 2 ticked ones in each of 2 rounds; 1 is excluded
        assert site.python("print(Answer.objects.count(), Item.objects.count())") == "21 4"


def test_the_first_account_of_a_released_database_is_the_administrator(tmp_path):
    with zipfile.ZipFile(FIXTURES / "database-5.zip") as backup:
        backup.extractall(folder := tmp_path / "backup")
    with closing(sqlite3.connect(folder / "database")) as database, database:
        database.executemany(
            "INSERT INTO auth_user (username, password, is_superuser, is_staff, is_active, email, "
            "first_name, last_name, date_joined) VALUES (?, '', 0, 0, 1, '', '', '', '2025-01-01')",
            [["zoe"], ["adam"]],
        )
    with Installation(tmp_path / "site", DATABASE_URL="") as site:
        site.run("restore", shutil.make_archive(str(folder), "zip", folder))
        assert site.python(ADD_AN_ENDPOINT) == "adam 403\nzoe 302"
