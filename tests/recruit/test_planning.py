import random

import pytest

from goldstd.collect.ballots import task_progress
from goldstd.collect.participants import exclude
from goldstd.recruit.planning import plan
from tests.factories import add_items, answer
from tests.recruit.scripted import WORDS, Script, opened


def one_by_one(people):
    for person in people:
        person.answer_all()


def all_at_once(people):
    """Everyone holds an image before anyone answers, and then they work at random speeds."""
    draw, working = random.Random(0), list(people)
    for person in people:
        person.next()
    while working:
        if not (person := draw.choice(working)).answer():
            working.remove(person)


@pytest.mark.parametrize("arrive", [one_by_one, all_at_once])
@pytest.mark.parametrize(
    ("items", "images", "places"),
    [(8, 4, 10), (7, 3, 12), (6, 5, 6), (2, 10, 5)],  # Five answers an item, by hand.
)
def test_buying_exactly_the_planned_places_finishes_the_task(study, arrive, items, images, places):
    link = opened(study, items=items, kind="prolific", images_per_person=images)
    assert plan(study, "intuition", images).places == places
    people = [Script(link, f"p{n}") for n in range(places)]
    arrive(people)
    assert task_progress(study, "intuition").is_complete
    assert {person.standing()["code"] for person in people} == {link.completion_code}
    assert plan(study, "intuition", images).places == 0


@pytest.mark.parametrize("arrive", [one_by_one, all_at_once])
def test_the_plan_also_finishes_a_task_that_exclusions_have_left_uneven(study, arrive):
    link = opened(study, items=6, images_per_person=2)
    one_by_one([Script(link, f"p{n}") for n in range(15)])
    for kept in study.ballots.order_by("pk").first().answers.all()[:4]:
        exclude(kept.participant)
    link.images_per_person = 4
    link.save()
    # Eight answers are missing, which two people could give, but four are on one ballot.
    needed = plan(study, "intuition", 4)
    assert (needed.answers_needed, needed.places) == (8, 4)
    arrive([Script(link, f"q{n}") for n in range(4)])
    assert task_progress(study, "intuition").is_complete


def test_a_task_can_be_planned_before_it_opens(study):
    add_items(study, 7)
    add_items(study, 3, split="train")
    assert plan(study, "context", 2).places == 18


def test_imported_answers_and_people_at_work_are_taken_into_account(study):
    link = opened(study, items=1)
    answer(study.items.get(), "intuition", WORDS, WORDS)
    Script(link, "busy").next()
    needed = plan(study, "intuition", 1)
    assert (needed.places, needed.people_at_work) == (3, 1)
