import re
from copy import deepcopy
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from goldstd.models import FailedLogin, SignUpLink
from goldstd.studies.accounts import first_sign_up_path
from goldstd.web.access import create_study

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


def test_reloading_after_making_a_token_makes_no_other(researcher, user):
    pages = [
        researcher.post("/account/", {"action": "token", "name": "notebook"}) for _ in range(2)
    ]
    assert ["gs_" in page.text for page in pages] == [True, False]
    assert "no other was made" in pages[1].text
    assert user.api_tokens.count() == 1


@pytest.mark.parametrize("first_reply_arrived", [True, False])
def test_a_double_click_on_create_account_logs_in(django_user_model, first_reply_arrived):
    browser, path = Client(enforce_csrf_checks=True), first_sign_up_path()
    form = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    form["csrfmiddlewaretoken"] = str(browser.get(path).context["csrf_token"])
    cookies = deepcopy(browser.cookies)
    browser.post(path, form)
    if not first_reply_arrived:
        browser.cookies = cookies
    assert "Your studies" in browser.post(path, form, follow=True).text
    assert django_user_model.objects.count() == 1


def test_signing_up_needs_the_forms_csrf_token():
    assert sign_up(Client(enforce_csrf_checks=True), first_sign_up_path(), "a").status_code == 403


def test_a_used_link_logs_nobody_in_with_another_password(client):
    path = first_sign_up_path()
    sign_up(Client(), path, "first")
    assert client.post(path, {"username": "first", "password1": "another"}).status_code == 404
    assert client.get("/").status_code == 302


def test_a_researcher_who_is_logged_in_accepts_an_invitation(study, client, django_user_model):
    path = study.sign_up_links.create().get_absolute_url()
    client.force_login(study.owner)
    assert "already a researcher" in client.get(path).text
    client.force_login(django_user_model.objects.create_user("colleague"))
    assert "Join as colleague" in client.get(path).text
    for _ in range(2):
        assert client.post(path, {"accept": "pets"}).url == "/studies/pets/"
    client.force_login(django_user_model.objects.create_user("third"))
    assert client.post(path, {"accept": "pets"}).status_code == 404
    assert [member.username for member in study.members.all()] == ["colleague"]


def test_the_owner_alone_sees_and_revokes_invitations(study, researcher, api):
    links = "/api/v1/studies/pets/member-links/"
    first, second = (api.post(links).json() for _ in range(2))
    assert first["url"] in researcher.get("/studies/pets/settings/").text
    researcher.post("/studies/pets/settings/researchers/", {"revoke": first["id"]})
    assert Client().get(first["url"]).status_code == 404
    assert api.get(links).json()["results"] == [second]

    member = Client()
    member.force_login(study.members.create(username="member"))
    assert "/sign-up/" not in member.get("/studies/pets/settings/").text
    assert [api.delete(f"{links}{second['id']}/").status_code for _ in range(2)] == [204, 400]


def test_logging_in_after_an_expired_form_leads_back_to_its_page_and_says_so(study, user, client):
    user.set_password(PASSWORD)
    user.save()
    page = "http://testserver/studies/pets/settings/"
    login = client.post(f"{page}researchers/", {"invite": ""}, headers={"Referer": page}).url
    assert "You have been logged out" in client.get(login).text
    back = client.post(login, {"username": user.username, "password": PASSWORD}, follow=True)
    assert (back.status_code, back.redirect_chain) == (200, [(page, 302)])
    assert "the form that you sent changed nothing" in back.text
    assert not SignUpLink.objects.exists()


def test_the_address_of_a_button_explains_itself(study, researcher):
    reply = researcher.get("/studies/pets/settings/researchers/")
    assert (reply.status_code, reply["Allow"]) == (405, "POST")
    assert "is not a page" in reply.text
