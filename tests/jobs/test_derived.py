from datetime import timedelta

import pytest
from django.utils import timezone

from goldstd.collect.ballots import open_intuition
from goldstd.jobs import derived
from goldstd.models import Derived, Job
from tests.factories import add_items


@derived.derived_kind("test.count", "Counting")
def count(build, progress, split):
    if split == "broken":
        raise KeyError(split)
    if split == "erased meanwhile":
        derived.forget(build.study)
    return {"items": build.study.items.filter(split=split).count()}


@pytest.fixture
def read(study):
    def standing(split="test"):
        study.refresh_from_db()
        return derived.read(study, count, split=split)

    return standing


def test_a_page_gets_the_last_build_while_the_next_is_made(study, read, work):
    add_items(study, 1)
    assert read().build is None
    assert read().job == read().job
    work()
    assert (read().build.data, read().up_to_date, read().job) == ({"items": 1}, True, None)
    add_items(study, 1)
    assert (read().build.data, read().up_to_date) == ({"items": 1}, False)
    work()
    assert (read().build.data, read().up_to_date) == ({"items": 2}, True)


def test_only_the_last_build_is_kept(study, read, work):
    for _ in range(4):
        add_items(study, 1)
        work(read().job)
    assert [build.data["items"] for build in study.derived.order_by("pk")] == [4]


def test_a_build_rests_while_answers_can_arrive(study, read, work):
    add_items(study, 1)
    open_intuition(study)
    work(read().job)
    study.touch()
    assert (read().up_to_date, read().job) == (False, None)
    Derived.objects.update(built=timezone.now() - timedelta(minutes=1))
    assert read().job


def test_a_failed_build_is_shown_and_not_queued_again_at_once(study, read, work):
    failed = work(read("broken").job)
    assert read("broken").job == failed
    Job.objects.update(finished=timezone.now() - timedelta(minutes=2))
    assert read("broken").job != failed


def test_a_build_that_began_before_an_erasure_is_never_shown(study, read, work):
    work(read("erased meanwhile").job)
    assert read("erased meanwhile").build is None
