import pytest

from goldstd.golds.suggestions import Usage, suggest


def suggested(*items):
    """Each item is (what people typed, what systems proposed)."""
    usage = Usage()
    for typed, proposed in items:
        usage.add(set(typed), set(typed), set(proposed))
    return [(row["word"], row["into"], row["reason"]) for row in suggest(usage)]


@pytest.mark.parametrize(
    ("word", "into"),
    [("icecream", "ice cream"), ("t shirt", "t-shirt")],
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
    "pair", [("horse", "house"), ("1-5", "15"), ("u.s", "us"), ("route 66", "route 68")]
)
def test_different_words_that_look_alike_are_left_alone(pair):
    assert suggested((pair, [])) == []


def test_a_misspelt_name_goes_into_the_pages_spelling():
    assert suggested((["nemors"], ["nemours"])) == [("nemors", "nemours", "spelling")]


def test_synonyms_must_meet_on_an_image():
    assert suggested((["car"], []), (["automobile"], [])) == []
    assert suggested((["car"], ["automobile"])) == [("automobile", "car", "synonym")]
    assert suggested((["dog"], ["car", "automobile"])) == []
