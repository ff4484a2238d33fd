from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from goldstd.collect.participants import exclude
from goldstd.models import Answer, Assignment, Enrolment, Participant, Report
from tests.recruit.scripted import WORDS, Script, Visitor, opened


def let_minutes_pass(monkeypatch, minutes):
    later = timezone.now() + timedelta(minutes=minutes)
    monkeypatch.setattr(timezone, "now", lambda: later)


@pytest.mark.parametrize("task", ["intuition", "context"])
def test_a_set_number_of_images_ends_with_a_code_that_appears_no_sooner(study, task):
    link = opened(study, task, kind="prolific", images_per_person=2)
    visitor = Visitor(link, "p1")
    home = visitor.address
    for heading in ("Image 1 of 2", "Image 2 of 2"):
        assert visitor.heading == heading
        for shortcut in ("finish/", "more/", "check/1/", "instructions/"):
            assert link.completion_code not in visitor.post(home + shortcut).html
        visitor.answer()
    assert (
        f"https://app.prolific.com/submissions/complete?cc={link.completion_code}" in visitor.html
    )
    assert visitor.post(home + "more/").code == link.completion_code
    assert Answer.objects.count() == 2


def test_a_generic_link_gives_each_person_a_code_of_their_own(study):
    link = opened(study, images_per_person=1)
    codes = {Visitor(link, name).answer().code for name in ("p1", "p2")}
    assert codes == set(Enrolment.objects.values_list("code", flat=True))
    assert len(codes) == 2


def test_someone_who_runs_out_of_images_gets_their_code(study):
    visitor = Visitor(opened(study, items=1, images_per_person=10), "p1").answer()
    assert "no more images" in visitor.text
    assert visitor.code


def test_with_no_set_number_people_stop_when_they_like_and_may_come_back(study):
    link = opened(study)
    visitor = Visitor(link, "p1")
    assert not visitor.post(visitor.address + "finish/").code
    assert visitor.answer().press("Finish here").code
    assert not Assignment.objects.filter(lease_ends__isnull=False).exists()
    assert Visitor(link, "p1", start=False).heading == "Image 2"


def test_a_refused_answer_comes_back_with_its_words_and_the_reason(study):
    typed = ["Dogs", "dog", '"><b>', "park", "bench"]
    visitor = Visitor(opened(study), "p1").press("Send", keyword=typed)
    assert "“Dogs” and “dog” count as the same keyword" in visitor.text
    assert visitor.values("[name=keyword]") == typed


def test_commas_capitals_and_accents_are_kept_as_typed(study):
    Visitor(opened(study), "p1").press(
        "Send", keyword=["Cafés, Sore  Throats", "a1", "b1", "c1", ""]
    )
    assert Answer.objects.get().keywords == ["Cafés", "Sore  Throats", "a1", "b1", "c1"]


def test_none_of_these_must_be_said_and_cannot_go_with_ticks(study):
    visitor = Visitor(opened(study, "context"), "p1")
    assert visitor.press("Send").status == 400
    assert visitor.press("Send", tick=["dog"], none="yes").values("[checked]") == ["dog", "yes"]
    assert not Answer.objects.exists()
    visitor.press("Send", tick=[], none="yes")
    assert Answer.objects.get().keywords == []


def test_a_form_sent_twice_is_one_answer_and_one_step(study):
    visitor = Visitor(opened(study, images_per_person=3), "p1")
    form = visitor.form("Send", keyword=WORDS)
    assert visitor.post(*form).post(*form).heading == "Image 2 of 3"
    assert Answer.objects.count() == 1


def test_a_stale_tab_is_told_that_its_words_were_not_stored(study):
    visitor = Visitor(opened(study), "p1")
    stale = visitor.form("Send", keyword=["cat", "mat", "hat", "bat", "rat"])
    visitor.answer().post(*stale)
    assert visitor.status == 409
    assert "not stored: cat, mat, hat, bat, rat" in visitor.text


