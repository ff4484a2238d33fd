"""Results opens on the verdict. The figures are those worked out in `taggers.py`."""

import pytest
from django.urls import reverse

from goldstd.runs.pools import open_context
from tests.factories import add_item, add_run, answer
from tests.results.studies import analysed_study, same_for
from tests.results.taggers import made_up_taggers
from tests.results.test_analysis_pages import BASE, link, said


def verdict(page):
    return said(page.get_element_by_id("verdict"))


def rows(page):
    return [said(row) for row in page.xpath("//*[@id='table-summary']/tbody/tr/th")]


def test_results_open_on_the_verdict_and_the_overview_repeats_it(study, browse, researcher):
    made_up_taggers(study)
    page = browse(BASE)
    assert "hallucinator covers 30 points more than specific" in verdict(page)
    assert rows(page) == ["hallucinator contender", "specific contender", "generic beaten"]
    assert "hallucinator: 90%, 40%" in said(page.xpath("//svg")[0])
    assert page.xpath("//*[@class='examples']//li[1]//s/text()") == ["cat", "car"]
    assert "hallucinator & " in researcher.get(link(page, "LaTeX")).text
    assert researcher.get(link(page, "Chart as PDF")).content.startswith(b"%PDF")
    assert verdict(browse(reverse("overview", args=["pets"]))) == verdict(page)


def test_a_limit_on_wrong_words_settles_the_trade_off(study, browse, researcher):
    made_up_taggers(study)
    page = browse(f"{BASE}?most_rejected=10")
    assert rows(page) == ["hallucinator over your limit", "specific best", "generic beaten"]
    assert "specific is best" in researcher.get(link(page, "LaTeX")).text
    assert "trade-off" in verdict(browse(f"{BASE}?most_rejected="))
    assert researcher.get(f"{BASE}?most_rejected=101").status_code == 400


@pytest.mark.parametrize(
    ("steps", "button", "there"),
    [
        ({"ticks": False}, "Have people check the words", "Freeze"),
        ({"late": ["hallucinator"]}, "Top up the pools", "Open a top-up round"),
    ],
)
def test_unchecked_words_lead_to_the_step_that_checks_them(study, browse, steps, button, there):
    made_up_taggers(study, **steps)
    page = browse(BASE)
    assert rows(page) == ["hallucinator", "specific", "generic"]
    assert there in said(browse(link(page, button)))


def test_ticks_that_are_under_way_lead_to_their_task(study, browse, work):
    made_up_taggers(study, ticks=False)
    open_context(study)
    work()
    assert link(browse(BASE), "Collect the remaining ticks") == reverse("collect", args=["pets"])


def test_a_systems_name_stays_text(study, browse):
    made_up_taggers(study)
    add_run(study, "<b>(x", same_for(study.items.all(), "unseen"))
    page = browse(BASE)
    assert "<b>(x" in page.xpath("//*[@id='verdict']/strong/text()")
    assert not page.xpath("//b")


def test_a_study_with_nothing_to_compare_has_a_step_and_no_table(study, browse):
    def offers(button, route):
        page = browse(BASE)
        return not page.xpath("//table") and link(page, button) == reverse(route, args=["pets"])

    assert offers("Add images", "items-import")
    item = add_item(study, "a")
    study.derived.all().delete()
    assert offers("Run a system", "systems")
    add_run(study, "mine", same_for([item], "dog"))
    answer(item, "intuition", ["dog"])
    study.derived.all().delete()
    assert offers("Collect people's keywords", "collect")
    assert "provisional" in verdict(browse(link(browse(BASE), "Include unfinished images")))


def test_five_tabs_and_every_old_address_lead_to_the_tables(study, browse):
    analysed_study(study)
    assert len(browse(BASE).xpath("//nav[@aria-label='Results']/a")) == 5
    first_tables = {
        "": "scores",
        "curves/": "curves",
        "significance/": "intervals-2",
        "agreement/": "agreement",
        "reference/": "reference",
        "growth/": "growth",
        "fairness/": "fairness",
    }
    for old, table in first_tables.items():
        assert browse(f"{BASE}{old}?gold=context&k=2").xpath("//table/@id")[0] == f"table-{table}"
    tabs = [browse(f"{BASE}{tab}/?gold=context&k=2") for tab in ("scores", "agreement")]
    reached = {name for page in tabs for name in page.xpath("//table/@id")}
    assert reached >= {f"table-{table}" for table in first_tables.values()}


def test_photos_get_nothing_about_pages_and_one_k(study, browse):
    made_up_taggers(study)
    for tab in ("scores", "subsets", "head-to-head", "golds", "agreement", "errors", "publish"):
        text = said(browse(f"{BASE}{tab}/?gold=context").xpath("//main")[0]).lower()
        for word in ("page", "caption", "alt text", "text_length", "knowledge"):
            assert word not in text, tab
    headings = "//*[@id='table-scores']//*[@scope='colgroup']//text()"
    assert browse(f"{BASE}scores/").xpath(headings) == ["k = 10"]
    add_run(study, "long", same_for(study.items.all(), *"abcdefghijk"))
    study.derived.all().delete()
    assert browse(f"{BASE}scores/").xpath(headings) == ["k = 10", "k = 15", "k = 20"]
