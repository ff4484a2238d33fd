"""What follows from each status, whether it comes by the API or from an export."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from goldstd.core.errors import Refusal
from goldstd.models import Answer, Enrolment, ProlificStudy, Submission
from goldstd.recruit import payments
from goldstd.recruit.links import default_link
from goldstd.recruit.people import erase
from goldstd.recruit.planning import plan
from goldstd.recruit.prolific.approvals import overview, owed
from goldstd.recruit.prolific.statuses import read_export, sync
from tests.recruit.prolific.people import Researcher, Worker, fill, published
from tests.recruit.scripted import Script, Visitor, approval_list


@pytest.fixture(params=["api", "export"])
def read(request, study, prolific, monkeypatch):
    def by_export(link):
        # As if the studies had been set up by hand.
        monkeypatch.delenv("PROLIFIC_TOKEN", raising=False)
        ProlificStudy.objects.filter(submissions=None).delete()
        for study_id, each in prolific.studies.items():
            file, places = io.BytesIO(prolific.export(study_id)), each["total_available_places"]
            read_export([link], file, f"prolific_export_{study_id}.csv", places)

    return by_export if request.param == "export" else lambda link: sync(study)


def places_needed(link):
    return plan(link.study, link.task, link.images_per_person).places


def test_places_that_prolific_reopens_are_not_bought_again(study, prolific, read):
    link, study_id = published(study, prolific, items=4)
    assert prolific.open_places(study_id) == 10
    for n in range(7):
        Worker(prolific, study_id, f"early{n}").finish()
    for n, status in enumerate(["RETURNED", "RETURNED", "TIMED-OUT"]):
        Worker(prolific, study_id, f"leaver{n}").start().leave(status)
    read(link)
    assert (prolific.open_places(study_id), places_needed(link)) == (3, 0)
    fill(prolific, study_id)
    assert [ballot.answered for ballot in study.ballots.all()] == [5] * 4
    assert not Enrolment.objects.filter(outcome__in=Enrolment.PAYABLE, answered=0)
    read(link)
    assert len(approval_list(link).split()) == 10


def test_people_who_came_since_the_last_reading_have_taken_its_open_places(study, prolific):
    link, study_id = published(study, prolific, places=3)
    assert places_needed(link) == 5, "as far as goldstd knows, it is still a draft"
    Worker(prolific, study_id, "busy").start(1)
    fill(prolific, study_id)
    assert (places_needed(link), overview(link).warnings) == (2, [])


def test_without_statuses_the_page_warns_against_buying_leavers_places(study, prolific):
    link, study_id = published(study, prolific)
    ProlificStudy.objects.all().delete()
    Worker(prolific, study_id, "leaver").start().leave("RETURNED")
    assert "Prolific reopens the place" in Researcher(link).text


def test_a_returned_submission_is_a_withdrawal(study, prolific, read):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "stays").finish()
    halfway = Worker(prolific, study_id, "halfway").start(1).leave("RETURNED")
    Worker(prolific, study_id, "finished").finish().leave("RETURNED")
    for _ in range(2):
        read(link)
        counted = Answer.objects.filter(status="counted")
        assert {answer.participant.platform_id for answer in counted} == {"stays"}
        assert study.participants.filter(withdrawn=True).count() == 2
        assert approval_list(link) == "stays\n"
    assert Answer.objects.count() == 5, "rule 2"
    assert halfway.reload().heading == "You have withdrawn"


def test_a_timed_out_submission_counts_and_is_listed_for_partial_pay(study, prolific, read):
    link, study_id = published(study, prolific, items=3, images=3)
    Worker(prolific, study_id, "idle").start().leave("TIMED-OUT")
    Worker(prolific, study_id, "third").start(1).leave("TIMED-OUT")
    Worker(prolific, study_id, "forgot").start(3).leave("TIMED-OUT")
    read(link)
    page = Researcher(link)
    assert "2 people ran out of time" in page.text
    assert page.download("partial-pay", reward="0.90") == "third,0.30\nforgot,0.90\n"
    assert approval_list(link) == ""
    assert Answer.objects.filter(status="counted").count() == 4
    # Four of the fifteen answers are in, so four of the five reopened places will do.
    assert "1 open place more than the task needs" in page.text


def test_a_second_study_gives_an_earlier_participant_no_code_and_no_pay(study, prolific, read):
    link, first = published(study, prolific, places=1)
    [earlier] = fill(prolific, first)
    second = prolific.duplicate(first, 4)
    again = Worker(prolific, second, "p0")
    assert (again.status, again.code) == (403, None)
    assert "return this new submission" in again.text
    assert earlier.open(earlier.arrival).code == link.completion_code

    again.leave("RETURNED")
    Worker(prolific, second, "new").finish()
    read(link)
    assert not study.participants.filter(withdrawn=True), "only the new submission was returned"
    page = Researcher(link)
    [newest] = [a for a in page.page.css("a") if a.text().startswith("Approval list")]
    assert page.client.get(newest.attributes["href"]).text == "new\n"
    assert page.download("approvals", prolific_study=first) == "p0\n"
    assert page.download("bonuses", prolific_study=second, per_answer=1) == "new,2.00\n"


def test_a_code_kept_from_an_earlier_study_or_passed_on_is_not_approved(study, prolific):
    link, first = published(study, prolific, places=1)
    fill(prolific, first)
    second = prolific.duplicate(first, 4)
    for name in ("p0", "friend"):
        prolific.hand_in(Worker(prolific, second, name).submission, link.completion_code)
    prolific.hand_in(Worker(prolific, second, "hasty").start(1).submission, link.completion_code)
    sync(study)
    assert owed(payments.accounts(link)).rewards == 90
    assert overview(link).to_decide == {
        "did the work under another submission": 1,
        "gave no consent here, or was erased": 1,
        "did not finish": 1,
    }


def test_the_api_too_refuses_a_second_submission(study, prolific, client):
    link, first = published(study, prolific, places=1)
    fill(prolific, first)
    body = {"participant": "p0", "consent": True, "study_id": "other", "session_id": "another"}
    reply = client.post(f"/api/v1/join/{link.code}/", body, "application/json")
    assert "return this new submission" in reply.json()["detail"]


def test_someone_with_no_stored_submission_is_matched_by_their_id(study, prolific, read):
    link, study_id = published(study, prolific)
    submission, _ = prolific.take(study_id, "abc")
    Script(link, "ABC").answer_all()
    submission["status"] = "RETURNED"
    read(link)
    assert study.participants.get().withdrawn


def test_a_typed_id_keeps_the_submission_that_the_address_named(study, prolific):
    link, _ = published(study, prolific)
    person = Visitor().open(f"/join/{link.code}/?PROLIFIC_PID=&STUDY_ID=s1&SESSION_ID=x1")
    _, fields = person.form("Continue", participant=["typed"])
    person.open(f"/join/{link.code}/?" + "&".join(f"{k}={v[0]}" for k, v in fields.items()))
    person.press("I agree")
    assert link.enrolments.values_list("prolific_study", "prolific_submission").get() == (
        "s1",
        "x1",
    )


def test_an_erased_person_keeps_their_place_and_nothing_leads_to_them(study, prolific, read):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "other").finish()
    person = Worker(prolific, study_id, "private")
    read(link)
    person.finish()
    erase(study.participants.get(platform_id="private"))
    for _ in range(2):
        assert not Submission.objects.filter(prolific_id=person.submission["id"])
        read(link)
    assert (overview(link).statuses, places_needed(link)) == ({"AWAITING REVIEW": 2}, 1)


def upload(page, data, name="export.csv", **fields):
    return page.press("Read the file", file=SimpleUploadedFile(name, data), **fields)


def test_an_old_export_takes_no_status_back(study, prolific):
    link, study_id = published(study, prolific)
    person = Worker(prolific, study_id, "slow").start(1).leave("TIMED-OUT")
    old = prolific.export(study_id)
    person.leave("APPROVED")
    page = Researcher(link)
    assert "1 approved" in upload(page, prolific.export(study_id), places="").text
    assert "1 approved" in upload(page, old).text
    assert page.download("partial-pay") == ""


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"image,text\na.jpg,Hello\n", "is not Prolific's export"),
        (b"Submission id,Participant id,Status\ns1,stranger,RETURNED\n", "another study's export"),
        (b"Submission id,Participant id,Status\ns1,p0,RETURNED\ns2,p1,\n", "row 3"),
    ],
)
def test_a_wrong_file_says_why_and_changes_nothing(study, prolific, data, reason):
    link, _ = published(study, prolific)
    Script(link, "p0").answer_all()
    assert reason in upload(Researcher(link), data).page.css_first("[role=alert]").text()
    assert not Submission.objects.exists()


def test_the_export_of_one_task_is_not_taken_for_the_others(study, prolific):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "both").finish().leave("RETURNED")
    other = default_link(study, "intuition", "prolific", 1)
    Script(other, "both")
    file = io.BytesIO(prolific.export(study_id))
    assert read_export([other, link], file, "export.csv") == link
    with pytest.raises(Refusal, match="another study's export"):
        read_export([other], file, "export.csv")


def test_nor_where_only_the_completion_code_tells_them_apart(study, prolific):
    link, _ = published(study, prolific)
    other = default_link(study, "intuition", "prolific", 1)
    for each in (link, other):
        Script(each, "both")
    rows = "Submission id,Participant id,Status,Completion code\n"
    rows += f"s,both,APPROVED,{link.completion_code}"
    with pytest.raises(Refusal, match="another study's export"):
        read_export([other], io.BytesIO(rows.encode()), "export.csv")
    assert read_export([other, link], io.BytesIO(rows.encode()), "export.csv") == link
