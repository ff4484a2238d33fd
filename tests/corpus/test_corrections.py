import pytest
from django.core.files.storage import default_storage

from goldstd.collect.ballots import open_intuition
from goldstd.corpus.corrections import correct_item, remove_item, replace_image
from goldstd.corpus.counts import split_counts
from goldstd.errors import Conflict
from tests.corpus.pictures import jpeg
from tests.corpus.samples import manifest, row
from tests.factories import add_run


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
