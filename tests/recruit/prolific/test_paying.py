"""Every list is what was earned less what was paid. The reward is 90 pence throughout."""

import csv
import io
import time
from decimal import Decimal

import pytest
from django.core.management import CommandError

from goldstd.collect.ballots import is_open
from goldstd.collect.participants import exclude
from goldstd.models import Answer, ProlificStudy, Submission
from goldstd.recruit.links import default_link, join_url, save_link
from goldstd.recruit.planning import CostTerms, estimates
from goldstd.recruit.prolific.approvals import overview
from goldstd.recruit.prolific.places import DraftTerms, draft
from goldstd.recruit.prolific.returns import recorded_pay
from goldstd.recruit.prolific.statuses import read_export, sync
from tests.recruit.prolific.people import REWARD, Researcher, Worker, fill, published
from tests.recruit.scripted import Script, Visitor, opened


def set_apart(link):
    rows = csv.DictReader(io.StringIO(Researcher(link).download("everyone").lstrip("\ufeff")))
    return {row["id"]: row["set_apart"] for row in rows if row["set_apart"]}


def second_link(link, prolific, images):
    """Into the same task, with a study that was copied by hand and blocks nobody."""
    other = default_link(link.study, link.task, "prolific", images, name="Second")
    study_id = prolific.duplicate(next(iter(prolific.studies)), 5)
    prolific.studies[study_id]["external_study_url"] = join_url(other)
    return other, study_id


@pytest.fixture
def upload(prolific, monkeypatch):
    """From its first use, it is a study that was set up by hand, with no token."""

    def read(link, study_id):
        monkeypatch.delenv("PROLIFIC_TOKEN", raising=False)
        ProlificStudy.objects.filter(submissions=None).delete()
        read_export([link], io.BytesIO(prolific.export(study_id)), "export.csv")

    return read


@pytest.mark.parametrize("edited_to", [4, 16])
def test_partial_pay_follows_the_terms_that_they_worked_under(study, prolific, command, edited_to):
    link, study_id = published(study, prolific, items=8, images=8)
    Worker(prolific, study_id, "half").start(4).leave("TIMED-OUT")
    link.images_per_person = edited_to
    save_link(link)
    assert command("partial-pay") == "half,0.45\n"
    assert recorded_pay(link) == [{"reward": REWARD, "currency": "GBP", "images": 8}]


@pytest.mark.parametrize("in_the_list", [True, False])
def test_a_bonus_list_holds_only_what_is_still_owed(study, prolific, command, in_the_list):
    prolific.lists_bonuses = in_the_list
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "early").finish()
    page = Researcher(link)
    for _ in range(2):  # Downloading is not paying.
        assert page.download("bonuses", per_answer="0.10") == "early,0.20\n"
    prolific.pay_bonuses(study_id, "early,0.20")
    Worker(prolific, study_id, "late").finish()
    assert page.download("bonuses", per_answer="0.10") == "late,0.20\n"
    assert command("bonuses", "--per-answer=0.15") == "early,0.10\nlate,0.30\n"
    assert command("bonuses", "--per-answer=0.05") == "late,0.10\n"
    assert bool(prolific.sent(r"GET submissions/\w")) != in_the_list


def test_a_payment_that_is_both_marked_and_reported_counts_once(study, prolific):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "p").finish()
    page = Researcher(link)
    lines = page.download("bonuses", per_answer="0.10")
    page.look().press("Mark as paid")
    assert page.download("bonuses", per_answer="0.10") == ""
    prolific.pay_bonuses(study_id, lines)
    assert page.download("bonuses", per_answer="0.25") == "p,0.30\n"


def test_a_mark_covers_the_list_as_it_was_downloaded_and_can_be_undone(study):
    link = opened(study, images_per_person=1)
    Script(link, "listed").answer()
    page = Researcher(link)
    assert page.download("approvals") == "listed\n"
    Script(link, "later").answer()
    page.look().press("Mark as paid")
    page.press("Undo").press("Mark as paid")
    assert page.download("approvals") == "later\n"
    page.look().press("Undo")
    assert page.download("approvals") == "listed\nlater\n"


def test_the_command_marks_a_list_too(study, prolific, command, upload):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "half").start(1).leave("TIMED-OUT")
    upload(link, study_id)
    with pytest.raises(CommandError, match="Give the reward"):
        command("partial-pay")
    assert command("partial-pay", "--reward=0.90").startswith("half,0.45\nOnce you have paid")
    assert "1 person, 0.45 in all, not marked" in command("paid")
    number = link.payment_lists.get().pk
    assert "0.45 in all, marked as paid" in command("paid", number)
    assert command("partial-pay") == command("partial-pay", "--reward=1.20") == ""
    command("paid", number, "--undo")
    assert "half,0.45" in command("partial-pay", "--reward=0.90")
    with pytest.raises(CommandError, match="has no list 999"):
        command("paid", 999)


