import csv

import pytest

from annotator.text import get_language, normalise
from goldstd.golds.suggestions import Usage, suggest
from tests.factories import add_item, answer
from tests.outside import shared


def suggested(*items):
    """Each item is (what people typed, what systems proposed)."""
    usage = Usage(get_language())
    for typed, proposed in items:
        usage.add(set(typed), set(typed), set(proposed))
    return [(row["word"], row["into"], row["reason"]) for row in suggest(usage)]


@pytest.mark.parametrize(
    ("word", "into"),
    [("icecream", "ice cream"), ("t shirt", "t-shirt"), ("u.s", "us"), ("st louis", "st. louis")],
)
def test_spacing_goes_into_the_commoner_form(word, into):
    assert suggested(([word], []), ([into], []), ([into], [])) == [(word, into, "spacing")]


@pytest.mark.parametrize(
    ("word", "into"),
    [
        ("pyramd", "pyramid"),
        ("docotr", "doctor"),
        ("elephent", "elephant"),
        ("tonsills", "tonsil"),
        ("sore thraot", "sore throat"),
    ],
)
def test_a_slip_goes_into_the_real_word_even_if_the_slip_is_commoner(word, into):
    assert suggested(([word], []), ([word], []), ([into], [])) == [(word, into, "spelling")]


@pytest.mark.parametrize(
    "pair",
    [
        ("horse", "house"),
        ("1-5", "15"),
        ("1.5", "15"),
        ("boat", "bat"),
        ("tail", "trail"),
        ("headphone", "phone"),
        ("route 66", "route 68"),
    ],
)
def test_different_words_that_look_alike_are_left_alone(pair):
    assert suggested((pair, [])) == []


@pytest.mark.parametrize(
    ("word", "into"),
    [
        ("colour", "color"),
        ("gray", "grey"),
        ("tyre", "tire"),
        ("plough", "plow"),
        ("kerb", "curb"),
        ("cheque", "check"),
        ("jewellery", "jewelry"),
        ("center", "centre"),
        ("donut", "doughnut"),
        ("grey heron", "gray heron"),
        ("coloured pencil", "colored pencil"),
    ],
)
def test_two_right_spellings_need_not_meet_on_an_image(word, into):
    assert suggested(([word], []), ([into], []), ([into], [])) == [(word, into, "spelling")]


def test_a_spelling_goes_the_same_way_in_every_keyword():
    typed = ["racquet", "racquet", "racket", "tennis racquet", *["tennis racket"] * 4]
    assert set(suggested(*(([word], []) for word in typed))) == {
        ("racquet", "racket", "spelling"),
        ("tennis racquet", "tennis racket", "spelling"),
    }


def test_the_reference_case_of_british_and_american_spellings(study, ask):
    with shared("cases/keywords/spell.csv").open() as file:
        typed = [row["keyword"] for row in csv.DictReader(file)]
    answer(add_item(study, "1"), "intuition", typed[:5], typed[5:])
    found = {frozenset((row["word"], row["into"])) for row in ask("golds/suggestions/")["results"]}
    pairs = {frozenset(map(normalise, pair)) for pair in zip(typed, typed[5:], strict=False)}
    # The normaliser itself joins the two spellings of "t-shirt".
    assert found == pairs - {frozenset(["t-shirt"])}


def test_a_misspelt_name_goes_into_the_pages_spelling():
    assert suggested((["nemors"], ["nemours"])) == [("nemors", "nemours", "spelling")]


def test_synonyms_must_meet_on_an_image():
    assert suggested((["car"], []), (["automobile"], [])) == []
    assert suggested((["car"], ["automobile"])) == [("automobile", "car", "synonym")]
    assert suggested((["dog"], ["car", "automobile"])) == []


def test_a_study_of_normaliser_1_is_offered_to_drop_an_article():
    usage = Usage(get_language("en", 1))
    usage.add({"a dog", "dog"}, {"a dog", "dog"}, {"dog"})
    assert [(row["word"], row["into"]) for row in suggest(usage)] == [("a dog", "dog")]
