import math
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection
from django.db.models import F
from django.utils import timezone

from goldstd.collect.assignments import seats_may_come_free, skip
from goldstd.collect.ballots import close_task, hold_back, open_intuition, release, task_progress
from goldstd.core.errors import Refusal
from goldstd.models import Answer, Assignment, Study
from tests.collect.helpers import Person, crowd, item_of
from tests.factories import add_item, add_items, open_context

POOL = [f"word{n}" for n in range(30)]


def opened(study, count):
    items = add_items(study, count)
    open_intuition(study)
    return items


def test_a_sixth_person_gets_no_seat(study):
    opened(study, 1)
    assert [bool(person.take()) for person in crowd(study, 6)] == [True] * 5 + [False]


def test_the_database_itself_refuses_a_sixth_seat(study):
    opened(study, 1)
    for person in crowd(study, 5):
        person.take()
    with pytest.raises(IntegrityError):
        study.ballots.update(taken=F("taken") + 1)


def test_the_first_answer_does_not_hide_the_image_from_the_other_four(study):
    opened(study, 1)
    assert all(person.answer() for person in crowd(study, 5))


def test_nobody_gets_a_ballot_twice(study):
    opened(study, 3)
    person = Person(study, "p")
    assert len({item_of(person.answer()) for _ in range(3)}) == 3
    assert person.take() is None


def test_asking_again_gives_the_same_assignment_in_the_same_order(study):
    open_context(study, dict.fromkeys(add_items(study, 3), POOL))
    person = Person(study, "p")
    assert person.take("context") == person.take("context")


def test_each_assignment_shuffles_the_whole_pool_its_own_way(study):
    open_context(study, {add_item(study, "a"): POOL})
    orders = [person.take("context").candidates for person in crowd(study, 5)]
    assert len({tuple(order) for order in orders}) == 5
    assert all(sorted(order) == sorted(POOL) for order in orders)


def test_least_taken_ballots_go_first_in_another_order_for_each_person(study):
    opened(study, 20)
    orders = [[item_of(person.answer()).pk for _ in range(20)] for person in crowd(study, 2)]
    assert orders[0] != orders[1]
    for person in crowd(study, 20, "later"):
        person.take()
    assert set(study.ballots.values_list("taken", flat=True)) == {3}


def test_an_abandoned_seat_goes_to_someone_else(study):
    opened(study, 1)
    *first, sixth = crowd(study, 6)
    for person in first:
        person.take()
    assert seats_may_come_free(study.pk, sixth.row.pk, "intuition")
    first[0].run_out_of_time()
    assert sixth.take()


def test_a_seat_is_held_as_long_as_the_settings_say(study):
    opened(study, 1)
    Person(study, "p").take()
    assignment = Assignment.objects.get()
    assert assignment.lease_ends - assignment.shown == timedelta(minutes=10)


def test_only_someone_who_has_answered_nothing_gives_way_after_three_minutes(study):
    study.people_per_item = 1
    study.save()
    opened(study, 3)
    worker, idler, first, second = crowd(study, 4)
    worker.answer()
    worker.take()
    idle = idler.take()
    assert first.take() is None
    Assignment.objects.update(shown=timezone.now() - timedelta(minutes=3.1))
    assert item_of(first.take()) == item_of(idle)
    assert second.take() is None


def test_asking_again_does_not_renew_a_lease(study):
    opened(study, 1)
    *flood, honest = crowd(study, 6)
    for person in flood:
        person.take()
    for person in flood:
        person.run_out_of_time()
        person.take()
    assert honest.take()


def test_whoever_saw_the_pool_never_gets_the_item_or_its_duplicate_for_intuition(study):
    first = add_item(study, "a")
    add_item(study, "same picture", duplicate_of=first)
    open_intuition(study)
    open_context(study, {first: POOL})
    person = Person(study, "p")
    person.answer("context")
    assert person.take("intuition") is None


def test_the_pool_waits_for_the_intuition_answer_even_after_the_lease(study):
    open_context(study, dict.fromkeys(opened(study, 1), POOL))
    person = Person(study, "p")
    blind = person.take("intuition")
    person.run_out_of_time()
    assert person.take("context") is None
    person.send(blind)
    assert person.take("context")


