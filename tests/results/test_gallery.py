from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from goldstd import migrations
from goldstd.golds import edits
from goldstd.golds.edits import set_rules
from goldstd.reports.voting import Rule
from tests.factories import add_item, add_items, add_run, answer
from tests.results.studies import report_of

# Against GSintuition, F = 2·correct / (proposed + relevant):
#          dog        cat        bird
#   lex    4/8 = .5   4/5 = .8   0
#   mine   2/6        no output  4/4 = 1


def keys(reply):
    return [row["key"] for row in reply["results"]]


def test_images_are_sorted_by_a_systems_score_with_the_unscored_last(pets, ask):
    reply = ask("images/", system="lex")
    assert keys(reply) == ["cat", "dog", "bird", "fish"]
    assert [row["scores"][0]["score"]["f"] for row in reply["results"][:3]] == [0.8, 0.5, 0]
    assert reply["results"][3]["left_out"] == "not_asked"
    assert keys(ask("images/", system="lex", order="lowest")) == ["bird", "dog", "cat", "fish"]
    assert keys(ask("images/", system="lex", split="train")) == ["fish"]


def test_a_difference_needs_both_runs_to_cover_the_image(pets, ask):
    rows = ask("images/", system="mine", minus="lex")["results"]
    assert [(row["key"], row["difference"]) for row in rows] == [
        ("bird", 1),
        ("dog", pytest.approx(2 / 6 - 4 / 8)),
        ("cat", None),
        ("fish", None),
    ]
    assert rows[2]["scores"][0] == {"system": "mine", "run": "mine-1", "score": None}


def test_the_measure_and_k_decide_the_order(study, pets, ask):
    study.cutoffs = [1, 10]
    study.save(update_fields=["cutoffs"])
    # At k = 1, lex is right on both dog and cat, whose golds have 4 and 3 keywords.
    assert keys(ask("images/", system="lex", k=1, measure="precision"))[:2] == ["dog", "cat"]
    assert keys(ask("images/", system="lex", k=1, measure="recall"))[:2] == ["cat", "dog"]


@pytest.mark.parametrize(
    ("gold", "rule"),
    [("intuition", "union"), ("intuition", "at-least-2"), ("context", "dawid-skene")],
)
def test_gallery_image_pages_and_dashboard_agree(study, pets, ask, gold, rule):
    set_rules(study, {gold: Rule.parse(rule)})
    edits.merge(study, ["ball"], "dog")
    edits.strike(study, ["owner"])
    rows = ask("images/", gold=gold, system="lex", split="test")["results"]
    scores = [row["scores"][0]["score"] for row in rows]
    assert scores == [ask(f"images/{row['id']}/", gold=gold)["systems"][0]["score"] for row in rows]
    study.refresh_from_db()
    total = report_of(study, gold)["scores"][0]
    assert (total["system"], total["k"]) == ("lex", 10)
    for count in ("correct", "proposed", "relevant"):
        assert sum(score[count] for score in scores) == total[count]


def test_an_image_that_is_short_of_answers_is_marked_provisional(study, ask):
    answer(add_item(study, "dog"), "intuition", ["dog"])
    [row] = ask("images/")["results"]
    assert (row["provisional"], row["gold_keywords"]) == (True, 1)


def test_previous_and_next_follow_the_gallerys_order(pets, visit):
    gallery = visit("gallery", system="lex")
    links = [link.attributes["href"] for link in gallery.css(".thumbnails a")]
    assert "80.0" in gallery.css_first(".thumbnails li").text()
    page = visit("compare", pets["dog"].pk, system="lex")
    steps = [page.css_first(f"a[rel={way}]").attributes["href"] for way in ("prev", "next")]
    assert steps == [links[0], links[2]]


def test_only_splits_that_have_images_are_offered(pets, visit):
    offered = {option.text() for option in visit("gallery").css("[name=split] option")}
    assert offered == {"all", "train", "test"}


def test_pictures_show_before_their_scores_do(study, pets, researcher):
    page = researcher.get(reverse("gallery", args=[study.name])).text
    assert page.count("small.jpg") == 4
    assert "Reading the gold" in page


def test_a_run_that_is_newer_than_the_gold_is_scored_where_it_has_words(study, pets, api, ask):
    ask("images/")
    add_run(study, "items", {pets["dog"]: ["dog"]})
    reply = api.get("/api/v1/studies/pets/images/?system=items").json()
    assert not reply["up_to_date"]
    dog, *others = (row["scores"][0]["score"] for row in reply["results"])
    assert (dog["correct"], dog["proposed"], dog["relevant"], others) == (1, 1, 4, [None] * 3)


def test_a_system_with_no_run_for_the_gold_is_named(pets, api, visit):
    refused = api.get("/api/v1/studies/pets/images/?system=nope")
    assert (refused.status_code, "Choose lex, mine." in refused.json()["detail"]) == (400, True)
    assert "“lex” has no run for this gold" in visit("gallery", gold="caption", system="lex").text()


@pytest.mark.parametrize("name", ["gallery", "compare", "search", "golds", "gold-keywords"])
def test_a_page_makes_as_many_queries_however_many_items_and_systems(
    study, pets, researcher, visit, name
):
    arguments = [pets["dog"].pk] * (name == "compare")

    def queries():
        visit(name, *arguments, system="lex", q="dog")
        with CaptureQueriesContext(connection) as made:
            researcher.get(reverse(name, args=[study.name, *arguments]) + "?system=lex&q=dog")
        return len(made)

    few = queries()
    items = add_items(study, 6)
    for item in items:
        answer(item, "intuition", ["dog"])
    add_run(study, "other", {item: ["dog"] for item in [*items, pets["dog"]]})
    assert queries() == few


@pytest.mark.parametrize("name", ["gallery", "compare", "search", "golds", "gold-keywords"])
def test_no_browser_restores_filters_that_the_figures_do_not_follow(pets, visit, name):
    forms = visit(name, *[pets["dog"].pk] * (name == "compare")).css("form.filters, form.editing")
    assert [form.attributes["autocomplete"] for form in forms] == ["off"]


def test_jobs_that_the_first_release_queued_run_or_are_dropped(study, pets, work):
    kept = ["golds.survey", "golds.suggest", "golds.tag"]
    for kind in ["compare.score", "compare.index_gold", "compare.index_run", *kept]:
        study.jobs.create(kind=kind, key=f"table:{kind}", routine=True)
    [migration] = Path(migrations.__path__[0]).glob("*_discard_indexes.py")
    import_module(f"goldstd.migrations.{migration.stem}").discard(apps, None)
    work()
    assert dict(study.jobs.values_list("kind", "state")) == dict.fromkeys(kept, "done")
