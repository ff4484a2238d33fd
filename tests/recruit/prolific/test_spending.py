"""Rule 17: money and the token leave only on request, and nothing is sent again unasked."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from goldstd.collect.participants import exclude, restore
from goldstd.core.errors import Refusal
from goldstd.models import Submission
from goldstd.recruit.links import default_link
from goldstd.recruit.payments import accounts
from goldstd.recruit.prolific import approvals
from goldstd.recruit.prolific.statuses import sync
from goldstd.web.access import create_study
from tests.recruit.prolific.people import REWARD, Researcher, Worker, fill, published
from tests.recruit.prolific.stand_in import TOKEN, Prolific

APPROVE = "POST submissions/bulk-approve/"


@pytest.fixture
def piloted(study, prolific):
    """Two of the five people that are needed await review."""
    link, study_id = published(study, prolific, places=2)
    fill(prolific, study_id)
    return link, study_id


def test_reading_pays_nothing_and_a_page_asks_prolific_nothing(piloted, prolific, command):
    prolific.requests.clear()
    Researcher(piloted[0])
    assert prolific.requests == []
    said = command("sync")
    assert "2 awaiting review" in said
    assert "Places still needed: 3" in said
    assert "To approve: 2, for £1.80" in said
    assert prolific.sent("GET") == len(prolific.requests)


@pytest.mark.parametrize(("action", "price"), [("approve", "£1.80"), ("add-places", "£3.60")])
def test_a_command_shows_the_sum_and_spends_only_on_a_yes(
    piloted, prolific, command, monkeypatch, action, price
):
    def typed(answer):
        terminal = io.StringIO(answer)
        terminal.isatty = lambda: True
        monkeypatch.setattr("sys.stdin", terminal)

    with pytest.raises(CommandError, match=f"{price}.* Add --yes"):
        command(action)
    typed("\n")
    with pytest.raises(CommandError, match="Nothing was sent"):
        command(action)
    assert not prolific.sent(f"PATCH|{APPROVE}")
    typed("y\n")
    assert price in command(action)
    command(action, "--yes")
    assert prolific.sent(f"PATCH|{APPROVE}") == 1


def test_an_approval_in_doubt_is_sent_again_only_when_asked(piloted, prolific, command):
    prolific.fail(APPROVE, 502)
    with pytest.raises(CommandError, match="may have gone through"):
        command("approve", "--yes")
    assert "Approved, unconfirmed: 2" in command("approve", "--yes")
    assert prolific.sent(APPROVE) == 1
    Researcher(piloted[0]).press("Send the approval again, for £1.80")
    prolific.catch_up()
    command("approve", "--yes", "--again")
    prolific.catch_up()
    assert prolific.paid == {"p0": REWARD, "p1": REWARD}


def test_a_long_approval_goes_in_parts_and_goes_on_where_it_failed(
    piloted, prolific, command, monkeypatch
):
    monkeypatch.setattr("goldstd.recruit.payments.APPROVALS_PER_PART", 1)
    prolific.fail(APPROVE, None)
    prolific.fail(APPROVE, 429)
    with pytest.raises(CommandError, match="The first 1 "):
        command("approve", "--yes")
    assert "1 submission, for £0.90" in command("approve", "--yes")
    prolific.catch_up()
    assert prolific.paid == {"p0": REWARD, "p1": REWARD}


def test_an_old_page_approves_only_whom_it_showed_and_who_is_still_owed(study, prolific):
    link, study_id = published(study, prolific)
    _, regretful = (Worker(prolific, study_id, name).finish() for name in ("shown", "regretful"))
    page = Researcher(link).read()
    regretful.leave("RETURNED")
    Worker(prolific, study_id, "later").finish()
    assert "1 other no longer awaited" in page.press("Approve 2 submissions for £1.80").text
    prolific.catch_up()
    assert prolific.paid == {"shown": REWARD}


@pytest.mark.parametrize("button", ["Add", "Approve"])
def test_an_old_page_does_not_pay_a_reward_that_has_gone_up(piloted, prolific, button):
    link, study_id = piloted
    page = Researcher(link).read()
    prolific.studies[study_id]["reward"] += 1
    page.press(*page.offers(button))
    assert page.page.css_first("[role=alert]")
    assert not prolific.sent(f"PATCH|{APPROVE}")


def test_an_old_page_buys_no_place_that_is_no_longer_needed(study, prolific):
    link, study_id = published(study, prolific)
    fill(prolific, study_id)
    exclude(person := study.participants.first())
    page = Researcher(link).read()
    restore(person)
    assert "Nothing was bought" in page.press(*page.offers("Add 1 place")).text
    assert not prolific.sent("PATCH")


def test_a_study_that_was_stopped_is_not_started_again_by_more_places(study, prolific):
    link, study_id = published(study, prolific)
    Worker(prolific, study_id, "only").finish()
    prolific.studies[study_id]["status"] = "AWAITING REVIEW"
    page = Researcher(link).read()
    assert not page.offers("Add")
    assert "4 places at" in page.press("Make the draft", minutes="6", hourly="9").text


def test_the_api_does_all_that_the_page_does(study, prolific, api):
    link, study_id = published(study, prolific, places=2)
    fill(prolific, study_id)
    home = f"/api/v1/studies/pets/links/{link.pk}/prolific/"
    file = SimpleUploadedFile("export.csv", prolific.export(study_id))
    assert api.post(f"{home}export/", {"file": file}).json()["statuses"] == {"AWAITING REVIEW": 2}
    now = api.post(f"{home}sync/").json()
    assert now == api.get(home).json()
    assert (now["offer"]["more"], now["owed"]["price"]) == (3, "£1.80")
    for _ in range(2):
        assert api.post(f"{home}approve/", now["owed"], "json").json()["owed"]["submissions"] == []
    assert api.post(f"{home}approve/", {"submissions": ["x"]}, "json").status_code == 400
    fewer = now["offer"] | {"more": 1, "total": 3}
    assert api.post(f"{home}places/", fewer, "json").json()["places_needed"] == 2
    assert api.post(f"{home}places/", now["offer"], "json").status_code == 409
    drafted = api.post(f"{home}draft/", {"minutes": 6, "hourly": 9}, "json").json()
    assert [(each["status"], each["places"]) for each in drafted["studies"]] == [
        ("ACTIVE", 3),
        ("UNPUBLISHED", 2),
    ]
    assert prolific.sent(APPROVE) == 1


def test_the_commands_print_the_lists_and_read_an_export(study, prolific, command, tmp_path):
    _, study_id = published(study, prolific)
    Worker(prolific, study_id, "done").finish()
    Worker(prolific, study_id, "half").start(1).leave("TIMED-OUT")
    (tmp_path / "export.csv").write_bytes(prolific.export(study_id))
    prolific.requests.clear()
    assert "Owed partial pay: 1" in command("sync", "--export", tmp_path / "export.csv")
    assert prolific.requests == []
    assert command("partial-pay") == "half,0.45\n"
    assert command("bonuses", "--per-answer=0.25", "--after=1") == "done,0.25\n"


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        (400, r"error 400.*No, Token \[the token\]"),
        (401, "does not accept the token"),
        (500, "error 500"),
        ("lost", "did not answer"),
        ("garbled", "not in the form"),
    ],
)
def test_a_reading_that_fails_says_why_and_stores_nothing(piloted, study, prolific, how, reason):
    prolific.fail("GET submissions/", how, times=3)
    with pytest.raises(Refusal, match=reason) as refusal:
        sync(study)
    assert TOKEN not in str(refusal.value)
    assert not Submission.objects.exists()


def test_the_token_follows_neither_a_next_page_nor_a_redirect_elsewhere(study, prolific):
    fill(prolific, published(study, prolific)[1])
    with Prolific() as elsewhere:
        prolific.next_host = elsewhere.url
        sync(study)
        assert Submission.objects.count() == 5
        prolific.fail("GET users/me/", 307)
        with pytest.raises(Refusal, match="307"):
            sync(study)
        elsewhere.shutdown()
    assert elsewhere.requests == []


def test_an_approval_that_could_not_leave_is_still_owed(piloted, study, prolific):
    link, _ = piloted
    sync(study)
    owed = approvals.owed(accounts(link))
    prolific.fail("GET users/me/", 500, times=3)
    with pytest.raises(Refusal):
        approvals.approve(link, owed)
    assert approvals.owed(accounts(link)) == owed


def test_the_token_is_no_way_into_the_accounts_other_studies(piloted, user):
    other = create_study("Other", user)
    default_link(other, "intuition", "prolific", 2)
    with pytest.raises(Refusal, match="leads to no link of this study"):
        sync(other, [piloted[1]])
    assert not Submission.objects.exists()