def test_a_skipped_picture_frees_its_seat_and_is_not_shown_again(study):
    open_context(study, dict.fromkeys(opened(study, 1), POOL))
    person = Person(study, "p")
    skip(person.row, person.take().id)
    assert not study.ballots.filter(taken__gt=0).exists()
    assert (person.take("intuition"), person.take("context")) == (None, None)


def test_a_picture_stays_held_back_in_every_task_until_it_is_released(study):
    upsetting, other = opened(study, 2)
    copy = add_item(study, "same picture", duplicate_of=upsetting)
    assert hold_back(study, study.items.filter(pk=upsetting.pk)) == 2
    open_intuition(study)
    open_context(study, dict.fromkeys((upsetting, other, copy), POOL))
    assert [ballot.item for ballot in study.ballots.filter(offered=True)] == [other, other]
    release(study, study.items.filter(held_back=True))
    assert study.ballots.filter(offered=True).count() == 6


def test_items_can_be_held_back_before_they_have_ballots(study):
    first, _, third = add_items(study, 3)
    hold_back(study, study.items.exclude(pk=third.pk))
    open_intuition(study)
    person = Person(study, "p")
    assert (item_of(person.answer()), person.take()) == (third, None)
    release(study, study.items.filter(pk=first.pk))
    assert (item_of(person.answer()), person.take()) == (first, None)


@pytest.mark.parametrize(("closed", "offered"), [(False, 2), (True, 0)])
def test_holding_everything_back_neither_closes_a_task_nor_opens_one(study, closed, offered):
    opened(study, 2)
    hold_back(study, study.items.all())
    assert Person(study, "p").take() is None
    if closed:
        close_task(study, "intuition")
    release(study, study.items.all())
    assert task_progress(study, "intuition").offered == offered


def test_a_task_is_complete_without_the_images_that_are_held_back(study):
    held, _ = opened(study, 2)
    hold_back(study, study.items.filter(pk=held.pk))
    for person in crowd(study, 5):
        person.answer()
    assert task_progress(study, "intuition").is_complete


def test_ballots_get_the_seats_that_were_saved_while_the_task_was_opening(study):
    add_items(study, 1)
    Study.objects.update(people_per_item=3)
    open_intuition(study)
    assert study.ballots.get().seats == 3


def test_only_the_annotated_splits_are_asked_about(study):
    add_item(study, "train", split="train")
    with pytest.raises(Refusal, match="No item is in the test split"):
        open_intuition(study)
    tested = add_item(study, "test")
    open_intuition(study)
    assert [ballot.item for ballot in study.ballots.all()] == [tested]


def test_a_closed_task_hands_out_nothing_but_takes_what_is_under_way(study):
    opened(study, 2)
    person = Person(study, "p")
    handout = person.take()
    close_task(study, "intuition")
    assert person.send(handout)
    assert person.take() is None


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("images", "each"), [(12, 10), (14, 7), (9, 4), (6, 5)])
def test_just_enough_places_fill_the_study_in_any_order_of_work(study, images, each, seed):
    opened(study, images)
    left = dict.fromkeys(crowd(study, math.ceil(images * 5 / each)), each)
    draw = random.Random(seed)
    while left:
        person = draw.choice(list(left))
        handout = person.take(images_left=left[person])
        if handout and draw.random() < 0.6:
            person.send(handout)
            left[person] -= 1
        if not handout:
            del left[person]
    assert task_progress(study, "intuition").is_complete
    assert Answer.objects.count() == images * 5


@pytest.mark.django_db(transaction=True)
def test_twenty_people_at_once_leave_exactly_five_answers_on_every_image(study):
    opened(study, 25)

    def work(person):
        while person.answer():
            pass
        connection.close()

    with ThreadPoolExecutor(20) as threads:
        list(threads.map(work, crowd(study, 20)))
    statuses = [[a.status for a in ballot.answers.all()] for ballot in study.ballots.all()]
    assert statuses == [["counted"] * 5] * 25