@pytest.mark.parametrize(
    ("task", "entered", "stored"),
    [
        ("intuition", {"keyword": WORDS}, WORDS),
        ("context", {"tick": ["dog", "sky"]}, ["dog", "sky"]),
        ("context", {"none": "yes"}, []),
    ],
)
def test_a_database_out_of_reach_says_try_again_with_the_words_still_there(
    study, monkeypatch, task, entered, stored
):
    def locked(*query, **values):
        raise OperationalError("database is locked")

    visitor = Visitor(opened(study, task), "p1")
    with monkeypatch.context() as patch:
        patch.setattr("django.db.backends.utils.CursorWrapper.execute", locked)
        patch.setattr("goldstd.collect.sql.run_sql", locked)
        assert visitor.press("Send", **entered).status == 503
    assert visitor.press("Try again").heading == "Image 2"
    assert Answer.objects.get().keywords == stored


def test_an_abandoned_seat_goes_to_another_and_the_late_answer_is_kept(study, monkeypatch):
    study.people_per_item = 1
    study.save()
    link = opened(study, items=1, images_per_person=1)
    slow, waiting = Visitor(link, "slow"), Visitor(link, "waiting")
    assert waiting.heading == "No image is free at the moment"
    let_minutes_pass(monkeypatch, 11)
    assert waiting.reload().answer().code
    assert slow.answer().code
    assert [answer.status for answer in Answer.objects.order_by("pk")] == ["counted", "surplus"]


def test_someone_who_would_rather_not_wait_gets_their_code(study):
    link = opened(study, items=1, images_per_person=1)
    for n in range(5):
        Script(link, f"p{n}").next()
    assert Visitor(link, "sixth").press("Finish now").code


def test_a_flood_of_joins_holds_the_seats_for_three_minutes_at_most(study, monkeypatch):
    link = opened(study, items=2, images_per_person=2)
    for n in range(15):
        Script(link, f"flood{n}").next()
    people = [Script(link, f"p{n}") for n in range(5)]
    assert people[0].next() is None
    let_minutes_pass(monkeypatch, 3.1)
    assert [len(person.answer_all()) for person in people] == [2] * 5


def test_a_reported_image_frees_its_seat_and_does_not_count(study):
    visitor = Visitor(opened(study, images_per_person=2), "p1")
    form = visitor.form("Report and move on", reason="upsetting", note="A wound")
    assert visitor.post(*form).post(*form).heading == "Image 1 of 2"
    report = Report.objects.get()
    assert (report.reason, report.note, report.assignment.ballot.taken) == (
        "upsetting",
        "A wound",
        0,
    )
    assert visitor.answer().answer().code


def test_reporting_every_image_earns_no_code(study):
    visitor = Visitor(opened(study, items=4, images_per_person=2), "p1")
    for _ in range(4):
        visitor.press("Report and move on", reason="broken")
    assert visitor.heading == "Thank you"
    assert not visitor.code


def test_withdrawing_excludes_the_answers_and_earns_no_code(study):
    link = opened(study, images_per_person=3)
    visitor = Visitor(link, "p1").answer().follow("Withdraw").press("Withdraw my answers")
    assert (visitor.heading, visitor.code) == ("You have withdrawn", None)
    assert Participant.objects.get().withdrawn
    assert Answer.objects.get().status == "excluded"
    assert Visitor(link, "p1", start=False).heading == "You have withdrawn"


def test_someone_excluded_halfway_is_still_paid_but_cannot_join_another_link(study):
    visitor = Visitor(opened(study, images_per_person=3), "p1").answer()
    exclude(Participant.objects.get())
    assert visitor.answer().code
    assert Script(opened(study, items=0), "p1").joined.status_code == 403


def test_an_unknown_token_gets_a_clear_page(study):
    assert Visitor().open("/take-part/0123abc/").status == 404
