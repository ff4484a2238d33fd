"""Every page that a researcher can open, found from the URL configuration."""

import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.accessibility import faults_of
from tests.installation import Installation, eventually
from tests.site.test_who_sees_what import address, routes

FURNISH = """
import json
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.test import Client
from goldstd.web.access import create_study
from goldstd.publish.restoring import start_restoring
from tests.publish.helping import FIXTURE
from tests.site.furnished import furnish

values, owner, client = furnish(), User.objects.get(username="owner"), Client()
client.force_login(owner)
values["session"] = client.session.session_key
values["invitation"] = create_study("Empty", owner).sign_up_links.create().url
values["import-bundle"] = start_restoring(ContentFile(FIXTURE.read_bytes(), "b.zip"), "", owner).pk
print(json.dumps(values))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("pages")).migrated() as site:
        site.values = json.loads(site.python(FURNISH))
        site.serve("--workers=1")
        yield site


@pytest.fixture
def page(page, site):
    login = {"name": "goldstd_session", "value": site.values["session"], "url": site.url}
    page.context.add_cookies([login])
    return page


def pages_among(addresses, page, site):
    """Those that are pages, once the figures and charts that opening them asks for are there."""
    token = {"Authorization": f"Bearer {site.values['token']}"}

    def newest_job_once_all_are_done():
        listed = f"{site.url}/api/v1/studies/{site.values['studies']}/jobs/"
        jobs = page.request.get(listed, headers=token).json()["results"]
        return all(job["finished"] for job in jobs) and jobs[0]["id"]

    newest = None
    for _ in range(4):
        replies = {each: page.request.get(site.url + each, max_redirects=0) for each in addresses}
        assert [each for each, reply in replies.items() if reply.status >= 500] == []
        addresses = [
            each
            for each, reply in replies.items()
            if reply.status in (200, 400) and "text/html" in reply.headers["content-type"]
        ]
        if newest == (newest := eventually(newest_job_once_all_are_done)):
            break
    return addresses


def faults_on(addresses, page, site):
    """With the pages that their tabs lead to, since one route may serve several."""
    faults, addresses = {}, list(addresses)
    for each in addresses:
        page.goto(site.url + each)
        tabs = page.locator("main nav a").evaluate_all("links => links.map(link => link.href)")
        new = dict.fromkeys(urlsplit(tab).path for tab in tabs).keys() - set(addresses)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        if found := faults_of(page):
            faults[each] = found
        addresses += pages_among(sorted(new), page, site) if new else []
    return faults


def test_no_page_of_a_furnished_study_breaks_wcag(site, page):
    every = [address(route, site.values) for route in routes() if not route.startswith("api/")]
    pages = pages_among([*dict.fromkeys(every), "/api/v1/docs/"], page, site)
    assert len(pages) > 40
    assert faults_on(pages, page, site) == {}


def test_no_page_of_an_empty_study_breaks_wcag(site, page):
    plain = [route for route in routes() if route.startswith("studies/") and route.count("<") == 1]
    empty = [address(route, site.values | {"studies": "empty"}) for route in plain]
    pages = pages_among(empty, page, site)
    assert len(pages) > 15
    assert faults_on(pages, page, site) == {}


def test_no_page_on_the_way_in_breaks_wcag(site, page):
    invitation = urlsplit(site.values["invitation"]).path
    assert faults_on([invitation], page, site) == {}
    page.context.clear_cookies()
    assert faults_on([invitation, "/login/?unsent=1", "/nowhere/"], page, site) == {}


def test_an_arrow_key_in_a_menu_waits_for_enter(site, page):
    page.goto(start := f"{site.url}/studies/pets/collect/participants/")
    menu, button = page.locator("form[data-auto] select"), page.get_by_role("button", name="Show")
    choices = menu.locator("option").evaluate_all("options => options.map(each => each.value)")
    expect(button).to_be_hidden()
    menu.press("ArrowDown")
    menu.press("ArrowDown")
    expect(button).to_be_visible()
    assert page.url == start
    menu.press("Enter")
    page.wait_for_url(f"**show={choices[2]}*")
    menu.select_option(choices[1])
    page.wait_for_url(f"**show={choices[1]}*")


def test_enter_searches_in_the_search_box_and_merges_in_the_other(site, page):
    page.goto(site.url + pages_among(["/studies/pets/golds/keywords/"], page, site)[0])
    page.get_by_role("checkbox", name="cat", exact=True).check()
    page.get_by_label("Containing").fill("zqx")
    page.get_by_label("Containing").press("Enter")
    expect(page.get_by_role("group", name="Ticked earlier").get_by_label("cat")).to_be_checked()
    page.get_by_label("Merge into").fill("kitten")
    page.get_by_label("Merge into").press("Enter")
    expect(page.get_by_text("“cat” merged into “kitten”")).to_be_visible()
