import csv
import subprocess
import sys
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.document import Document
from annotator.knowledge import load_knowledge
from annotator.systems import get_system
from annotator.systems.base import Setup
from annotator.text import (
    conveys,
    forms,
    get_language,
    normalise,
    normaliser,
    split_keywords,
    synonyms,
    text_keywords,
)
from annotator.text.normaliser import head
from annotator.text.sources import senses, synset
from tests.outside import shared

PIECES = ["dogs", "men", "of", "glasses", "wine", "C", "É", "e\u0301", "ß", "İ", "ﬁ", "s"]
PIECES += ["a ", "the ", "t", "shirts", "close", "ups", "in", "french", "fry", "hot", "non"]
MARKS = [*" -.,;'’()+#_1\n", "'s", "\u200b", "\u0301", "000"]


@pytest.mark.parametrize(
    ("typed", "keyword"),
    [
        ("Sore  Throats", "sore throat"),
        ("\u00a0“Dog!”\u200b ", "dog"),
        ("ＤＯＧ", "dog"),
        ("Café", "cafe"),
        ("cafe\u0301s", "cafe"),
        ("Straße", "strasse"),
        ("Valentine’s Day", "valentine's day"),
        ("dog’s", "dog"),
        ("T‑Shirts", "t-shirt"),
        ("dog (brown)", "dog brown"),
        ("men", "man"),
        ("children", "child"),
        ("teeth", "tooth"),
        ("leaves", "leaf"),
        ("skis", "ski"),
        ("taxis", "taxi"),
        ("buses", "bus"),
        ("cookies", "cookie"),
        ("windows", "window"),
        ("selfies", "selfie"),
        ("TVs", "tv"),
        ("sports cars", "sports car"),
        ("cups of coffee", "cup of coffee"),
        ("mothers-in-law", "mother-in-law"),
        ("red wine glasses", "red wine glass"),
        ("hearing aids", "hearing aid"),
    ],
)
def test_a_keyword_counts_as_the_person_meant(typed, keyword):
    assert normalise(typed) == keyword


@pytest.mark.parametrize(
    "word",
    [
        *("Paris", "news", "bus", "null", "NA", "007", "C++", "1,000", "Wales", "Williams"),
        *("glasses", "pants", "shorts", "jeans", "people", "species", "boss", "omen", "cola"),
        *("United States", "social media", "reading glasses", "per capita", "his", "was"),
        *("йод", "がく", "हिन्दी"),
    ],
)
def test_a_word_that_only_looks_inflected_stays_whole(word):
    assert normalise(word) == word.lower()


@pytest.mark.parametrize("typed", ["", "  ", "...", "?!", "+++", "—", "\u200b", "\x00", "\ud800"])
def test_nothing_but_punctuation_is_no_keyword(typed):
    assert normalise(typed) == ""


@settings(max_examples=1000, derandomize=True)
@given(st.text() | st.lists(st.sampled_from(PIECES + MARKS)).map("".join))
def test_a_normal_form_is_tidy_and_its_own_normal_form(typed):
    keyword = normalise(typed)
    assert normalise(keyword) == keyword == " ".join(keyword.split())
    assert normalise(f" {typed} !") == keyword or keyword.endswith(("+", "#"))


def test_no_chain_of_singulars_leads_back_to_its_plural():
    table = {
        plural: singular for plural, singular in forms.plurals(1).items() if plural != singular
    }
    for plural in table:
        seen = [plural]
        while seen[-1] in table:
            assert table[seen[-1]] not in seen
            seen.append(table[seen[-1]])


