import csv
import subprocess
import sys
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.text import head, normalise, split_keywords, synonyms
from annotator.text.normaliser import plural_table
from annotator.text.sources import senses, synset
from tests.outside import shared

PIECES = ["dogs", "men", "of", "glasses", "wine", "C", "É", "e\u0301", "ß", "İ", "ﬁ", "s"]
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


@settings(max_examples=1000)
@given(st.text() | st.lists(st.sampled_from(PIECES + MARKS)).map("".join))
def test_a_normal_form_is_tidy_and_its_own_normal_form(typed):
    keyword = normalise(typed)
    assert normalise(keyword) == keyword == " ".join(keyword.split())
    assert normalise(f" {typed} !") == keyword or keyword.endswith(("+", "#"))


def test_no_chain_of_singulars_leads_back_to_its_plural():
    table = {plural: singular for plural, singular in plural_table().items() if plural != singular}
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
        assert normalise(name) == irregular.get(name, name if stays else name.removesuffix("s"))
        merged[normalise(name)].add(name)
    assert merged["giraffe"] == {"giraffe", "giraffes"}
    assert merged["glass"] == {"glass"}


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
