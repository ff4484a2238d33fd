import io
from zipfile import ZipFile

import pytest
from django.urls import reverse
from lxml import html

from goldstd.golds.edits import set_rules
from goldstd.reports.build import build_report
from goldstd.reports.choices import ANALYSES, Choices
from goldstd.reports.voting import Rule
from goldstd.results.reading import filled_in, read_evidence
from goldstd.results.tasks import fresh_report
from tests.factories import add_item, add_run, answer
from tests.results.studies import TYPED, analysed_study, same_for, ticked_study, typed_study

BASE = "/studies/pets/results/"


def link(page, text, within=""):
    return page.xpath(f"{within}//a[normalize-space()=$text]/@href", text=text)[0]


def said(page):
    return " ".join(page.text_content().split())


@pytest.mark.parametrize("gold", ["intuition", "context", "alt"])
def test_every_analysis_opens_and_every_link_in_it_leads_somewhere(study, browse, researcher, gold):
    analysed_study(study)
    study.items.update(alt="A dog with a kite")
    add_run(study, "<b>x</b> & y", same_for(study.items.all(), "dog"))
    for tab in ("subsets", "errors", "head-to-head", "golds"):
        page = browse(f"{BASE}{tab}/?gold={gold}&k=2&by=book")
        assert not page.xpath("//b")
        addresses = page.xpath("//*[@id='results']//a/@href | //*[@id='results']//img/@src")
        assert addresses or (tab, gold) == ("golds", "alt")
        for address in {a for a in addresses if ".pdf" not in a}:
            assert researcher.get(address, follow=True).status_code == 200, address


def test_a_count_leads_to_its_images_and_next_stays_among_them(study, browse):
    analysed_study(study)
    errors = browse(f"{BASE}errors/?gold=intuition&k=2&about=mine")
    images = browse(link(errors, "2", "//*[@id='table-missed-mine']//tr[th='car']"))
    assert "It said “automobile” for “car”" in said(images)
    first = browse(images.xpath("//ol//a/@href")[0])
    second = browse(link(first, "Next"))
    assert "2 of 2" in said(second)
    assert "2 images" in said(browse(link(second, "Missed by mine: “car”")))


def test_a_subset_and_the_rows_go_from_tab_to_tab_and_into_file_names(study, browse, researcher):
    analysed_study(study)
    scores = browse(link(browse(f"{BASE}subsets/?by=book&system=mine"), "art"))
    errors = browse(link(scores, "Where do they go wrong?"))
    assert "2 test items with 12 gold keywords, where book is “art”" in said(errors)
    assert errors.xpath("//*[@id='table-causes']/tbody//th//text()") == ["mine"]
    for form, name in (("LaTeX", "wrong.tex"), ("SVG", "causes.svg")):
        reply = researcher.get(link(errors, form))
        assert f"pets-intuition-test-micro-exact-book-art-{name}" in reply["Content-Disposition"]
        for part in ("GSintuition", "micro-averaged", "exact matching", "book is “art”"):
            assert part in reply.text
    assert "3 test items" in said(browse(link(errors, "Score every item")))


def test_a_system_with_no_run_for_this_gold_is_let_go(study, browse):
    analysed_study(study)
    page = browse(f"{BASE}head-to-head/?system=gone&baseline=gone&pair=gone&pair=mine")
    assert "gone has no run for this gold" in said(page)
    assert "tf*idf against mine" in said(page)


def test_a_subset_that_is_gone_can_be_left(study, browse):
    analysed_study(study)
    page = browse(f"{BASE}?where=book%3Dlaw")
    assert "They have “art” and “biology”" in said(page)
    assert "3 test items" in said(browse(link(page, "score every item")))


def test_for_a_paper_has_the_main_tables_at_once_and_then_every_analysis(study, browse, researcher):
    analysed_study(study)
    browse(f"{BASE}?k=2")
    early = html.fromstring(researcher.get(f"{BASE}publish/?k=2&by=book").text)
    assert "their files will join these" in said(early)
    assert researcher.get(link(early, "LaTeX")).status_code == 200
    everything = researcher.get(
        link(browse(f"{BASE}publish/?k=2&by=book"), "Download all as a zip")
    )
    names = set(ZipFile(io.BytesIO(everything.content)).namelist())
    assert names >= {
        "items.csv",
        "causes.pdf",
        "groups-mine.pdf",
        "golds-overlap.tex",
        "ranked.csv",
    }


