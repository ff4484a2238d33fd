"""The same answers again: after a stop, a restore or an erasure, nobody votes twice or returns."""

import hashlib
import io

import pytest

from goldstd.collect.imports.answers import import_answers
from goldstd.collect.participants import erase, participant_for, withdraw
from goldstd.core.errors import Refusal
from goldstd.jobs.execution import Superseded
from goldstd.models import Answer, Link
from goldstd.recruit.joining import BadId, as_first_given, checked_id
from tests.collect.test_undoing import redo, undo
from tests.publish.helping import (
    add_item,
    answers_in,
    exported,
    restored,
    stored_answers,
    unzipped,
)

HEADER = "item,participant,task,keyword\n"
# The first two said just the same.
ANSWERS = HEADER + (
    "cat,ann@x,intuition,fur\ncat,bob@x,intuition,fur\ncat,cy@x,intuition,paw\ndog,cy@x,context,\n"
)


@pytest.fixture
def pets(study):
    add_item(study, "cat")
    add_item(study, "dog")
    answers_in(study, ANSWERS)
    return study


def copy_of(study):
    return restored(exported(study, "bundle"))


def counts(result):
    return result["added"], result["already_there"], result["skipped"]


@pytest.mark.parametrize("content", [ANSWERS, ANSWERS.replace("paw", "paws")])
def test_a_restored_study_refuses_ids_that_may_be_its_own_people(pets, content):
    copy = copy_of(pets)
    with pytest.raises(Refusal, match="3 people with an unknown id"):
        answers_in(copy, content)
    assert (len(stored_answers(copy)), copy.participants.count()) == (4, 3)


def test_a_restored_study_takes_its_own_export_other_images_and_people_said_to_be_new(pets):
    copy = copy_of(pets)
    assert counts(answers_in(copy, exported(pets, "answers"))) == (0, 4, 0)
    assert counts(answers_in(copy, HEADER + "dog,dee,intuition,bone\n")) == (1, 0, 0)
    assert counts(answers_in(copy, HEADER + "cat,eve,intuition,fur\n", new_people=True)) == (
        1,
        0,
        0,
    )


def test_a_restored_study_does_not_let_someone_who_withdrew_count_again(pets):
    withdraw(pets.participants.get(platform_id="cy@x"))
    with pytest.raises(Refusal, match="unknown id"):
        answers_in(copy_of(pets), HEADER + "dog,cy@x,context,\n")


@pytest.mark.parametrize("name", ["cy@x", "CY@X", "cy@\u200bx"])
def test_an_erased_person_does_not_come_back(pets, name):
    erase(pets.participants.get(platform_id="cy@x"))
    result = answers_in(pets, ANSWERS.replace("cy@x", name))
    assert counts(result) == (0, 2, 2)
    assert pets.participants.count() == 2
    assert "erased" in result["warnings"][0]
    assert name not in str(result)


@pytest.mark.parametrize("where", ["restored", "restored elsewhere", "erased in the copy"])
def test_nor_do_they_come_back_in_a_copy(pets, settings, where):
    pseudonym = pets.participants.get(platform_id="cy@x").pseudonym
    study = copy_of(pets) if where == "erased in the copy" else pets
    erase(study.participants.get(pseudonym=pseudonym))
    if where.startswith("restored"):
        study = copy_of(study)
    if where == "restored elsewhere":
        settings.SECRET_KEY = "another installation's"
    with pytest.raises(Refusal, match="erased"):
        answers_in(study, HEADER + "dog,cy@x,context,\n")
    assert study.participants.count() == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("jsmith", "JSmith"),
        ("Zoë Ng", "ZOE\u0308  NG"),
        ("Straße", "STRASSE"),
        ("\u200bjo", "Jo"),
    ],
)
def test_one_id_is_one_person_in_a_file_across_files_and_on_a_link(pets, first, second):
    answers_in(pets, f"{HEADER}dog,{first},intuition,bone\ndog,{second},intuition,tail\n")
    again = answers_in(pets, f"{HEADER}dog,{second},intuition,bone\ndog,{second},intuition,tail\n")
    assert counts(again) == (0, 1, 0)
    assert pets.participants.count() == 4
    assert as_first_given(pets, second) == pets.participants.latest("pk").platform_id


def test_a_withdrawn_id_in_capitals_does_not_count_again(pets):
    withdraw(pets.participants.get(platform_id="ann@x"))
    answers_in(pets, HEADER + "dog,ANN@X,intuition,bone\n")
    assert Answer.objects.get(keywords=["bone"]).status == "excluded"


