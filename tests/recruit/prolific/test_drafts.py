import pytest
from django.core.management import CommandError

from goldstd.models import Link, ProlificStudy
from goldstd.recruit.links import join_url
from tests.factories import add_items

TERMS = ("--images=2", "--minutes=7", "--hourly=10")


@pytest.fixture(autouse=True)
def items(study):
    add_items(study, 4)


def test_a_draft_has_the_address_places_reward_and_every_code(prolific, command, settings):
    settings.GOLDSTD_URL = "http://127.0.0.1:8000"
    said = command("draft", "intuition", *TERMS)
    link, [draft] = Link.objects.get(), prolific.studies.values()
    assert (link.kind, link.comprehension_check, link.attention_checks) == ("prolific", False, 0)
    assert draft["status"] == "UNPUBLISHED"
    assert draft["external_study_url"] == join_url(link)
    assert draft["prolific_id_option"] == "url_parameters"
    # 4 x 5 answers at 2 each. Seven minutes at £10 an hour are 116.7 pence.
    assert (draft["total_available_places"], draft["reward"]) == (10, 117)
    assert draft["estimated_completion_time"] == 7
    codes = draft["completion_codes"]
    assert [(c["code"], c["code_type"], c["actions"][0]["action"]) for c in codes] == [
        (link.completion_code, "COMPLETED", "MANUALLY_REVIEW"),
        (link.no_consent_code, "NO_CONSENT", "REQUEST_RETURN"),
        (link.failed_attention_code, "FAILED_ATTENTION_CHECK", "MANUALLY_REVIEW"),
    ]
    assert "costs £15.60, with Prolific's fee" in said
    assert said.split()[-1].endswith(draft["id"])
    assert "only on this computer" in said
    assert "open the task" in said
    assert not prolific.sent(".*(transition|approve|bonus)")


def test_drafting_again_changes_the_draft_and_keeps_the_researchers_own_edits(prolific, command):
    command("draft", "intuition", *TERMS)
    [draft] = prolific.studies.values()
    own = {
        "name": "Mine",
        "filters": [{"filter_id": "fluent-languages", "selected_values": ["19"]}],
    }
    draft.update(own)
    command("draft", "intuition", "--images=4", "--minutes=6", "--hourly=9", "--attention-checks=1")
    assert len(prolific.studies) == 1
    assert (draft["total_available_places"], draft["reward"]) == (5, 90)
    assert draft["external_study_url"] == join_url(Link.objects.get(attention_checks=1))
    assert {name: draft[name] for name in own} == own


def test_a_draft_that_was_deleted_there_is_made_anew(prolific, command):
    command("draft", "intuition", *TERMS)
    prolific.studies.clear()
    assert "10 places" in command("draft", "intuition", *TERMS)
    assert [each.prolific_id for each in ProlificStudy.objects.all()] == list(prolific.studies)


def test_places_that_are_published_are_not_drafted_again(prolific, command):
    command("draft", "intuition", *TERMS)
    prolific.publish()
    with pytest.raises(CommandError, match="already has will finish the task"):
        command("draft", "intuition", *TERMS)


def test_the_other_tasks_people_are_blocked_once_its_study_is_published(prolific, command):
    command("draft", "intuition", *TERMS)
    assert "other task has a draft too" in command("draft", "context", *TERMS)
    first, second = prolific.studies
    prolific.publish(first)
    command("draft", "context", *TERMS)
    blocklist = {"filter_id": "previous_studies_blocklist", "selected_values": [first]}
    assert prolific.studies[second]["filters"] == [blocklist]


def test_a_project_is_chosen_by_name_and_low_funds_are_pointed_out(prolific, command):
    prolific.balance = 500
    assert "has only £5.00" in command("draft", "intuition", *TERMS, "--project=Second")
    assert [draft["project"] for draft in prolific.studies.values()] == ["j2"]


@pytest.mark.parametrize(
    ("argument", "reason"),
    [
        ("--hourly=5.99", "least that Prolific allows is £6.00"),
        ("--hourly=nan", "--hourly: invalid number"),
        ("--hourly=1200", "“hourly” can be 999 at most"),  # Pence, by mistake.
        ("--minutes=0", "“minutes” must be at least 1"),
        ("--images=0", "Images per person"),
        ("--places=11", "needs only 10 more places"),
        ("--project=Third", "“First” .j1. and “Second”"),
    ],
)
def test_impossible_terms_make_no_draft(prolific, command, argument, reason):
    with pytest.raises(CommandError, match=reason):
        command("draft", "intuition", *TERMS, argument)
    assert not prolific.studies


def test_without_a_token_nothing_is_made_or_sent(prolific, command, monkeypatch):
    monkeypatch.delenv("PROLIFIC_TOKEN")
    with pytest.raises(CommandError, match="PROLIFIC_TOKEN"):
        command("draft", "intuition", *TERMS)
    assert (prolific.requests, Link.objects.count()) == ([], 0)


def test_a_draft_names_the_studys_language_and_says_to_screen_for_it(study, prolific, command):
    assert "screen for" not in command("draft", "intuition", *TERMS)
    [draft] = prolific.studies.values()
    assert "English keywords" in draft["description"]
    study.language_tag = "fi"
    study.save()
    said = command("draft", "intuition", *TERMS)
    assert draft["description"].endswith("type a few Finnish keywords for each.")
    assert "screen for Finnish" in said
    assert "no translation into Finnish" in said
    draft["description"] = "Omin sanoin."
    command("draft", "intuition", *TERMS)
    assert draft["description"] == "Omin sanoin."
