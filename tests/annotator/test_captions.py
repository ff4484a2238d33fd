import pytest

from annotator.document import Document
from annotator.text import repeats, withhold_caption

CAPTION = "A goat’s kid climbs a café wall."


def test_a_page_without_copies_loses_only_its_caption():
    text = "Goats climb.\n\n\nWalls fall. "
    assert withhold_caption(Document("Goats", text, CAPTION, 1)) == Document("Goats", text, "", 1)


@pytest.mark.parametrize(
    "copy",
    [CAPTION, "a GOAT'S kid\nclimbs  a cafe wall", "“A goat’s kid\n\nclimbs a café wall!”"],
)
def test_copies_go_from_text_and_title_and_the_image_keeps_its_place(copy):
    text = f"Before.\n\n{copy}\n\nAfter.\n\n{copy}"
    page = Document(copy, text, CAPTION, 2 + copy.count("\n\n"))
    assert withhold_caption(page) == Document("", "Before.\n\nAfter.", "", 1)


def test_a_copy_inside_a_paragraph_leaves_the_rest():
    page = withhold_caption(Document("", f"Farms vary. {CAPTION} Sheep graze.", CAPTION))
    assert page.text.replace(".", "").split() == ["Farms", "vary", "Sheep", "graze"]


@pytest.mark.parametrize(
    "caption", [f"Figure 2.1: {CAPTION}", f"{CAPTION} (credit: A. Smith)", f"{CAPTION} By Smith."]
)
def test_a_label_or_credit_does_not_hide_a_copy(caption):
    assert withhold_caption(Document("", f"{CAPTION}\n\nFarms.", caption)).text == "Farms."


def test_a_very_short_caption_is_copied_only_where_it_stands_alone():
    page = Document("Tiger", "Tiger\n\nThe tiger hunts. Tiger!", "Tiger.", 1)
    assert withhold_caption(page) == Document("", "The tiger hunts.", "", 0)


@pytest.mark.parametrize(
    ("caption", "alt", "expected"),
    [
        (CAPTION, "a goat's kid climbs a cafe wall", True),
        (f"Figure 1. {CAPTION} It is spring. (credit: Smith)", CAPTION, True),
        (CAPTION, f"Photo: {CAPTION}", True),
        ("Tiger.", "tiger", True),
        (CAPTION, "wall", False),
        (CAPTION, "A goat’s kid stands on top of some old stones.", False),
        (CAPTION, "", False),
        ("", "", False),
    ],
)
def test_a_caption_repeats_the_alt_text_when_it_holds_most_of_it(caption, alt, expected):
    assert repeats(caption, alt) is expected
