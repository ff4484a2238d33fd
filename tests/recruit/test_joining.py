import pytest
from django.apps import apps
from django.test import Client

from goldstd.collect.ballots import close_task, hold_back
from goldstd.collect.participants import participant_for
from goldstd.models import Answer, Enrolment, Participant
from goldstd.recruit import links, payments
from goldstd.recruit.links import default_link, join_url, save_link, set_state
from goldstd.recruit.people import erase
from goldstd.recruit.texts import revise_consent
from tests.factories import open_context
from tests.recruit.scripted import POOL, WORDS, Script, Visitor, approval_list, opened

UNFILLED = [
    *("", "  ", "{{%PROLIFIC_PID%}}", "{{%25PROLIFIC_PID%25}}", "${e://Field/id}", "%SURVEY_CODE%"),
    *("[ID]", "<id>", "ID", "PROLIFIC_PID", "YOUR_ID", "null", "undefined", "---", "\u200b"),
    *("N/A", "SURVEY_CODE", "NaN"),
]


@pytest.mark.parametrize("placeholder", UNFILLED)
def test_a_blank_or_unfilled_id_makes_no_participant(study, placeholder):
    link = opened(study)
    assert Script(link, placeholder).joined.status_code == 400
    for parameter in ("participant", "PROLIFIC_PID"):
        visitor = Visitor().open(f"/join/{link.code}/?{parameter}={placeholder}")
        assert (visitor.status, visitor.heading) == (400, "Please enter your id")
    visitor.post(f"/join/{link.code}/", {"participant": placeholder, "consent": "yes"})
    assert visitor.status == 400
    assert not Participant.objects.exists()


def test_prolifics_own_link_left_unfilled_explains_itself(study):
    link = opened(study, kind="prolific", images_per_person=2)
    assert "Prolific did not pass on your id" in Visitor().open(join_url(link)).text


def test_a_link_with_no_id_asks_for_one(study):
    visitor = Visitor(opened(study), start=False)
    assert (visitor.status, visitor.heading) == (200, "Please enter your id")


@pytest.mark.parametrize(
    "given", ["7", "Zoë Smith", "a.b@uni.example", "5f3c0a9e", "学生12", "Ida", "Nan"]
)
def test_an_ordinary_id_is_kept_as_it_is(study, given):
    Script(opened(study), f" {given}\u200b")
    assert Participant.objects.get().platform_id == given


def test_a_real_id_beside_a_placeholder_is_used(study):
    address = f"/join/{opened(study).code}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}&participant=p1"
    Visitor().open(address).press("I agree")
    assert Participant.objects.get().platform_id == "p1"


def test_the_same_id_goes_on_where_it_stopped_and_sees_no_earlier_answer(study):
    link = opened(study, images_per_person=3)
    first = Visitor(link, "p1")
    earlier_form = first.form("Send", keyword=["cat", "mat", "hat", "bat", "rat"])
    first.press("Send", keyword=["zebra", *WORDS[1:]])
    second = Visitor().open(f"/join/{link.code}/?PROLIFIC_PID=p1")
    assert second.heading == "Image 2 of 3"
    assert second.page.css_first("img").html == first.page.css_first("img").html
    assert Participant.objects.count() == 1

    seen = second.html + second.post(*earlier_form).html
    assert "zebra" not in seen
    assert Participant.objects.get().pseudonym not in seen
    assert Answer.objects.get().keywords[0] == "zebra"


def test_one_id_is_one_person_in_both_tasks_so_intuition_stays_blind(study):
    intuition = opened(study, items=1)
    open_context(study, {study.items.get(): POOL})
    assert Script(default_link(study, "context"), "p1").answer()
    assert Script(intuition, "p1").next() is None


def test_consent_records_the_version_that_was_read_and_is_stored_once(study):
    link = opened(study)
    reader = Visitor(link, "p1", start=False)
    agreement = reader.form("I agree")
    revise_consent(study, "New <b>terms</b>.")
    reader.post(*agreement)
    reader.post(*agreement)
    later = Visitor(link, "p2", start=False)
    assert "New <b>terms</b>." in later.text
    later.press("I agree")
    assert [e.consent.version for e in Enrolment.objects.order_by("consented")] == [1, 2]


