from urllib.parse import urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from goldstd.golds import edits
from goldstd.golds.edits import set_rules
from goldstd.reports.voting import Rule
from tests.factories import add_items, add_run


@pytest.fixture
def find(ask):
    return lambda q, by="": [row["key"] for row in ask("search/", q=q, by=by)["results"]]


def test_more_keywords_matched_beats_more_votes(pets, find):
    # "grass" has two votes on dog and one on cat; "nest" has five on bird.
    assert find("grass") == ["dog", "cat"]
    assert find("nest, grass") == ["bird", "dog", "cat"]
    assert find("nest, grass, ball") == ["dog", "bird", "cat"]


def test_a_system_ranks_images_by_how_high_it_put_the_word(study, ask, find):
    low, high, deep = add_items(study, 3)
    fillers = [f"word{n}" for n in range(20)]
    add_run(study, "mine", {low: ["sky", "dog"], high: ["dog"], deep: [*fillers, "dog"]})
    assert find("dog", "system:mine") == [high.key, low.key]
    match = ask("search/", q="dog", by="system:mine")["results"][1]["matches"]
    assert match == [{"keyword": "dog", "rank": 2, "votes": None}]


def test_a_query_is_normalised_and_needs_no_commas(study, find):
    phrase, both, single = add_items(study, 3)
    words = {phrase: ["sore throat"], both: ["doctor", "sore throat"], single: ["throat"]}
    add_run(study, "mine", words)
    assert find("  Sore  Throats! ", "system:mine") == [phrase.key, both.key]
    assert find("sore throats xyzzy doctors", "system:mine") == [both.key, phrase.key]
    assert find("sore, throat", "system:mine") == [single.key]


@pytest.mark.parametrize("by", ["gold:intuition", "system:lex"])
def test_a_query_goes_through_the_edits(study, pets, find, by):
    edits.merge(study, ["cat", "beast"], "dog")
    edits.strike(study, ["milk"])
    assert set(find("beasts", by)) == set(find("dog", by)) == {"dog", "cat"}
    assert find("milk", by) == []


def test_a_gold_is_searched_under_its_rule_and_a_text_gold_too(study, pets, find):
    set_rules(study, {"intuition": Rule(2)})
    assert find("grass") == ["dog"]
    assert find("ball", "gold:caption") == ["dog"]


def test_the_page_says_what_it_looked_for(study, pets, visit):
    edits.strike(study, ["milk"])
    page = visit("search", q="Grass, unicorn, milk")
    said = " ".join(page.css_first("#images [role=status]").text().split())
    assert said == "“grass” is on 2 images; “unicorn” is on 0 images. “milk” is struck out."
    assert [name.text() for name in page.css(".thumbnails .name")] == ["Dog", "Cat"]


def test_previous_and_next_from_a_hit_stay_in_the_search(pets, researcher, visit):
    hits = [a.attributes["href"] for a in visit("search", q="nest, grass").css(".thumbnails a")]
    page = LexborHTMLParser(researcher.get(hits[1]).text)
    back, previous, following = (a.attributes["href"] for a in page.css(".stepping a"))
    assert [urlsplit(link).path for link in (previous, following)] == [
        f"/studies/pets/images/{pets[key].pk}/" for key in ("bird", "cat")
    ]
    assert "3 of 3" in researcher.get(following).text
    assert "“<bdi>nest</bdi>” is on 1 image" in researcher.get(back).text


def test_a_run_is_searched_as_the_study_is_now_with_no_job(study, pets, find):
    find("dog", "system:lex")
    edits.merge(study, ["cat"], "dog")
    assert find("dog", "system:lex") == ["dog", "cat"]
    assert not study.jobs.exists()


@pytest.mark.parametrize("query", [{"q": ""}, {"q": "a " * 13}, {"q": "dog", "by": "system:nope"}])
def test_a_bad_query_is_refused(study, api, query):
    assert api.get("/api/v1/studies/pets/search/", query).status_code == 400
