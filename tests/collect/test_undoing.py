"""Undoing an import of answers excludes them, and deletes nothing (rule 2)."""

import pytest
from django.core.management import call_command
from django.urls import reverse

from goldstd.collect import participants
from goldstd.collect.assignments import next_assignment
from goldstd.collect.ballots import open_intuition, task_progress
from goldstd.collect.imports import undoing
from goldstd.core.errors import Refusal
from goldstd.golds.derive import item_golds
from goldstd.jobs.execution import Superseded
from goldstd.models import Answer
from goldstd.recruit.people import erase
from goldstd.runs import pools
from goldstd.studies.changes import change_settings, fixed_settings, set_people
from tests import factories
from tests.collect.helpers import submit
from tests.publish.helping import add_item, answers_in, exported, report, restored

HEADER = "item,participant,task,keyword\n"
GOOD = HEADER + "".join(f"cat,p{n},intuition,cat\n" for n in range(5))
WRONG = HEADER + "".join(f"dog,p{n},intuition,wrong\n" for n in range(5))


def undo(source):
    undoing.undo_job.work(running(source), source.pk)


def redo(source):
    undoing.redo_job.work(running(source), source.pk)


def running(source):
    return source.study.jobs.create(kind="exchange.undo", state="running")


@pytest.fixture
def wrong(study):
    for key in ("cat", "dog"):
        add_item(study, key)
    answers_in(study, GOOD)
    answers_in(study, WRONG, "wrong.csv")
    return study.answer_imports.get(name="wrong.csv")


def counted(study):
    answers = Answer.objects.filter(ballot__study=study, status="counted")
    return sorted(word for answer in answers for word in answer.keywords)


def test_the_same_peoples_other_answers_still_count_and_redoing_gives_all_back(study, wrong, work):
    before = report(study, "intuition"), exported(study, "answers")
    assert "Excluded the 5 answers" in work(undoing.start_undoing(wrong)).result["summary"]
    assert counted(study) == ["cat"] * 5
    assert Answer.objects.filter(status="excluded").count() == 5
    work(undoing.start_undoing(wrong, redo=True))
    assert (report(study, "intuition"), exported(study, "answers")) == before
    assert study.participants.count() == 5


def test_a_mended_file_takes_their_place(study, wrong, work):
    work(undoing.start_undoing(wrong))
    assert answers_in(study, WRONG.replace("wrong", "dog"))["added"] == 5
    assert (
        "Still excluded: 5" in work(undoing.start_undoing(wrong, redo=True)).result["warnings"][0]
    )
    assert counted(study) == ["cat"] * 5 + ["dog"] * 5
    assert report(study, "intuition")["facts"]["participants"] == 5


def test_surplus_answers_fill_the_seats(study, wrong):
    answers_in(study, HEADER + "dog,late,intuition,dog\n")
    undo(wrong)
    assert counted(study) == ["cat"] * 5 + ["dog"]


def test_a_stopped_undoing_is_finished_by_repeating_it(study, wrong, monkeypatch):
    answers_in(study, HEADER + "".join(f"dog,q{n},intuition,x\n" for n in range(130)), "many.csv")
    many = study.answer_imports.get(name="many.csv")

    def stop(stage, done, total):
        if done:
            raise Superseded

    with monkeypatch.context() as patch:
        patch.setattr(undoing, "progress_of", lambda job: stop)
        with pytest.raises(Superseded):
            undo(many)
    for _ in range(2):
        undo(many)
    assert many.answers.filter(status="excluded").count() == 130
    assert study.participants.count() == 5 + 130 + 130


def test_erasing_a_person_erases_their_undone_answers_for_good(study, wrong):
    undo(wrong)
    before = exported(study, "answers")
    erase(study.participants.get(platform_id="p0"))
    assert Answer.objects.count() == 8
    answers_in(study, before)
    assert Answer.objects.count() == 8


def test_undone_answers_come_back_only_with_their_import(study, wrong):
    undo(wrong)
    with pytest.raises(Refusal, match="Restore that import"):
        participants.restore(wrong.answers.first().participant)
    participants.exclude(study.participants.get(platform_id="p0"))
    redo(wrong)
    assert counted(study) == ["cat"] * 4 + ["wrong"] * 4


def test_a_restored_study_can_redo_it(study, wrong):
    undo(wrong)
    copy = restored(exported(study, "bundle"))
    assert counted(copy) == ["cat"] * 5
    redo(copy.answer_imports.get(name="wrong.csv"))
    assert counted(copy) == ["cat"] * 5 + ["wrong"] * 5


