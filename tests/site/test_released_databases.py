"""A backup of each released database must restore, migrate and score as it did."""

import json
from pathlib import Path

import pytest

from tests.installation import Installation

FIXTURES = Path(__file__).parents[1] / "fixtures"
ADMINISTRATOR = """
from django.contrib.auth.models import User
from django.test import Client
from goldstd.models import Endpoint

[first] = User.objects.all() or [User.objects.create_user("first")]
for user in (first, User.objects.create_user("a-later-one")):
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    form = {"endpoint": "new", "name": user.username, "address": f"http://127.0.0.1/{user.pk}"}
    client.post("/endpoints/", form)
    print(Endpoint.objects.filter(name=user.username).exists(), end=" ")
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
        assert site.python(ADMINISTRATOR) == "True False"
