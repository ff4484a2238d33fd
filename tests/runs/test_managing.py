"""Renaming, hiding and deleting runs, and how the pages name them."""

from urllib.parse import urljoin

import pytest
from django.core.management import CommandError
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from goldstd.core.errors import Conflict
from goldstd.models import Gold
from goldstd.publish.freezing import start_freezing
from goldstd.reports.build import build_report
from goldstd.reports.choices import Choices
from goldstd.reports.render.wording import methods_paragraph
from goldstd.results.reading import read_evidence
from goldstd.runs import pools
from goldstd.runs.current import current_runs
from tests.factories import add_item, add_items, add_run, answer
from tests.publish.helping import run_in

SYSTEMS = "/studies/pets/systems/"
RUN = "item,rank,keyword\nitem0,1,dog\n"


@pytest.fixture
def items(study):
    items = add_items(study, 8)
    for item in items:
        answer(item, "intuition", *[["dog"]] * 5)
    add_run(study, "good", {item: ["dog"] for item in items})
    add_run(study, "poor", {item: ["cat"] for item in items})
    return items


def report_of(study):
    return build_report(read_evidence(study, Choices("intuition")))


def labels(study):
    return [run.label for run in current_runs(study, "context")]


def test_a_hidden_run_leaves_the_tables_the_pool_and_holms_family(study, items, command):
    before = report_of(study).as_json()
    add_run(study, "failed try", {item: ["owl"] for item in items})
    assert "failed try-1: 8 items, caption seen, hidden" in command("runs", "--hide", "failed try")
    report = report_of(study)
    assert report.as_json() | {"facts": before["facts"]} == before
    assert "1 further run" in methods_paragraph(report)
    assert labels(study) == ["good-1", "poor-1"]
    command("runs", "--show", "failed try-1")
    assert labels(study) == ["failed try-1", "good-1", "poor-1"]


def test_a_run_is_deleted_unless_a_pool_or_version_rests_on_it(study, items, command, work):
    work(start_freezing(study, "v1"))
    work(pools.open_context(study, [add_run(study, "pooled", {items[0]: ["owl"]})]))
    add_run(study, "spare", {items[0]: ["bat"]})
    command("runs", "--rename", "good", "best")
    with pytest.raises(CommandError, match=r"Nothing was deleted\. The frozen version “v1”"):
        command("runs", "--delete", "spare", "best")
    with pytest.raises(CommandError, match="pools rest on pooled-1"):
        command("runs", "--delete", "pooled")
    command("runs", "--delete", "spare")
    assert labels(study) == ["best-1", "pooled-1", "poor-1"]


def test_a_run_that_pages_have_shown_can_be_deleted(study, items, researcher, work):
    addresses = [reverse(page, args=["pets"]) for page in ("results", "gallery", "search")]
    for address in addresses:
        assert researcher.get(address, {"q": "cat"}, follow=True).status_code == 200
    work()
    form = {"run": study.runs.get(system="poor").pk, "action": "delete"}
    assert "Deleted: poor-1" in researcher.post(f"{SYSTEMS}manage/", form, follow=True).text
    assert "has been deleted" in researcher.post(f"{SYSTEMS}manage/", form, follow=True).text
    for address in addresses:
        assert researcher.get(address, {"q": "cat"}, follow=True).status_code == 200


def test_the_api_renames_hides_and_deletes(study, items, api):
    address = f"/api/v1/studies/pets/runs/{study.runs.get(system='poor').pk}/"
    changed = api.patch(address, {"system": "fair", "hidden": True}, format="json").json()
    assert (changed["label"], changed["hidden"]) == ("fair-1", True)
    assert api.patch(address, {"system": "Good"}, format="json").status_code == 409
    assert api.delete(address).status_code == 204
    assert study.runs.count() == 1


def test_a_renamed_systems_name_is_free_again(study, run_systems, command):
    add_items(study, 1)
    run_systems("tf")
    command("runs", "--rename", "tf", "counts")
    run_systems("tf")
    assert labels(study) == ["tf-2", "counts-1"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My model", "my_model"),
        ("GPT-4o", "gpt4o"),
        ("cafe", "café"),
        ("coca", "сoca"),
        ("llava", "IIava"),
        ("tfidf", "tf*idf"),
    ],
)
def test_two_names_cannot_look_alike(study, first, second):
    add_items(study, 1)
    run_in(study, RUN, first)
    with pytest.raises(Conflict, match="looks like"):
        run_in(study, RUN, second)


def test_names_that_a_reader_can_tell_apart_are_allowed(study):
    add_items(study, 1)
    for name in ("gpt 4.1", "gpt 41", "gpt 4-1", "gpt 4.1+"):
        run_in(study, RUN, name)
    assert study.runs.count() == 4


@pytest.mark.parametrize("name", ["../a/b", "org/model", "a//b", "./a", "a%2Fb", "a?b#c", "a\\b"])
def test_any_name_gets_a_working_link(study, researcher, name):
    add_run(study, name, {add_item(study, "a"): ["dog"]})
    link = LexborHTMLParser(researcher.get(SYSTEMS).text).css_first("th a").attributes["href"]
    page = researcher.get(urljoin("http://testserver/", link))
    assert LexborHTMLParser(page.text).css_first("h1").text() == name


def test_the_page_groups_the_systems_and_says_caption_withheld(study, researcher, run_systems):
    add_item(study, "a", caption="A zebra.")
    run_systems("tf")
    page = LexborHTMLParser(researcher.get(SYSTEMS).text)
    groups = [
        [box.attributes["value"] for box in g.css("[name=system]")] for g in page.css("tbody")
    ]
    assert [group[:2] for group in groups[:3]] == [
        ["sem", "lex"],
        ["lavrenko03", "extmodel"],
        ["tf", "prior"],
    ]
    assert [link.text() for link in page.css("th a")] == ["tf", "tf, caption withheld"]


def test_progress_counts_pages(study, run_systems):
    add_items(study, 30)
    job = run_systems("tf", "doctitle")
    assert (job.done, job.total) == (30, 30)


@pytest.mark.parametrize("gold", Gold.values)
def test_learn_from_takes_every_gold(study, command, work, monkeypatch, gold):
    item = add_item(study, "a", split="train", caption="A zebra.", alt="A giraffe.")
    add_item(study, "b")
    for task in ("intuition", "context"):
        answer(item, task, *[["dog"]] * 5)
    monkeypatch.setattr(
        "goldstd.management.base.GoldstdCommand.wait_for", lambda _, job, **__: work(job).result
    )
    assert f"learnt from {gold}" in command("run_systems", "--system=prior", "--learn-from", gold)
