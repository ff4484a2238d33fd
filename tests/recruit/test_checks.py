import pytest

from annotator.text import normalise
from goldstd.models import Answer, Assignment, Enrolment, Promise
from goldstd.recruit.steps import attention_check
from tests.recruit.scripted import Visitor, opened

RIGHT, WRONG, ALSO_WRONG = (
    "Keywords that describe the image",
    "How much I like the image",
    "A full sentence about the image",
)


@pytest.fixture
def asked(study):
    link = opened(study, kind="prolific", images_per_person=2, comprehension_check=True)
    return Visitor(link, "p1", start=False).press("I agree")


def test_the_second_try_has_the_instructions_in_view_and_a_double_click_is_one_try(asked):
    assert asked.press("Start").status == 400
    asked.press("Start", choice=WRONG).press("Start", choice=WRONG)
    assert "one more try" in asked.text
    assert "five different keywords" in asked.text
    assert not Assignment.objects.exists()
    assert asked.press("Start", choice=RIGHT).heading == "Image 1 of 2"


def test_failing_comprehension_twice_asks_for_a_return_and_gives_no_third_try(asked):
    third_try = asked.form("Start", choice=RIGHT)
    asked.press("Start", choice=WRONG).press("Start", choice=ALSO_WRONG).post(*third_try)
    assert "return your submission on Prolific. That is not a rejection" in asked.text
    assert not asked.code
    assert not Assignment.objects.exists()


@pytest.mark.parametrize("task", ["intuition", "context"])
def test_attention_checks_are_spread_out_and_are_not_answers(study, task):
    visitor = Visitor(opened(study, task, items=6, images_per_person=6, attention_checks=2), "p1")
    steps = ""
    while not visitor.code:
        is_check = visitor.heading == "Attention check"
        visitor.check(passing=True) if is_check else visitor.answer()
        steps += "C" if is_check else "i"
    assert steps == "iiCiiCii"
    assert Answer.objects.count() == Assignment.objects.count() == 6
    assert Enrolment.objects.get().checks_passed == 2


@pytest.mark.parametrize("task", ["intuition", "context"])
def test_only_a_second_failure_ends_the_task_and_the_answers_stay(study, task):
    link = opened(study, task, kind="prolific", images_per_person=3, attention_checks=2)
    visitor = Visitor(link, "p1").answer()
    assert visitor.check(passing=False).heading == "Image 2 of 3"
    assert visitor.answer().check(passing=False).code == link.failed_attention_code
    assert link.completion_code not in visitor.html
    assert Answer.objects.filter(status="counted").count() == 2
    assert not Promise.objects.exists()


def test_neither_an_empty_reply_nor_a_repeated_one_is_another_failure(study):
    visitor = Visitor(opened(study, images_per_person=2, attention_checks=2), "p1")
    assert visitor.press("Send").heading == "Attention check"
    wrong = visitor.form("Send", keyword=["banana"])
    visitor.post(*wrong).post(*wrong)
    assert Enrolment.objects.get().checks_failed == 1


def test_every_word_that_a_check_asks_for_can_be_typed():
    words = {word for seed in range(20) for word in attention_check(seed, 1).candidates}
    assert {normalise(word) for word in words} == words
