import pytest

from annotator.text import conveys, synonyms
from annotator.text.wordnet import equivalence, equivalence_keys, is_near


@pytest.mark.parametrize(
    ("word", "other", "why"),
    [
        ("people", "person", "variant"),
        ("t shirt", "t-shirt", "variant"),
        ("automobile", "car", "synonym"),
        ("ball", "tennis ball", "head"),
        ("car", "red car", "head"),
        ("cup", "cup of coffee", "head"),
        ("throat", "sore throat", "head"),
        ("person", "young people", "head"),
        ("hot dog", "grilled hot dog", "head"),
        ("fridge", "refrigerator", "synonym"),
        ("fridge", "steel fridge", "head"),
        ("bull", "pit bull", None),
        ("dog", "hot dog", None),
        ("dog", "grilled hot dog", None),
        ("lion", "sea lion", None),
        ("lion", "mountain lion", None),
        ("pig", "guinea pig", None),
        ("cream", "ice cream", None),
        ("golf ball", "tennis ball", None),
        ("red car", "blue car", None),
        ("cat", "guy", None),
        ("poodle", "dog", None),
    ],
)
def test_a_word_stands_for_another_only_if_it_names_the_same_thing(word, other, why):
    assert equivalence(word, other) == equivalence(other, word) == why
    assert not why or equivalence_keys(word) & equivalence_keys(other)


@pytest.mark.parametrize("word", ["car", "child", "doctor", "couch", "buy", "huge"])
def test_every_synonym_is_equivalent(word):
    assert synonyms(word)
    assert [other for other in synonyms(word) if not equivalence(word, other)] == []


@pytest.mark.parametrize(
    ("word", "other", "near"),
    [
        ("poodle", "dog", True),
        ("cat", "animal", True),
        ("woman", "people", True),
        ("black poodle", "dog", True),
        ("car", "automobile", True),
        ("dog", "cat", False),
        ("dog", "object", False),
        ("dog", "sausage", False),
        ("sea lion", "lion", False),
        ("zqx", "dog", False),
    ],
)
def test_a_near_word_is_equivalent_broader_or_narrower(word, other, near):
    assert is_near(word, other) == is_near(other, word) == near


@pytest.mark.parametrize(
    "pair",
    [
        "poodle>dog",
        "black poodle>animal",
        "oak tree>tree",
        "kitten>cat",
        "kitten>animal",
        "banana>fruit",
        "banana>food",
        "baker>person",
        "policeman>man",
        "woman>people",
        "pit bull>dog",
        "tennis racket>racket",
        "cup of tea>cup",
        "tiger>animal",
        "red zqx>zqx",
    ],
)
def test_a_narrower_word_conveys_a_wider_one_and_never_the_other_way_round(pair):
    narrow, wide = pair.split(">")
    assert (conveys(narrow, wide), conveys(wide, narrow)) == (True, False)


@pytest.mark.parametrize(
    "pair", ["fridge=refrigerator", "sofa=couch", "tv=television", "people=person", "zqx=zqx"]
)
def test_synonyms_convey_each_other(pair):
    first, second = pair.split("=")
    assert conveys(first, second)
    assert conveys(second, first)


@pytest.mark.parametrize(
    "pair",
    [
        "dog>person",
        "hot dog>person",
        "grilled hot dog>dog",
        "tiger>person",
        "pit bull>bull",
        "brown pit bull>bull",
        "sea lion>lion",
        "teddy bear>bear",
        "cup of tea>tea",
        "bicycle>container",
        "woman>man",
        "canary>person",
        "bike>motorcycle",
        "girl>little girl",
        "rose>wine",
        "baker>man",  # A baker may be a woman.
        "dog>object",
    ],
)
def test_a_rare_sense_or_a_compounds_last_word_is_not_conveyed(pair):
    assert not conveys(*pair.split(">"))
