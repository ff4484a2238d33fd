import pytest
from hypothesis import given
from hypothesis import strategies as st
from textblob.en import parser

from annotator.document import Document, Picture
from annotator.text import alt_keywords, candidates, normalise, text_keywords
from annotator.text.sources import usual_tags
from annotator.text.tagging import usual_tag


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("Sore throats require doctors.", ["sore throat", "throat", "doctor"]),
        ("The dog’s bowl isn’t near the dogs.", ["dog", "bowl"]),
        ("She took a walk in T-shirts.", ["walk", "t-shirt"]),
        ("They work while the balloon ascends.", ["balloon"]),
        ("He flew to the United States.", ["united states"]),
        ("The train, station and cafe\u0301.", ["train", "station", "cafe"]),
        ("What Are Society And Culture?", ["society", "culture"]),
        ("THE WAR WITH MEXICO", ["war", "mexico"]),
        ("See https://example.org/cats on the 3rd, or 42 % x.", []),
        ("", []),
    ],
)
def test_keywords_are_nouns_and_noun_collocations(text, keywords):
    assert text_keywords(text) == keywords


def test_content_words_include_the_lemmas_of_verbs_and_adjectives():
    found = text_keywords("The taller children were eating and sang.", "content")
    assert found == ["tall", "child", "eat", "sing"]


def test_alt_keywords_leave_out_the_medium():
    assert text_keywords("Photos of a goat.") == ["photo", "goat"]
    assert alt_keywords("Photos of a goat.") == ["goat"]


def test_the_caption_stands_directly_after_the_image():
    # Places: the 0, dog 1, saw 2, Paris 3 | image | goats 4, and 5, dogs 6 | a 7, horse 8.
    page = candidates(Document("Farms", "The dog saw Paris.\n\nA horse.", "Goats, and dogs.", 1))
    assert {word: (found.places, found.distance) for word, found in page.words.items()} == {
        "dog": ((1, 6), 3),
        "paris": ((3,), 1),
        "goat": ((4,), 1),
        "horse": ((8,), 5),
    }
    assert (page.image_place, page.caption_places, page.length) == (4, range(4, 7), 9)
    assert [word for word, found in page.words.items() if found.is_name] == ["paris"]
    assert (page.title, page.first_sentence) == (("farm",), ("dog", "paris"))


def test_a_collocation_is_as_near_as_its_nearest_word():
    assert candidates(Document("", "A sore throat.", "", 1)).words["sore throat"].distance == 1


def test_windows_line_ends_and_extra_blank_lines_do_not_move_the_image():
    clean, saved = "A dog.\n\nA cat.\n\nA cow.", "\r\nA dog.\r\n \r\n\r\nA cat.\r\n\r\nA cow.\r\n"
    assert candidates(Document("", saved, "", 2)) == candidates(Document("", clean, "", 2))


def test_an_abbreviation_does_not_end_the_first_sentence():
    page = candidates(Document("", "Dr. Watson has a dog. It has a bone."))
    assert page.first_sentence == ("watson", "dog")


def test_a_page_is_tagged_once_whatever_its_picture():
    pictured = Document("", "A dog.", picture=Picture("0", bytes))
    assert candidates(pictured) is candidates(Document("", "A dog."), "nouns")


WORDS = st.sampled_from(["The", "men", "Glasses", "sore", "throats", "ran", "'s", "n't", ".", "-"])


@given(st.text() | st.lists(WORDS).map(" ".join), st.integers(-1, 3))
def test_every_candidate_is_in_normal_form(text, before):
    page = candidates(Document(text, text, text, before), "content")
    for word in (*page.words, *page.title, *page.first_sentence):
        assert normalise(word) == word != ""
    assert all(found.distance >= 1 for found in page.words.values())


def test_each_word_gets_the_tag_that_textblob_gives_it():
    known = list(usual_tags())[::10]
    unknown = [f"{start}{word}" for start in ("zq", "Zq", "7", "x-") for word in known]
    for word in [*known, *map(str.upper, known), *unknown, "12:30", "-", "$5"]:
        found = [usual_tag(word, is_first=True), usual_tag(word, is_first=False)]
        tagged = parser.find_tags([word, word], lexicon=usual_tags())
        assert found == [label.partition("|")[0] for _, label in tagged], word