def test_people_who_are_stored_apart_stay_apart(pets):
    participant_for(pets, "ANN@X")
    answers_in(pets, HEADER + "dog,ANN@X,intuition,bone\ndog,ann@x,intuition,tail\n")
    assert [row[1:] for row in stored_answers(pets)[-2:]] == [
        ("ANN@X", ["bone"]),
        ("ann@x", ["tail"]),
    ]


BATCH = "item,participant,task,keyword,AssignmentStatus\n"


def counted_words(study):
    answers = Answer.objects.filter(ballot__study=study, status="counted").order_by("pk")
    return [word for answer in answers for word in answer.keywords]


@pytest.mark.parametrize("status", ["Rejected", "RETURNED", "Timed out", "TIMED-OUT"])
@pytest.mark.parametrize("rest", ["", "dog,w1,intuition,bone,Approved\n"])
def test_an_answer_that_a_later_file_rejects_no_longer_counts(pets, status, rest):
    answers_in(pets, BATCH + "cat,w1,intuition,asdf,Submitted\ndog,w1,intuition,bone,Submitted\n")
    for _ in range(2):
        result = answers_in(pets, f"{BATCH}cat,W1,intuition,asdf,{status}\n{rest}", "later.csv")
        assert counted_words(pets) == ["fur", "fur", "paw", "bone"]
        assert "this file rejects them: 1 stored answer" in " ".join(result["warnings"])
    redo(pets.answer_imports.get(name="later.csv, rejected rows"))
    assert counted_words(pets) == ["fur", "fur", "paw", "asdf", "bone"]


def test_redoing_its_import_does_not_bring_a_rejected_answer_back(pets):
    source = pets.answer_imports.get()
    undo(source)
    answers_in(pets, BATCH + "cat,cy@x,intuition,paw,Rejected\n")
    redo(source)
    assert counted_words(pets) == ["fur", "fur"]


def test_a_rejected_first_try_leaves_the_approved_second_one(pets):
    rows = "cat,cy@x,intuition,paw,Rejected\ncat,cy@x,intuition,paw,Approved\n"
    assert counts(answers_in(pets, BATCH + rows + "cat,ann@x,intuition,x,Rejected\n")) == (0, 1, 2)
    assert counted_words(pets) == ["fur", "fur", "paw"]


def test_nor_does_an_earlier_export_bring_them_back(pets):
    before = exported(pets, "answers")
    erase(pets.participants.get(platform_id="cy@x"))
    assert counts(answers_in(pets, before)) == (0, 2, 2)


def test_what_stays_of_an_erased_person_does_not_give_their_id(pets, settings):
    person = pets.participants.get(platform_id="cy@x")
    erase(person)
    kept = unzipped(exported(pets, "bundle"))["tables/erasures.jsonl"].decode()
    for telling in ("cy@x", person.pseudonym, hashlib.sha256(b"cy@x").hexdigest()):
        assert telling not in kept
    # Without the installation's key, even the right guess does not match.
    settings.SECRET_KEY = "a stranger's"
    with pytest.raises(Refusal, match="erased"):
        answers_in(pets, ANSWERS)
    assert counts(answers_in(pets, ANSWERS, new_people=True)) == (2, 2, 0)


def test_a_stopped_import_that_is_repeated_stores_what_a_clean_one_does(pets):
    clean = copy_of(pets)
    rows = [f"{('cat', 'dog')[n % 2]},p{n % 125},intuition,w{n}\n" for n in range(250)]
    content = (HEADER + "".join(rows)).encode()

    def stop_after_a_batch(stage, done, total):
        if done:
            raise Superseded

    with pytest.raises(Superseded):
        import_answers(pets, io.BytesIO(content), "a.csv", stop_after_a_batch)
    assert counts(answers_in(pets, content)) == (150, 100, 0)
    answers_in(clean, content, new_people=True)

    def outcome(study):
        counted = Answer.objects.filter(ballot__study=study, status="counted").order_by("pk")
        everything = [(key, words) for key, _, words in stored_answers(study)]
        return everything, list(counted.values_list("keywords"))

    assert outcome(pets) == outcome(clean)


def test_sona_is_a_name_and_sona_id_a_placeholder():
    link = Link(kind=Link.Kind.OPEN)
    assert checked_id(link, "Sona") == "Sona"
    with pytest.raises(BadId, match="placeholder"):
        checked_id(link, "SONA_ID")
