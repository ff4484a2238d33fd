import re
from datetime import timedelta

import pytest
from django.utils import timezone

from goldstd.access import create_study
from goldstd.models import FailedLogin, SignUpLink
from goldstd.studies.accounts import first_sign_up_path

pytestmark = pytest.mark.django_db
PASSWORD = "a long pass phrase"


def sign_up(client, path, username):
    return client.post(path, {"username": username, "password1": PASSWORD, "password2": PASSWORD})


def log_in(client, username, password):
    return client.post("/login/", {"username": username, "password": password}).status_code


def test_the_first_link_makes_one_researcher_who_owns_the_studies_so_far(client):
    study, path = create_study("Made on the command line"), first_sign_up_path()
    assert sign_up(client, path, "first").status_code == 302
    assert client.get(study.get_absolute_url()).status_code == 200
    assert sign_up(client, path, "second").status_code == 404
    assert first_sign_up_path() is None


def test_an_invitation_adds_a_new_researcher_to_that_study_alone(study, user, researcher):
    other = create_study("Other", user)
    page = researcher.post("/studies/pets/settings/researchers/", {"invite": ""}, follow=True)
    researcher.logout()
    sign_up(researcher, re.search(r"/sign-up/[\w-]+/", page.text)[0], "colleague")
    assert researcher.get(study.get_absolute_url()).status_code == 200
    assert researcher.get(other.get_absolute_url()).status_code == 404


def test_an_invitation_expires(study, client):
    link = SignUpLink.objects.create(study=study, created=timezone.now() - timedelta(days=8))
    assert sign_up(client, f"/sign-up/{link.code}/", "late").status_code == 404


def test_ten_failed_logins_stop_an_account_for_ten_minutes(client, django_user_model):
    for name in ("target", "bystander"):
        django_user_model.objects.create_user(name, password=PASSWORD)
    assert [log_in(client, "target", "guess") for _ in range(11)] == [200] * 10 + [429]
    assert log_in(client, "target", PASSWORD) == 429
    assert log_in(client, "bystander", PASSWORD) == 302
    FailedLogin.objects.update(at=timezone.now() - timedelta(minutes=11))
    assert log_in(client, "target", PASSWORD) == 302


def test_guesses_at_many_accounts_are_limited_too(client):
    assert [log_in(client, f"name{n}", "guess") for n in range(31)][-2:] == [200, 429]


def test_a_token_works_until_it_is_revoked(researcher, user):
    page = researcher.post("/account/", {"action": "token", "name": "notebook"})
    token = re.search(r"gs_[\w-]+", page.text)[0]
    headers = {"Authorization": f"Bearer {token}"}
    assert token not in researcher.get("/account/").text
    assert researcher.get("/api/v1/studies/", headers=headers).status_code == 200
    researcher.post(f"/account/tokens/{user.api_tokens.get().pk}/revoke/")
    assert researcher.get("/api/v1/studies/", headers=headers).status_code == 401
