"""Every route, as a stranger, a participant and another study's researcher."""

import re

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver

from goldstd.web.access import create_study
from goldstd.web.tokens import issue_token
from tests.site.furnished import TELLTALE, furnish

pytestmark = pytest.mark.django_db
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
BY_NAME = {
    "task": "intuition",
    "of": "intuition",
    "gold": "intuition",
    "step": "consent",
    "section": "agreement",
    "file": "scores.csv",
    "label": "mine-1",
    "number": 1,
    "secret": "0" * 24,
    "code": "guessed",
    "token": "guessed",
    "page": "index.html",
}
BY_PLACE = {"settings": "lex", "files": "scores.csv", "bundles": 1, "import-bundle": 1}
# What anyone may open. None of it is about a study.
PUBLIC = {"login/", "api/v1/schema/", "api/v1/docs/", "healthz"}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        yield from (
            routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]
        )


def address(route, values):
    """A route with a new kind of part raises here, until `furnish` makes something for it."""
    values, parts = BY_PLACE | values, route.split("/")
    if "invit" in route:
        values["links"] = values["personal_link"]
    if "exchange/import/" in route:
        values["import"] = values["run_import"]
    for place, part in enumerate(parts):
        if name := re.fullmatch(r"<\w+:(\w+)>", part):
            parts[place] = str(BY_NAME.get(name[1]) or values[parts[place - 1]])
    return "/" + "/".join(parts) + "?key=spare" * route.endswith("results/item/")


def caller(token=None, user=None):
    client = Client(headers={"Authorization": f"Bearer {token}"} if token else {})
    if user:
        client.force_login(user)
    return client


def content(reply):
    return (reply.getvalue().decode(errors="replace") + str(reply.headers)).lower()


def rows():
    models = apps.get_app_config("goldstd").get_models()
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in models}


def test_the_owner_reaches_every_address_that_the_others_try():
    values = furnish()
    owner = caller(values["token"], User.objects.get(username="owner"))
    replies = {
        route: owner.get(address(route, values)) for route in routes() if "<str:study>" in route
    }
    assert len(replies) > 100
    assert [route for route, reply in replies.items() if reply.status_code in (401, 403, 404)] == []
    assert sum(TELLTALE in content(reply) for reply in replies.values()) > 40


@pytest.mark.parametrize("who", ["stranger", "participant", "other researcher"])
def test_nobody_else_reads_or_changes_anything_of_a_study(who):
    values = furnish()
    other = User.objects.create_user("other")
    client = {
        "stranger": caller(),
        "participant": caller(values["participant_token"]),
        "other researcher": caller(issue_token(other, "theirs"), other),
    }[who]
    # Their own doings are tested elsewhere.
    own = {"logout/", "api/v1/assignments/", "api/v1/participation/withdraw/"}
    before = rows()
    for route in set(routes()) - own:
        for method in METHODS:
            reply = client.generic(method, address(route, values))
            assert TELLTALE not in content(reply), (method, route)
            assert reply.status_code < 500, (method, route)
            if "<str:study>" in route or (who == "stranger" and route not in PUBLIC):
                to_login = reply.get("Location", "").startswith("/login/")
                assert to_login or reply.status_code in (401, 404, 405), (method, route)
    assert rows() | {"FailedLogin": []} == before


def test_a_researchers_own_study_is_no_way_into_anothers_rows():
    values = furnish()
    other = User.objects.create_user("other")
    create_study("Theirs", other)
    client, before = caller(issue_token(other, "theirs"), other), rows()
    for route in routes():
        if "<str:study>" in route and re.search("<int:pk>|<str:pseudonym>|versions/<|<path", route):
            for method in METHODS:
                reply = client.generic(method, address(route, values | {"studies": "theirs"}))
                assert reply.status_code >= 300, (method, route)
                assert TELLTALE not in content(reply), (method, route)
    assert rows() == before
