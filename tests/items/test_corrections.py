import pytest
from django.core.files.storage import default_storage

from annotator.text import withhold_caption
from goldstd.collect.ballots import open_intuition
from goldstd.core.errors import Conflict
from goldstd.items.corrections import correct_item, remove_item, replace_image
from goldstd.items.splits import split_counts
from goldstd.runs.request import RunRequest
from goldstd.runs.tasks import start_runs
from tests.factories import add_item, add_run
from tests.items.pictures import jpeg
from tests.items.samples import manifest, row


@pytest.fixture
def items(bring, study, tmp_path):
    """Three with one picture, and one with another."""
    bring(manifest(tmp_path, [*(row(n, image="img/0.jpg") for n in range(3)), row(3)]))
    return list(study.items.order_by("pk"))


def firsts(study):
    return dict(study.items.values_list("key", "duplicate_of__key"))


def test_removing_an_item_leaves_its_duplicates_together_with_their_files(
    study, items, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        remove_item(items[0])
        remove_item(items[3])
    assert firsts(study) == {"i1": None, "i2": "i1"}
    assert split_counts(study)["test"] == 2
    assert [default_storage.exists(items[n].image.name) for n in (1, 3)] == [True, False]


def test_a_replaced_image_moves_the_item_to_its_new_pictures_group(study, items):
    replace_image(items[0], jpeg(3), "new.jpg")
    assert firsts(study) == {"i0": "i3", "i1": None, "i2": "i1", "i3": None}
    assert study.items.get(key="i0").read_image() == jpeg(3)


@pytest.mark.parametrize("use", ["run", "ballot", "a duplicate's ballot"])
def test_an_item_in_use_cannot_change(study, items, use):
    if use == "run":
        add_run(study, "lex", {items[0]: ["cat"]})
    else:
        study.items.filter(key="i0").update(split="test" if use == "ballot" else "dev")
        open_intuition(study)
    with pytest.raises(Conflict):
        correct_item(items[0], {"title": "New"})
    with pytest.raises(Conflict):
        replace_image(items[0], jpeg(5), "new.jpg")
    with pytest.raises(Conflict):
        remove_item(items[0])


@pytest.mark.parametrize(
    ("edited", "place"),
    [
        ("Herons wade.|They eat fish.|Nests are high.|See also", 2),
        ("They eat fish.|Nests are high.", 1),
        ("Home|Herons wade.|They eat small fish.|Their nests are high.", 3),
        ("Herons wade. They eat fish.|Nests are high.", 1),
        ("Herons wade.|They eat|fish.|Nests are high.", 3),
        ("Nests are high.|See also", 0),
        ("Something else", 1),
        ("", 0),
    ],
)
def test_the_image_keeps_its_place_in_an_edited_text(study, edited, place):
    text = "Herons wade.|They eat fish.|Nests are high.|See also|Navigation"
    item = add_item(study, "a", text=text.replace("|", "\n\n"), paragraphs_before_image=2)
    correct_item(item, {"text": edited.replace("|", "\r\n\r\n")})
    assert study.items.get().paragraphs_before_image == place


def test_a_caption_that_is_pasted_into_the_text_is_still_withheld(study):
    item = add_item(study, "a", caption="A grey heron at dawn")
    correct_item(item, {"text": "A grey heron\r\nat dawn\r\n\r\nThey eat fish."})
    assert withhold_caption(study.items.get().document()).text == "They eat fish."


def test_an_edit_settles_a_doubt_about_the_language_and_no_other(study):
    item = add_item(study, "a", text="Reiher fressen Fische.", doubts=["not_english", "tiny"])
    correct_item(item, {"text": "The bird eats fish from the river."})
    assert study.items.get().doubts == ["tiny"]


def test_text_that_a_run_is_about_to_read_or_has_learnt_from_cannot_change(study):
    taught = add_item(study, "a", split="train")
    job = start_runs(study, RunRequest(["doctitle"]))
    with pytest.raises(Conflict, match="unfinished"):
        correct_item(taught, {"text": "New"})
    job.delete()
    study.trained_models.create(system="fusion", fingerprint="f")
    with pytest.raises(Conflict, match="run rests"):
        correct_item(taught, {"text": "New"})
