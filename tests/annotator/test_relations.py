import pytest

from annotator.text import synonyms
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