def test_the_api_has_every_analysis_and_its_images(study, api, work):
    analysed_study(study)
    url = f"/api/v1{BASE}"
    query = {"gold": "intuition", "k": 2, "where": "book=art", "by": "book", "baseline": "mine"}
    query |= {"analysis": ["errors", "golds", "items"], "pair": ["mine", "tfidf"]}
    assert api.get(url, query).status_code == 202
    work()
    report = api.get(url, query).json()
    assert (report["items"], report["where"], report["baseline"]) == (2, {"book": ["art"]}, "mine")
    assert all(report[part] for part in ("groups", "errors", "head_to_head", "golds"))
    which = {"of": "errors", "about": "mine", "kind": "not_on_page"}
    images = api.get(url + "images/", query | which).json()["images"]
    assert [(image["item"], image["words"]) for image in images] == [("a", ["sky"]), ("b", ["sky"])]
    assert api.get(url + "files/items.csv", query).text.count("\n") == 5
    assert api.get(url + "images/", query | which | {"kind": "x"}).status_code == 400
    assert "“where”" in api.get(url, {"gold": "intuition", "wher": "book=art"}).text


def test_k_beyond_the_pool_depth_leads_to_the_depth_and_then_to_a_top_up(study, browse):
    items = ticked_study(study)
    study.rounds.update(depth=2)
    study.pool_depth = 2
    study.save()
    add_run(study, "deep", same_for(items, "dog", "ball", "leash"))
    page = browse(f"{BASE}?gold=context&k=3")
    assert "top 2 words, and k goes to 3" in said(page)
    assert "Top up the pools" not in said(page)
    assert link(page, "Raise the pool depth") == reverse("settings", args=["pets"])
    assert "raise the pool depth" in said(browse(reverse("pool", args=["pets"])))
    study.pool_depth = 3
    study.save()
    top_up = browse(link(browse(f"{BASE}?gold=context&k=3"), "Top up the pools"))
    assert "Open a top-up round" in said(top_up)


def test_a_link_from_agreement_keeps_the_gold(study, browse):
    analysed_study(study)
    agreement = browse(f"{BASE}agreement/?gold=context&k=15")
    image = browse(link(agreement, "a", "//*[@id='table-least-agreed']"))
    assert "top 15 words, scored against GScontext" in said(image)


def test_results_open_on_a_gold_and_a_split_that_have_some(study, browse):
    item = add_item(study, "a", split="dev", caption="A dog", alt="A ball")
    add_run(study, "mine", {item: ["ball"]})
    page = browse(f"{BASE}scores/")
    assert "Alt text: 1 dev item" in said(page)
    assert "Alt text: 1 dev item" in said(browse(link(page, "Can I trust the gold?")))
    answer(item, "intuition", *TYPED)
    add_item(study, "b", alt="A cat")
    assert "Alt text: 1 test item" in said(browse(f"{BASE}scores/"))


def test_next_from_a_search_hit_keeps_the_search(study, browse):
    analysed_study(study)
    hits = browse(reverse("search", args=["pets"]) + "?q=sky")
    second = browse(link(browse(hits.xpath("//ol//a/@href")[0]), "Next"))
    assert "2 of 2" in said(second)
    assert "“sky” is on 2 images" in said(browse(link(second, "Search for “sky”")))


def test_under_a_strict_rule_a_rare_keywords_link_finds_its_images(study, browse):
    typed_study(study)
    set_rules(study, {"intuition": Rule(3)})
    keywords = browse(reverse("gold-keywords", args=["pets"]))
    hits = browse(next(a for a in keywords.xpath("//a/@href") if "q=sky" in a))
    assert len(hits.xpath("//ol//img")) == 2


def test_a_stored_report_is_whole_again_with_its_lists(study, work):
    analysed_study(study)
    choices = filled_in(study, Choices("intuition", cutoffs=(2,), analyses=ANALYSES, by="book"))
    stored = fresh_report(study, choices, work)
    assert stored.errors.systems[-1].said
    assert stored.item_scores[0].items
    assert stored.as_json() == build_report(read_evidence(study, choices)).as_json()
