import pytest

from goldstd.collect import participants
from goldstd.collect.answers import NoSuchAssignment
from goldstd.collect.ballots import open_intuition
from goldstd.collect.imported import Outcome, OutsideAnswer, add_answers
from goldstd.core.errors import Conflict, Refusal
from goldstd.models import Answer
from tests.collect.helpers import FIVE, Person, crowd
from tests.factories import add_item, open_context


@pytest.fixture
def item(study):
    item = add_item(study, "a")
    open_intuition(study)
    open_context(study, {item: ["dog", "sore throat"]})
    return item


def statuses():
    return list(Answer.objects.order_by("pk").values_list("status", flat=True))


def test_an_answer_is_kept_exactly_as_typed(study, item):
    typed = ["Dogs ", "Sore  Throats", "007", "null", "Café"]
    Person(study, "p").answer(keywords=typed)
    stored = Answer.objects.get()
    assert (stored.typed or stored.keywords) == typed


def test_commas_part_keywords_and_the_boxes_are_kept_too(study, item):
    Person(study, "p").answer(keywords=["dog, ball", "", "grass; park", "bench"])
    stored = Answer.objects.get()
    assert stored.keywords == FIVE
    assert stored.typed == ["dog, ball", "", "grass; park", "bench"]


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        (FIVE[:4], "You gave 4"),
        ([*FIVE[:4], "🐶"], "“🐶” is not a word"),
        ([*FIVE, "sky"], "You gave 6"),
        ([*FIVE[:4], "Dogs"], "“dog” and “Dogs” count as the same"),
        ([*FIVE[:4], "x" * 81], "too long"),
        ([*FIVE[:4], "x" * 10_000], "too much text"),
        ([*FIVE[:4], "a\0b"], "not a character of text"),
        ([*FIVE[:4], "\ud800"], "not a character of text"),
    ],
)
def test_an_invalid_intuition_answer_is_refused_and_can_be_corrected(study, item, keywords, reason):
    person = Person(study, "p")
    handout = person.take()
    with pytest.raises(Refusal, match=reason):
        person.send(handout, keywords)
    assert person.send(handout, FIVE)


def test_punctuation_is_not_a_keyword(study, item):
    with pytest.raises(Refusal):
        Person(study, "p").answer(keywords=[*FIVE[:4], "???"])


def test_none_of_these_is_an_answer(study, item):
    Person(study, "p").answer("context", [])
    assert (Answer.objects.get().keywords, statuses()) == ([], ["counted"])


def test_only_shown_words_can_be_ticked(study, item):
    with pytest.raises(Refusal, match="“cat” is not one of the candidates"):
        Person(study, "p").answer("context", ["dog", "cat"])


def test_a_repeated_send_is_stored_once_and_a_different_one_changes_nothing(study, item):
    person = Person(study, "p")
    handout = person.take()
    assert [person.send(handout), person.send(handout)] == [True, False]
    with pytest.raises(Conflict):
        person.send(handout, [*FIVE[:4], "sky"])
    assert Answer.objects.get().keywords == FIVE


def test_nobody_answers_another_persons_assignment(study, item):
    with pytest.raises(NoSuchAssignment):
        Person(study, "other").send(Person(study, "p").take())


def test_a_late_answer_is_kept_as_surplus(study, item):
    late = Person(study, "late")
    handout = late.take()
    late.run_out_of_time()
    for person in crowd(study, 5):
        person.answer()
    late.send(handout)
    assert statuses() == ["counted"] * 5 + ["surplus"]


def test_excluding_reopens_only_the_seats_that_surplus_does_not_fill(study, item):
    people = crowd(study, 6)
    add_answers(study, [OutsideAnswer(item, p.row, "intuition", FIVE) for p in people])
    newcomer = Person(study, "new")
    participants.exclude(people[0].row)
    assert statuses() == ["excluded"] + ["counted"] * 5
    assert newcomer.take() is None
    participants.exclude(people[1].row)
    assert newcomer.answer()
    participants.restore(people[0].row)
    participants.restore(people[1].row)
    assert statuses() == ["counted"] * 5 + ["surplus"] * 2


def test_an_excluded_person_gets_nothing_new_but_their_answer_is_kept(study, item):
    person = Person(study, "p")
    handout = person.take()
    participants.exclude(person.row)
    person.send(handout)
    assert statuses() == ["excluded"]
    assert person.take("context") is None


def test_a_researcher_cannot_restore_someone_who_withdrew(study, item):
    person = Person(study, "p")
    participants.withdraw(person.row)
    with pytest.raises(Refusal, match="withdrew"):
        participants.restore(person.row)


def test_erasing_deletes_one_persons_answers_and_reopens_their_seat(study, item):
    people = crowd(study, 5)
    for person in people:
        person.answer()
    participants.erase(people[0].row)
    assert statuses() == ["counted"] * 4
    assert Person(study, "new").take()


def test_importing_again_adds_nothing_and_overwrites_nothing(study, item):
    row = Person(study, "p").row
    given = [OutsideAnswer(item, row, "intuition", words) for words in (["a"], ["a"], ["b"])]
    assert add_answers(study, given) == [Outcome.ADDED, Outcome.ALREADY_THERE, Outcome.CLASHES]
    assert Answer.objects.get().keywords == ["a"]


def test_simulated_and_real_answers_never_mix(study, item):
    person = Person(study, "p")
    made_up = [OutsideAnswer(item, person.row, "intuition", FIVE)]
    add_answers(study, made_up, simulated=True)
    assert Answer.objects.get().simulated
    assert Person(study, "real").take() is None
    with pytest.raises(Refusal, match="never mix"):
        add_answers(study, made_up)
    with pytest.raises(Refusal, match="never mix"):
        open_intuition(study)


def test_a_study_that_people_have_begun_takes_no_simulated_answers(study, item):
    person = Person(study, "p")
    person.take()
    with pytest.raises(Refusal, match="takes no simulated"):
        add_answers(study, [OutsideAnswer(item, person.row, "context", [])], simulated=True)