def test_whoever_is_marked_as_approved_is_not_approved_by_goldstd_too(study, prolific, command):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "pasted").finish()
    page = Researcher(link)
    prolific.approve(study_id, page.download("approvals"))
    page.look().press("Mark as paid")
    Worker(prolific, study_id, "sent").finish()
    command("approve", "--yes")
    assert page.download("approvals") == ""
    prolific.catch_up()
    assert prolific.paid == {"pasted": REWARD, "sent": REWARD}


def test_partial_pay_and_a_bonus_are_not_taken_for_each_other(study, prolific, command):
    _, study_id = published(study, prolific)
    Worker(prolific, study_id, "forgot").start(2).leave("TIMED-OUT")
    for _ in range(3):
        prolific.pay_bonuses(study_id, command("bonuses", "--per-answer=0.10"))
        prolific.pay_bonuses(study_id, command("partial-pay"))
    assert prolific.of(study_id)[0]["bonus_payments"] == [90, 20]


def test_a_late_submission_is_not_approved_on_top_of_partial_pay(study, prolific, command):
    link, study_id = published(study, prolific)
    late = Worker(prolific, study_id, "late").start(2).leave("TIMED-OUT")
    prolific.pay_bonuses(study_id, command("partial-pay"))
    late.hand_in()
    assert "1 who had partial pay before submitting late" in command("approve", "--yes")
    assert Researcher(link).download("approvals") == ""


def test_only_a_submission_that_can_be_paid_is_listed(study, prolific, command):
    link, study_id = published(study, prolific, items=4)
    Visitor(link, "researcher").answer().answer()
    Worker(prolific, study_id, "screened").finish().leave("SCREENED OUT")
    Worker(prolific, study_id, "lingers").start(2)
    Worker(prolific, study_id, "fine").finish()
    page = Researcher(link)
    assert page.download("approvals") == "fine\n"
    assert page.download("bonuses", per_answer=1) == "fine,2.00\n"
    assert set_apart(link) == {
        "researcher": "had no submission when the statuses were read",
        "screened": "had a submission that is screened out",
        "lingers": "had not submitted on Prolific yet",
    }
    assert "Set apart: screened, who" in command("bonuses", "--per-answer=1")


def test_a_second_link_with_no_work_gives_no_second_code_or_pay(study, prolific):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "twice").finish()
    other, other_id = second_link(link, prolific, 2)
    again = Worker(prolific, other_id, "twice").start()
    assert not again.code
    assert "return this new submission" in again.text
    again.leave("RETURNED")
    assert [Researcher(each).download("approvals") for each in (link, other)] == ["twice\n", ""]
    assert not study.participants.get().withdrawn


def test_one_submission_is_one_payment_even_before_any_status_is_read(study, monkeypatch):
    monkeypatch.delenv("PROLIFIC_TOKEN")
    links = [opened(study, kind="prolific", images_per_person=1) for _ in range(2)]
    for link in links:
        address = f"/join/{link.code}/?PROLIFIC_PID=p&SESSION_ID=s1"
        Visitor().open(address).press("I agree").press("Start").answer()
    assert [Researcher(each).download("approvals") for each in links] == ["p\n", ""]


def test_nobody_is_approved_unseen_for_no_answer(study, prolific, command):
    link, study_id = published(study, prolific)
    reporter = Worker(prolific, study_id, "reporter").start()
    for _ in range(2):
        reporter.press("Report and move on", reason="broken")
    reporter.hand_in()
    prolific.studies[study_id]["total_available_places"] = 7
    fill(prolific, study_id)
    assert "5 submissions" in command("approve", "--yes")
    apart = {"reporter": "reported every image", "p5": "found no image left"}
    assert set_apart(link) == apart
    assert overview(link).to_decide == dict.fromkeys(apart.values(), 1)
    assert Researcher(link).download("approvals") == ""


def test_an_older_study_says_that_its_payments_are_unknown(study, prolific, command, upload):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "old").finish()
    link.enrolments.update(payments_unknown=True)
    upload(link, study_id)
    assert "Earlier payments are unknown for 1 person" in command("bonuses", "--per-answer=1")
    page = Researcher(link)
    page.download("approvals")
    link.payment_lists.filter(kind="approval").update(paid=True)  # That says nothing of bonuses.
    assert "Earlier payments are unknown" in page.look().text
    assert "Earlier payments are unknown" not in page.press("Mark as paid").text


def test_a_draft_is_not_bought(study):
    link = opened(study, items=4, kind="prolific", images_per_person=2)
    before = estimates(study, CostTerms(2))[0]
    draft(link, DraftTerms(Decimal(6), Decimal(9)))
    after = estimates(study, CostTerms(2))[0]
    assert (after.places, after.total) == (10, before.total)
    assert overview(link).warnings == []


def test_nor_does_it_lessen_the_places_that_are_offered(study, prolific):
    link, study_id = published(study, prolific, places=2)
    fill(prolific, study_id)
    draft(link, DraftTerms(Decimal(8), Decimal(9)))
    page = Researcher(link)
    page.press(*page.offers("Add 3 places"))
    assert "The draft has more places than the task needs" in page.text


