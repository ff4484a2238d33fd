"""The pool page's button acts on what the screen shows (rule 15)."""

import pytest
from playwright.sync_api import expect

from goldstd.web.access import create_study
from tests.factories import add_item, add_run

ADDRESS = "/studies/pets/systems/pool/"


@pytest.mark.parametrize("scripts", [True, False])
def test_the_runs_that_are_ticked_after_going_back_are_the_ones_frozen(
    live, browser, scripts, work
):
    live.serve("--no-worker")
    with browser.new_context(java_script_enabled=scripts) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        live.sign_up(page)
        study = create_study("Pets")
        item = add_item(study, "a")
        add_run(study, "one", {item: ["dog"]})
        add_run(study, "two", {item: ["cat", "mat"]})
        page.goto(live.url + ADDRESS)
        page.get_by_label("two-1").uncheck()
        if not scripts:
            page.get_by_role("button", name="Show the list length").click()
        page.get_by_text("1 word", exact=True).wait_for()
        page.go_back()
        page.get_by_text("3 words", exact=True).wait_for()
        expect(page.get_by_label("two-1")).to_be_checked()
        if not scripts:
            page.get_by_label("one-1").uncheck()
        page.get_by_role("button", name="Freeze the pools").click()
        page.wait_for_url("**/jobs/**")
        work()
        page.goto(live.url + ADDRESS)
        frozen = page.get_by_role("cell").last.inner_text()
        assert set(frozen.split(", ")) == ({"one-1", "two-1"} if scripts else {"two-1"})


@pytest.fixture
def form(study):
    item = add_item(study, "a")
    for system in ("one", "two"):
        add_run(study, system, {item: [system]})
    return {"chosen": "1", "preview": "1", "depth": "20", "run": "one-1"}


def test_only_the_freeze_button_freezes(study, form, researcher):
    assert researcher.post(ADDRESS, form).url == f"{ADDRESS}?chosen=1&run=one-1"
    assert not study.jobs.exists()


def test_a_page_opened_before_a_colleagues_change_freezes_nothing(study, form, researcher, work):
    def freeze(**changes):
        sent = form | {"freeze": ""} | changes
        return researcher.post(ADDRESS, sent, follow=True, headers={"Referer": ADDRESS}).text

    assert "The pool depth has changed" in freeze(depth="10")
    assert not study.jobs.exists()
    freeze(run="two-1")
    work()
    assert "frozen with other runs" in freeze()