def test_declining_stores_nothing_and_gives_prolifics_code_for_it(study):
    link = opened(study, kind="prolific", images_per_person=2)
    visitor = Visitor(link, "p1", start=False).press("No, thank you")
    assert f"complete?cc={link.no_consent_code}" in visitor.html
    assert link.completion_code not in visitor.html
    assert not Participant.objects.exists()


def test_strangers_on_an_open_invitation_are_different_people(study):
    link = opened(study, kind="open")
    for _ in range(2):
        Visitor(link).answer()
    assert Participant.objects.count() == 2


def test_a_personal_link_admits_only_those_whose_invitation_stands(study):
    link = opened(study, kind="personal")
    ada = study.invitations.create(name="Ada")
    assert Visitor(link, ada.code).heading == "Image 1"
    assert Visitor(link, "someone", start=False).status == 400
    study.invitations.update(revoked=True)
    assert Visitor(link, ada.code, start=False).status == 400


def test_a_paused_link_holds_people_until_it_is_resumed(study):
    link = opened(study, images_per_person=3)
    visitor = Visitor(link, "p1")
    set_state(link, "paused")
    assert visitor.answer().heading == "The study is paused"
    assert "paused" in Visitor(link, "p2", start=False).text
    set_state(link, "active")
    assert visitor.reload().heading == "Image 2 of 3"


def test_revoking_lets_nobody_in_but_pays_those_who_had_started(study):
    link = opened(study, images_per_person=3)
    worker, idler = Visitor(link, "p1"), Visitor(link, "p2", start=False).press("I agree")
    set_state(link, "revoked")
    assert worker.answer().code
    assert not idler.press("Start").code
    assert Visitor(link, "p3", start=False).status == 403


def test_a_class_behind_one_address_all_get_in_and_the_address_is_not_stored(study):
    link = opened(study, items=20)
    client = Client(REMOTE_ADDR="203.0.113.77", headers={"X-Forwarded-For": "203.0.113.77"})
    for n in range(100):
        joined = client.post(f"/join/{link.code}/", {"participant": f"s{n}", "consent": "yes"})
        assert b"Image 1" in client.post(f"{joined.url}instructions/", follow=True).content
    for model in apps.get_models():
        assert "203.0.113" not in str(list(model.objects.values()))


@pytest.mark.parametrize(("first", "again"), [("jsmith", "Jsmith"), ("émile", "ÉMILE")])
def test_an_id_typed_again_with_other_capitals_is_the_same_person(study, first, again):
    link = opened(study, images_per_person=3)
    Visitor(link, first).answer()
    assert Visitor(link, again, start=False).heading == "Image 2 of 3"
    Script(opened(study, items=0), again)
    assert Participant.objects.get().platform_id == first


def test_people_stored_with_ids_that_differ_only_in_capitals_stay_apart(study):
    link = opened(study)
    people = [participant_for(study, name) for name in ("ab", "AB")]
    Script(link, "AB").answer()
    assert [person.answers.count() for person in people] == [0, 1]


@pytest.mark.parametrize("ending", ["paused", "revoked", "closed"])
def test_an_earned_code_can_be_seen_again_whatever_becomes_of_the_link(study, ending):
    link = opened(study)
    earner = Visitor(link, "p1").answer().press("Finish here")
    code = earner.code
    close_task(study, "intuition") if ending == "closed" else set_state(link, ending)
    assert "enter your id to see your code" in Visitor(link, start=False).text
    assert code
    assert earner.reload().code == code
    assert Visitor(link, "newcomer", start=False).status == 403


def test_someone_who_came_back_for_more_gets_their_code_when_the_link_is_paused(study):
    link = opened(study)
    visitor = Visitor(link, "p1").answer().press("Finish here")
    code = visitor.code
    visitor.press("Look for more images")
    set_state(link, "paused")
    assert visitor.answer().code == code


def test_someone_on_a_break_when_the_link_is_revoked_gets_their_code(study):
    link = opened(study, images_per_person=3)
    Visitor(link, "p1").answer()
    set_state(link, "revoked")
    assert Visitor(link, "p1", start=False).answer().code
    assert approval_list(link) == "p1\n"