@pytest.mark.parametrize("by_export", [False, True])
def test_someone_who_declined_and_has_yet_to_return_needs_no_place(
    study, prolific, upload, by_export
):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "unwilling").press("No, thank you").hand_in()
    fill(prolific, study_id)
    upload(link, study_id) if by_export else sync(study)
    if by_export:
        link.prolific_studies.update(places=5)
    now = overview(link)
    assert (now.places_needed, now.offer, now.to_decide) == (0, None, {})


@pytest.mark.parametrize("status", ["AWAITING REVIEW", "APPROVED"])
def test_a_return_that_is_reversed_brings_the_answers_back(study, prolific, status):
    link, study_id = published(study, prolific)
    people = {n: Worker(prolific, study_id, n).finish() for n in ("back", "poor", "out", "out2")}
    exclude(study.participants.get(platform_id="poor"))
    withdrawal = {n: people[n].follow("Withdraw").form("Withdraw my answers") for n in people}
    people["out"].post(*withdrawal["out"])
    for person in people.values():
        person.leave("RETURNED")
    sync(study)
    people["out2"].post(*withdrawal["out2"])
    for person in people.values():
        person.leave(status)
    sync(study)
    standing = study.participants.values_list("platform_id", "excluded", "withdrawn")
    assert set(standing) == {
        *(("back", False, False), ("poor", True, False)),
        *(("out", True, True), ("out2", True, True)),
    }
    assert Answer.objects.filter(status="counted").count() == 2
    assert len(overview(link).owed.submissions) == (4 if status == "AWAITING REVIEW" else 0)


def test_but_not_while_their_other_submission_stays_returned(study, prolific):
    link, study_id = published(study, prolific, items=4)
    first = Worker(prolific, study_id, "p").finish().leave("RETURNED")
    second = Worker(prolific, second_link(link, prolific, 2)[1], "p").finish().leave("RETURNED")
    sync(study)
    for submission, stays_out in [(first, True), (second, False)]:
        submission.leave("AWAITING REVIEW")
        sync(study)
        assert study.participants.get().withdrawn == stays_out


def test_an_old_export_does_not_return_someone_again(study, prolific):
    link, study_id = published(study, prolific)
    person = Worker(prolific, study_id, "p").finish().leave("RETURNED")
    old = prolific.export(study_id)
    person.leave("APPROVED")
    sync(study)
    read_export([link], io.BytesIO(old), "export.csv")
    assert not study.participants.get().withdrawn


@pytest.mark.parametrize("action", ["links/{}/pause", "links/{}/revoke", "tasks/intuition/close"])
def test_letting_nobody_in_pauses_the_study_on_prolific(study, prolific, api, action):
    link, study_id = published(study, prolific)
    _, address = prolific.take(study_id, "newcomer")
    assert api.post(f"/api/v1/studies/pets/{action.format(link.pk)}/").status_code == 200
    assert prolific.studies[study_id]["status"] == "PAUSED"
    assert "return your submission" in Visitor().open(address[address.index("/join") :]).text


@pytest.mark.parametrize("has_token", [True, False])
def test_it_is_refused_if_prolific_would_go_on(study, prolific, api, monkeypatch, has_token):
    link, _ = published(study, prolific)
    sync(study)
    prolific.fail("POST studies/.*/transition", 500, times=3)
    if not has_token:
        monkeypatch.delenv("PROLIFIC_TOKEN")
    for action in (f"links/{link.pk}/pause", "tasks/intuition/close"):
        assert api.post(f"/api/v1/studies/pets/{action}/").status_code == 400
    assert (study.links.get().state, is_open(study, "intuition")) == ("active", True)
    assert "If its study is running on Prolific" in Researcher(link).press("Revoke").text


def test_no_place_is_bought_for_an_address_that_nobody_can_reach(
    study, prolific, command, settings
):
    settings.GOLDSTD_URL = "http://127.0.0.1:8000"
    fill(prolific, published(study, prolific, places=2)[1])
    settings.GOLDSTD_URL = "https://keywords.example"  # Prolific still has the old one.
    with pytest.raises(CommandError, match=r"Nothing was bought.*127.0.0.1"):
        command("add-places", "--yes")
    assert not prolific.sent("PATCH")


def test_statuses_are_read_a_hundred_at_a_time_and_wait_when_told(study, prolific, monkeypatch):
    _, study_id = published(study, prolific)
    prolific.most_a_page, prolific.studies[study_id]["total_available_places"] = 100, 250
    for n in range(250):
        prolific.take(study_id, f"p{n}")
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    prolific.fail("GET submissions/", 429)
    sync(study)
    assert (Submission.objects.count(), prolific.sent("GET submissions/")) == (250, 1 + 3)
    assert 7 in waits


def test_no_list_is_made_from_statuses_that_could_not_be_read(study, prolific, command):
    fill(prolific, published(study, prolific)[1])
    sync(study)
    prolific.fail("GET submissions/", 500, times=3)
    with pytest.raises(CommandError, match="error 500"):
        command("bonuses", "--per-answer=1")
