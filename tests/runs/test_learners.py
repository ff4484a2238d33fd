import io
import random

import numpy as np
import pytest
from django.core.files.base import ContentFile
from PIL import Image
from skimage import data

from goldstd.runs.current import current_runs
from goldstd.web.access import create_study
from tests.annotator.lessons import picture_of
from tests.factories import add_item, answer

ANIMALS = ["dog", "cat", "horse", "rabbit", "goat", "duck"]
PLACES = ["garden", "farm", "kitchen", "river"]
LEARNERS = ["lavrenko03", "extmodel", "prior", "fusion"]


def fill(study, prefix="", **counts):
    draw = random.Random(0)
    for split, count in counts.items():
        for n in range(count):
            animal, other = draw.sample(ANIMALS, 2)
            place = draw.choice(PLACES)
            add_item(
                study,
                f"{prefix}{split}{n}",
                split=split,
                title=f"The {animal}",
                text=f"The {animal} lives near the {place}, at gate {n}.\n\nA {other} eats bread.",
                caption=f"A {animal} in the {place}.",
                alt=f"A small {animal} under a tree.",
            )


def keywords(runs):
    return {
        (run.system, output.item.key): output.words for run in runs for output in run.outputs.all()
    }


def test_no_withheld_run_depends_on_a_test_items_caption_or_alt_text(study, run_systems):
    fill(study, train=40, dev=10, test=4)
    systems = ["sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf", "tf", *LEARNERS]
    run_systems(*systems)
    withheld, seen = current_runs(study, "caption"), current_runs(study, "alt")
    assert [run.system for run in withheld] == [*systems[:7], *LEARNERS[:2], "tf", *LEARNERS[2:]]

    study.items.filter(split="test").update(caption="A duck on a boat.", alt="A pond and a fish.")
    study.trained_models.all().delete()
    run_systems(*systems)
    assert set(current_runs(study, "caption")).isdisjoint(withheld)
    assert keywords(current_runs(study, "caption")) == keywords(withheld)
    assert keywords(current_runs(study, "alt")) != keywords(seen)


def test_a_learner_records_its_choices_and_annotates_none_of_its_images(study, run_systems):
    fill(study, train=40, dev=10, test=3)
    run_systems("extmodel")
    assert study.trained_models.count() == 1
    for run in study.runs.all():
        assert {"beta", "mu", "alpha"} <= set(run.chosen)
        assert {output.item.split for output in run.outputs.all()} == {"test"}
    with np.load(io.BytesIO(run.trained_model.file.read()), allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays.files)


def test_with_no_choice_it_learns_from_each_text_gold(study, run_systems):
    fill(study, train=6, test=1)
    run_systems("prior")
    [for_context], [for_caption] = current_runs(study, "context"), current_runs(study, "caption")
    assert (for_context.learnt_from, for_caption.learnt_from) == ("alt", "caption")
    assert for_context.outputs.get().words[0] == "tree"  # It is in every alt text.
    assert "tree" not in for_caption.outputs.get().words


def test_it_learns_from_peoples_answers_on_dev_where_there_is_no_train(study, run_systems):
    fill(study, dev=2, test=1)
    for item in study.items.all():
        answer(item, "intuition", *[["fur" if item.split == "dev" else "exam"]] * 5)
    run_systems("prior", learn_from="intuition")
    [run] = current_runs(study, "intuition")
    assert (run.learnt_from, run.learnt_on) == ("intuition", "dev")
    assert keywords([run]) == {("prior", "test0"): ["fur"]}


def test_a_picture_that_is_also_in_the_test_split_is_not_learnt_from(study, run_systems):
    add_item(study, "clean", split="train", alt="A dog.")
    leaky = add_item(study, "leaky", split="train", alt="A zebra.")
    add_item(study, "exam", duplicate_of=leaky, alt="A zebra.")
    run_systems("prior")
    assert keywords(study.runs.all())["prior", "exam"] == ["dog"]


def add_astronaut(study, key, box, **fields):
    item, cut = add_item(study, key, **fields), Image.fromarray(data.astronaut()).crop(box)
    picture = picture_of(cut)
    item.image_sha256 = picture.sha256
    item.thumbnail.save(f"{key}.png", ContentFile(picture.read()))


def test_another_crop_of_a_test_photo_is_not_learnt_from(study, run_systems):
    add_item(study, "clean", split="train", alt="A dog.")
    add_astronaut(study, "leaky", (0, 0, 512, 512), split="train", alt="An astronaut.")
    add_astronaut(study, "exam", (60, 0, 420, 380), alt="An astronaut.")
    assert run_systems("prior").result["warnings"] == [
        "Training leaves out 1 item with another crop of a test photo: leaky."
    ]
    assert keywords(study.runs.all())["prior", "exam"] == ["dog"]


def test_another_studys_model_annotates_no_crop_of_its_photos(study, user, run_systems):
    large = create_study("Large", user)
    add_astronaut(large, "whole", (0, 0, 512, 512), split="train", alt="An astronaut.")
    add_astronaut(study, "part", (60, 0, 420, 380))
    add_item(study, "other")
    run_systems("prior", models_from=large.pk)
    assert keywords(study.runs.all()) == {("prior", "other"): ["astronaut"]}


def test_a_lost_thumbnail_stops_no_learner(study, run_systems):
    add_item(study, "lesson", split="train", alt="A dog.")
    add_item(study, "exam", thumbnail="lost.jpg")
    run_systems("prior")
    assert keywords(study.runs.all()) == {("prior", "exam"): ["dog"]}


@pytest.mark.parametrize("train", [0, 3])
def test_a_study_too_small_to_train_on_says_so_and_runs_the_rest(study, run_systems, train):
    fill(study, train=train, test=2)
    result = run_systems("extmodel", "tfidf").result
    assert result["runs"] == ["tfidf-1", "tfidf-2"]
    [warning] = result["warnings"]
    assert warning.startswith("extmodel did not run.")


def test_a_small_study_uses_the_model_of_another_but_not_on_its_images(study, user, run_systems):
    large = create_study("Large", user)
    fill(large, train=40, dev=10, test=1)
    run_systems("lavrenko03", on=large)
    fill(study, "own-", test=2)
    add_item(study, "train0")  # The same image as one that the model learnt from.
    run_systems("lavrenko03", models_from=large.pk)
    [run] = current_runs(study, "alt")
    assert (run.learnt_in, run.trained_model) == ("large", large.trained_models.get())
    assert {output.item.key for output in run.outputs.all()} == {"own-test0", "own-test1"}


def test_models_come_only_from_studies_that_the_researcher_may_open(study, api, django_user_model):
    add_item(study, "a")
    create_study("Theirs", django_user_model.objects.create_user("other"))
    asked = api.post("/api/v1/studies/pets/runs/", {"models_from": "theirs"}, format="json")
    assert asked.status_code == 404