@pytest.mark.parametrize("before", ["", "OLD"])
def test_a_new_completion_code_is_only_for_those_who_finish_later(study, before):
    link = opened(study, images_per_person=1, completion_code=before)
    early, late = Visitor(link, "early").answer(), Visitor(link, "late")
    given = early.code
    for link.completion_code in ("NEW", "NEWER"):
        save_link(link)
    assert (early.reload().code, late.answer().code) == (given, "NEWER")
    assert f",{given}," in payments.roll(link)


def test_a_revoked_volunteer_gets_no_further_image_and_a_new_address_if_invited_again(study):
    link = opened(study, kind="personal")
    links.invite(study, ["Ada"])
    old = study.invitations.get()
    tab = Visitor(link, old.code)
    links.revoke(old)
    assert tab.answer().heading == "Thank you"
    assert tab.press("Look for more images").heading == "Thank you"

    links.invite(study, ["Ada"])
    assert (tab.reload().status, Visitor(link, old.code, start=False).status) == (404, 400)
    assert Visitor(link, study.invitations.get().code, start=False).heading == "Image 2"
    assert Participant.objects.count() == Answer.objects.count() == 1


@pytest.mark.parametrize("arrives_after", [0, 1, 2])
def test_a_second_person_with_the_same_id_gets_no_code(study, arrives_after):
    link = opened(study, images_per_person=2, completion_code="PAYME")
    first = Visitor(link, "anna")
    for _ in range(arrives_after):
        first.answer()
    second = Visitor(link, "Anna", start=False)
    for _ in range(2 - arrives_after):
        first.answer()
    assert first.code == "PAYME"
    assert "PAYME" not in second.reload().html
    assert "someone else has used this id" in second.text
    assert Script(link, "anna").standing()["code"] is None
    assert "PAYME" not in second.follow("Withdraw").press("Withdraw my answers").html


def test_nor_by_finishing_the_others_work_without_an_answer(study):
    link = opened(study)
    first = Visitor(link, "anna").answer()
    assert not Visitor(link, "anna", start=False).press("Finish here").code
    assert first.reload().code


def test_someone_who_changes_browser_has_the_code_in_both_and_a_third_has_not(study):
    link = opened(study, images_per_person=2)
    phone = Visitor(link, "anna").answer()
    assert Visitor(link, "anna", start=False).answer().code == phone.reload().code is not None
    assert not Visitor(link, "anna", start=False).code


def test_a_platforms_own_id_leads_to_the_code_in_any_browser_and_a_typed_one_does_not(study):
    link = opened(study, images_per_person=1, platform="sona")
    sent = f"/join/{link.code}/?id=4711"
    code = Visitor().open(sent).press("I agree").press("Start").answer().code
    assert Visitor().open(sent).code == code is not None
    assert not Visitor(link, "4711", start=False).code


def test_an_edit_of_the_link_is_for_those_who_consent_later(study):
    link = opened(study, items=4, images_per_person=3)
    early = Visitor(link, "early").answer()
    link.images_per_person = link.attention_checks = 1
    save_link(link)
    assert early.reload().heading == "Image 2 of 3"
    assert early.answer().answer().code
    assert Visitor(link, "late").check(passing=True).heading == "Image 1 of 1"


@pytest.mark.parametrize("closed", [False, True])
def test_an_image_that_is_held_back_is_gone_after_a_reload(study, closed):
    link = opened(study, items=2)
    visitor = Visitor(link, "p1")
    [image], form = visitor.page.css("main img"), visitor.form("Send", keyword=WORDS)
    if closed:
        close_task(study, "intuition")
    hold_back(study, study.items.filter(ballots__assignments__isnull=False))
    assert image.attributes["src"] not in visitor.reload().html
    assert visitor.heading == ("Thank you" if closed else "Image 1")
    assert visitor.client.get(image.attributes["src"]).status_code == 404
    visitor.post(*form)
    assert Answer.objects.count() == 1, "rule 2: their other tab had it open"


def test_an_erased_person_is_told_so(study):
    link = opened(study)
    visitor, script = Visitor(link, "p1"), Script(link, "p1")
    erase(Participant.objects.get())
    assert "erased, that has been done" in visitor.reload().text
    assert "erased, that has been done" in script.standing()["detail"]