def test_the_page_undoes_and_the_api_redoes(study, wrong, researcher, api, work):
    address = researcher.post(f"/studies/pets/exchange/answers/{wrong.pk}/undo/").url
    work()
    assert "Nothing was deleted" in researcher.get(address).text
    imports = "/api/v1/studies/pets/imports/answers/"
    listed = api.get(imports).json()["results"]
    assert [(row["added"], row["undone"]) for row in listed] == [(5, 5), (5, 0)]
    assert api.post(f"{imports}{wrong.pk}/redo/").status_code == 202
    work()
    assert len(counted(study)) == 10


def ticks(people=5, word="wrong", number=1):
    rows = [f"cat,p{n},context,{word},{number}\n" for n in range(people)]
    return "item,participant,task,keyword,round\n" + "".join(rows)


def undo_last(study):
    undo(study.answer_imports.latest("pk"))
    study.refresh_from_db()


def pools_of(study):
    return list(study.ballots.filter(offered=True).values_list("words", flat=True))


@pytest.fixture
def cat(study):
    item = add_item(study, "cat")
    factories.add_run(study, "lex", {item: ["fur", "paw"]})
    return item


@pytest.mark.parametrize(("people", "number"), [(5, 1), (2, 1), (5, 2)])
def test_undone_ticks_are_in_no_pool_and_no_gold(study, cat, work, people, number):
    answers_in(study, ticks(people, number=number))
    undo_last(study)
    assert task_progress(study, "context").ballots == 0
    work(pools.open_context(study))
    assert pools_of(study) == [["fur", "paw"]]
    for n in range(5):  # The very people whom the file named.
        person = participants.participant_for(study, f"p{n}")
        submit(study.pk, person.pk, next_assignment(study.pk, person.pk, "context"), ["fur"])
    [gold] = item_golds(study, "context")
    assert (gold.left_out, gold.votes, gold.judged) == (None, {"fur": 5}, {"fur", "paw"})
    assert task_progress(study, "context").is_complete


@pytest.mark.parametrize(("seen", "pool"), [(False, []), (True, ["wrong"])])
def test_undoing_takes_its_words_out_of_a_pool_that_nobody_has_seen(study, cat, work, seen, pool):
    answers_in(study, ticks(2))
    work(pools.open_context(study))
    if seen:
        next_assignment(study.pk, participants.participant_for(study, "live").pk, "context")
    undo_last(study)
    assert pools_of(study) == [["fur", "paw", *pool]]


def test_an_excluded_persons_ticks_are_in_no_pool(study, cat, work):
    answers_in(study, ticks(1))
    participants.withdraw(study.participants.get())
    work(pools.open_context(study))
    assert pools_of(study) == [["fur", "paw"]]


def test_the_settings_follow_the_answers_that_count(study, cat):
    answers_in(study, GOOD + "cat,p0,context,fur\n")
    fixed = {"people_per_item", "keywords_per_answer", "show_text", "language_tag"}
    assert fixed_settings(study).keys() == fixed
    undo_last(study)
    assert fixed_settings(study) == {"language_tag": "the study has runs"}
    change_settings(study, {"people_per_item": 3})
    redo(study.answer_imports.get())
    assert counted(study) == ["cat"] * 3 + ["fur"]
    assert "people_per_item" in fixed_settings(study)


def test_an_import_of_three_people_an_image_offers_three(study, cat, researcher):
    answers_in(study, HEADER + "".join(f"cat,p{n},intuition,cat\n" for n in range(3)))
    page = reverse("exchange-import", args=["pets"])
    assert (offer := reverse("set-people", args=["pets", 3])) in researcher.get(page).text
    assert offer not in researcher.post(offer, follow=True).text
    assert [gold.votes for gold in item_golds(study, "intuition")] == [{"cat": 3}]


def test_the_command_offers_and_sets_the_people_per_image(study, cat, tmp_path, capsys):
    (file := tmp_path / "answers.csv").write_text(ticks(2))
    call_command("import_answers", "pets", str(file))
    assert "--people-per-item 2" in capsys.readouterr().err
    call_command("import_answers", "pets", str(file), "--people-per-item", "2")
    assert task_progress(study, "context").is_complete


@pytest.mark.parametrize("mistake", [True, False])
def test_the_simulated_mark_follows_the_answers_that_are_not_undone(study, cat, work, mistake):
    answers_in(study, GOOD, "first.csv", simulated=mistake)
    undo_last(study)
    assert not study.simulated
    answers_in(study, GOOD, simulated=not mistake)
    assert restored(exported(study, "bundle")).simulated == (not mistake)
    job = work(undoing.start_undoing(study.answer_imports.get(name="first.csv"), redo=True))
    assert "simulated" in job.error
    assert not job.unsettled
    assert counted(study) == ["cat"] * 5


def test_the_offer_is_refused_once_a_task_has_opened(study, cat):
    answers_in(study, ticks(2))
    open_intuition(study)
    with pytest.raises(Refusal, match="a task has opened"):
        set_people(study, 2)