def test_normalising_loads_no_heavy_library():
    normalise("dogs")
    program = (
        "import sys; from annotator.text import normalise; assert normalise('dogs') == 'dog';"
        "print({'nltk', 'numpy', 'sklearn', 'textblob', 'wn', 'wordfreq'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_crowd_workers_names_merge_only_with_their_own_plural():
    with shared("data/crowd/manynames.csv").open(encoding="utf-8") as file:
        names = {" ".join(row["name"].lower().strip("`").split()) for row in csv.DictReader(file)}
    irregular = {"children": "child", "women": "woman", "shelves": "shelf", "dishes": "dish"}
    whole = {"glasses", "jeans", "scissors", "clothes", "electronics", "tennis", "bus"}
    misspelt = {"eays", "kires"}
    merged = defaultdict(set)
    for name in names:
        stays = name in whole | misspelt or name.endswith("ss")
        assert normaliser.normalise(name, 1) == irregular.get(
            name, name if stays else name.removesuffix("s")
        )
        merged[normalise(name)].add(name)
    assert merged["giraffe"] == {"giraffe", "giraffes"}
    assert merged["glass"] == {"glass"}


@pytest.mark.parametrize(
    "ways",
    [
        "dog, a dog, The dogs, the “dog”",
        "x-ray, an x ray, xrays",
        "french fries, french fry, French-fries",
        "scrambled eggs, a scrambled egg",
        "domino, dominoes, dominos",
        "champagne glass, champagne glasses",
        "close-up, close-ups, close ups, closeup",
        "passerby, passers-by, passersby",
        "walk-in closet, walk-in closets",
        "t-shirt, t shirt, tshirt, T shirts, tshirts",
        "red t-shirt, red t shirts, a red tshirt",
        "hot dog bun, hotdog buns, hot-dog bun",
        "fire truck, firetrucks, fire-truck",
        "ice cream cone, ice-cream cones, icecream cone",
        "skateboard, skate boards, skate-board",
        "black and white, black-and-white",
        "venetian blind, venetian blinds",
    ],
)
def test_ways_to_write_one_thing_count_as_the_first(ways):
    assert set(map(normalise, ways.split(", "))) == {ways.split(", ")[0]}


@pytest.mark.parametrize(
    "word",
    [
        *("vitamin a", "a-frame", "the", "a", "a b c", "a cappella", "the hague"),
        *("blinds", "safety glasses", "blue jeans", "sanders", "bleachers", "swim trunks"),
        *("black bird", "blackbird", "green house", "greenhouse", "green light", "round table"),
        *("car pet", "pig tail", "bull head", "blue collar", "walk in snow", "covid-19"),
        *("twenty-five", "self-care", "15-year-old", "well-to-do", "well-known"),
    ],
)
def test_what_would_become_another_thing_stays_as_typed(word):
    assert normalise(word) == word


def test_no_spelling_leads_to_another_one_without_end():
    for keyword in map(normalise, forms.spellings()):
        assert normalise(keyword) == keyword


FIRST = get_language("en", 1)


def test_normaliser_1_gives_what_its_release_gave():
    # From release 0273a78.
    gave = {
        "a dog": "a dog",
        "T shirts": "t shirt",
        "fire-trucks": "fire-truck",
        "french fry": "french fry",
        "dominoes": "dominoes",
        "champagne glasses": "champagne glasses",
        "close-ups": "close-ups",
        "walk-in closets": "walk-in closets",
        "blinds": "blind",
        "safety glasses": "safety glass",
        "blue jeans": "blue jean",
        "Sanders": "sander",
    }
    assert {typed: FIRST.normalise(typed) for typed in gave} == gave


def test_texts_and_systems_give_the_forms_of_the_studys_normaliser():
    text = "The blinds hide two hotdogs."
    for language, words in [(FIRST, ["blind", "hotdog"]), (get_language(), ["blinds", "hot dog"])]:
        assert text_keywords(text, "nouns", language) == words
        setup = Setup(load_knowledge(), language=language)
        assert sorted(get_system("tfidf").rank(Document("", text), setup).words) == words


def test_a_plural_that_stays_is_no_rarer_for_it():
    assert load_knowledge().idf("blinds") == load_knowledge().idf("blind")


def test_a_word_conveys_keywords_in_the_forms_of_the_studys_language():
    assert conveys("wine glass", "glass")
    assert conveys("red wine glass", "wine glass")
    assert conveys("frankfurter", "hot dog")
    assert conveys("frankfurter", "hotdog", FIRST)
    assert not conveys("frankfurter", "hotdog")
    assert not conveys("poodle", "dog", get_language("es"))


def test_one_box_may_hold_several_keywords():
    typed = "Dog, tennis ball;grass,, ?\n1,000 cranes"
    assert split_keywords(typed) == ["Dog", "tennis ball", "grass", "1,000 cranes"]


@pytest.mark.parametrize(
    ("keyword", "expected"),
    [("sore throat", "throat"), ("Cups of tea", "cup"), ("dog", "dog"), ("", "")],
)
def test_the_head_names_the_kind_of_thing(keyword, expected):
    assert head(keyword) == expected


def test_synonyms_share_a_usual_sense():
    assert "couch" in synonyms("Sofas")
    assert "sofa" in synonyms("couch")
    assert "guy" not in synonyms("cat")
    assert synonyms("qwzx") == synonyms("") == frozenset()


def test_wordnet_finds_synsets_by_offset():
    assert synset("n02084071").names == ["dog", "domestic dog", "Canis familiaris"]
    assert senses("dog", "n")[0].synset is synset("n02084071")


def test_senses_have_their_counts_in_wordnets_tagged_texts():
    # cntlist.rev has dog%1:05:00:: and, of a satellite adjective, huge%5:00:01:large:00.
    assert [senses("dog", "n")[0].uses, senses("huge", "a")[0].uses] == [42, 23]
