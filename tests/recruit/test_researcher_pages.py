import pytest
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from goldstd.collect.ballots import hold_back, task_progress
from goldstd.models import Answer, Assignment, Briefing, Enrolment, Link, Participant
from goldstd.recruit.links import default_link
from goldstd.recruit.planning import plan
from goldstd.recruit.tasks import open_task
from goldstd.recruit.texts import briefing_for, current_consent, revise_consent
from goldstd.web.access import create_study
from tests.factories import add_item, add_items, add_run, answer
from tests.recruit.scripted import WORDS, Script, Visitor, opened

PLATFORM_ID = "5f3c0a9e7b1d4c2a8e6f0b13"


def at(name, study, *arguments):
    return reverse(name, args=[study.name, *arguments])


def text(response):
    assert response.status_code == 200
    return " ".join(LexborHTMLParser(response.content).css_first("main").text().split())


@pytest.fixture
def busy(study):
    """A Prolific link on which one person has reported an image and finished."""
    link = opened(study, kind="prolific", images_per_person=2)
    Visitor(link, PLATFORM_ID).press("Report and move on", reason="broken").answer().answer()
    return link


def every_page(study, link):
    person = study.participants.get().pseudonym
    shows = ("flagged", "excluded", "intuition-time", "context-agreement", "nonsense")
    return [
        *(at(name, study) for name in ("collect", "plan", "consent", "reports", "participants")),
        *(f"{at('participants', study)}?show={show}&page=x" for show in shows),
        *(at(name, study, "intuition") for name in ("task-progress", "briefing", "link-new")),
        *(at(name, study, link.pk) for name in ("link", "link-edit", "preview")),
        *(at(name, study, person) for name in ("participant", "participant-erase")),
    ]


def test_a_platform_id_is_in_the_payment_lists_and_on_no_page(study, busy, researcher, work):
    researcher.get(at("participants", study))
    work()
    for address in every_page(study, busy):
        page = researcher.get(address)
        assert page.status_code == 200, address
        assert PLATFORM_ID not in page.content.decode(), address
    for name in ("link-approvals", "link-bonuses", "link-everyone"):
        listed = researcher.get(at(name, study, busy.pk), {"per_answer": "0.1"})
        assert PLATFORM_ID in listed.content.decode()


def test_nobody_else_reaches_these_pages(study, busy, client, django_user_model):
    addresses = [*every_page(study, busy), at("link-approvals", study, busy.pk)]
    assert {client.get(address).status_code for address in addresses} == {302}
    stranger = django_user_model.objects.create_user("stranger")
    client.force_login(stranger)
    assert {client.get(address).status_code for address in addresses} == {404}
    theirs = create_study("Theirs", stranger)
    assert client.get(at("link-approvals", theirs, busy.pk)).status_code == 404


def test_a_task_is_opened_by_a_worker_and_closed_at_once(study, researcher, work):
    add_items(study, 2)
    researcher.post(at("task-open", study, "intuition"))
    assert not task_progress(study, "intuition").is_open
    work()
    assert "0 of 10 answers" in text(researcher.get(at("collect", study)))
    researcher.post(at("task-close", study, "intuition"))
    assert not task_progress(study, "intuition").is_open


def test_a_new_prolific_link_shows_what_to_paste_and_the_places_to_buy(study, researcher):
    opened(study, items=4)
    address = at("link-new", study, "intuition") + "?kind=prolific"
    terms = {"images_per_person": 2, "attention_checks": 3, "failures_to_stop": 2}
    assert "at least the number of checks" in text(researcher.post(address, terms))
    terms |= {"attention_checks": 1, "completion_code": " C1ABCDEF "}
    page = text(researcher.post(address, terms, follow=True))
    link = Link.objects.get(kind="prolific")
    assert f"/join/{link.code}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}&" in page
    assert "Completion codeC1ABCDEF" in page
    assert "Places still needed10" in page


def test_a_revoked_link_cannot_be_resumed(study, busy, researcher):
    for verb, state in [("pause", "paused"), ("revoke", "revoked"), ("resume", "revoked")]:
        researcher.post(at(f"link-{verb}", study, busy.pk))
        assert Link.objects.get().state == state


def test_a_person_is_found_excluded_restored_and_erased(study, busy, researcher):
    page = researcher.post(at("participant-find", study), {"id": PLATFORM_ID}).url
    for verb, status in [("exclude", "excluded"), ("restore", "counted")]:
        researcher.post(f"{page}{verb}/")
        assert {answer.status for answer in Answer.objects.all()} == {status}
    researcher.get(f"{page}erase/")
    assert Participant.objects.exists()
    researcher.post(f"{page}erase/")
    assert not Answer.objects.exists()


def test_a_reported_image_that_is_held_back_goes_to_nobody_else(study, busy, researcher):
    report = study.reports.get()
    researcher.post(at("hold-back", study, report.assignment.ballot.item_id))
    assert len(Script(default_link(study, "intuition"), "p3").answer_all()) == 2
    assert report.assignment.ballot.assignments.count() == 1


def test_invited_people_get_addresses_that_work(study, researcher):
    link = opened(study, kind="personal")
    invite = at("link-invite", study, link.pk)
    page = researcher.post(invite, {"names": "Ada\r\n\r\n Grace \r\n"}, follow=True)
    addresses = [code.text() for code in LexborHTMLParser(page.content).css("td code")]
    assert [Visitor().open(a).heading for a in addresses] == ["Before you take part"] * 2
    refused = researcher.post(invite, {"names": "Kim\nLee\nKim"})
    assert "“Kim” is there twice" in text(refused)
    assert LexborHTMLParser(refused.content).css_first("#names").text() == "Kim\nLee\nKim"


def test_edited_instructions_are_shown_with_an_example_that_nobody_is_asked_about(
    study, researcher
):
    link, example = opened(study), add_item(study, "spare", split="train")
    edit = {"instructions": "Name <i>things</i>.", "example": "Like so.", "question": "What?"}
    edit |= {"right_answer": "Things", "wrong_answers": "Moods\nColours"}
    address = at("briefing", study, "intuition")
    assert "cannot be the example" in text(
        researcher.post(address, edit | {"example_key": "item0"})
    )
    for _ in range(2):
        researcher.post(address, edit | {"example_key": "spare"})
    assert Briefing.objects.get().example_item == example

    visitor = Visitor(link, "p1", start=False).press("I agree")
    image = visitor.page.css_first("img").attributes["src"]
    assert "Name <i>things</i>." in visitor.text
    assert visitor.client.get(image).content == example.read_image()
    study.items.update(split="test")
    assert "Like so." not in visitor.reload().text
    assert visitor.client.get(image).status_code == 404


def test_the_default_instructions_follow_the_number_of_keywords(study):
    study.keywords_per_answer = 3
    briefing = briefing_for(study, "intuition")
    assert "three different keywords" in briefing.instructions
    assert briefing.example.endswith("sailing boat, sea, lighthouse.")


@pytest.mark.parametrize("task", ["intuition", "context"])
def test_a_preview_goes_through_everything_and_stores_nothing(study, user, task):
    checks = {"comprehension_check": True, "attention_checks": 1}
    link = opened(study, task, kind="prolific", images_per_person=2, **checks)
    briefing = briefing_for(study, task)
    visitor = Visitor(user=user).open(at("preview", study, link.pk, "consent")).press("I agree")
    assert "one more try" in visitor.press("Start", choice="Wrong").text
    assert visitor.press("Start", choice=briefing.right_answer).heading == "Image 1 of 2"
    assert visitor.press("Send").status == 400
    visitor.answer().press("Report and move on", reason="broken").check(passing=True)
    assert visitor.code == link.completion_code
    assert visitor.follow("Withdraw").press("Withdraw my answers").heading == "You have withdrawn"
    assert not any(model.objects.exists() for model in (Participant, Enrolment, Assignment))
    assert {ballot.claimed for ballot in study.ballots.all()} == {0}


def test_a_task_can_be_previewed_before_it_opens(study, user):
    add_items(study, 1)
    visitor = Visitor(user=user).open(at("preview", study, "context"))
    assert "stand in for the pool" in visitor.text
    assert visitor.answer().code == "PREVIEW"


def test_the_participants_table_costs_the_same_queries_for_many_people(
    study, researcher, work, django_assert_max_num_queries
):
    link = opened(study, items=5)
    for n in range(25):
        Script(link, f"p{n}").answer(WORDS)
    researcher.get(at("participants", study))
    work()
    with django_assert_max_num_queries(12):
        assert "25 people" in text(researcher.get(at("participants", study)))


def on_page(researcher, address, button, **entered):
    """What pressing a button would send, with the page as it is now."""
    page = LexborHTMLParser(researcher.get(address).content)
    [form] = [f for f in page.css("main form") if button in [b.text() for b in f.css("button")]]
    fields = {
        c.attributes["name"]: c.attributes.get("value") or ""
        for c in form.css("input[name]:not([type=checkbox])")
    }
    fields |= {area.attributes["name"]: area.text() for area in form.css("textarea")}
    return form.attributes.get("action") or address, fields | entered


def test_a_form_opened_earlier_undoes_no_colleagues_change(study, researcher):
    link = opened(study, images_per_person=3)
    edits = [
        (at("link-edit", study, link.pk), {"images_per_person": "7"}, {"name": "Class"}),
        (at("briefing", study, "intuition"), {"question": "Why?"}, {"example": "Like so."}),
        (at("consent", study), {"text": "Theirs."}, {}),
    ]
    for address, *changes in edits:
        for sent in [on_page(researcher, address, "Save", **change) for change in changes]:
            assert researcher.post(*sent).status_code == 302
    assert Link.objects.values_list("images_per_person", "name").get() == (7, "Class")
    assert Briefing.objects.values_list("question", "example").get() == ("Why?", "Like so.")
    assert current_consent(study).text == "Theirs."

    mine = on_page(researcher, at("consent", study), "Save", text="Mine.")
    revise_consent(study, "Newer.")
    assert "Nothing was saved" in text(researcher.post(*mine))
    assert current_consent(study).text == "Newer."


def test_a_new_link_sent_twice_is_one_link(study, researcher):
    address = at("link-new", study, "intuition") + "?kind=prolific"
    sent = on_page(researcher, address, "Make the link")
    assert researcher.post(*sent).url == researcher.post(*sent).url
    researcher.post(*on_page(researcher, address, "Make the link"))
    assert Link.objects.count() == 2


def test_an_old_page_cannot_turn_down_a_withdrawal_that_it_did_not_show(study, researcher):
    link = opened(study)
    Script(link, "p1").answer()
    address = at("participant", study, Participant.objects.get().pseudonym)
    excluding = on_page(researcher, address, "Exclude their answers")
    for _ in range(2):
        assert "Nothing was changed" not in text(researcher.post(*excluding, follow=True))
    restoring = on_page(researcher, address, "Restore their answers")
    Script(link, "p1").client.post("/api/v1/participation/withdraw/")
    assert "Nothing was changed" in text(researcher.post(*restoring, follow=True))
    assert Answer.objects.get().status == "excluded"


def test_an_old_page_does_not_reopen_a_task_to_include_new_items(study, researcher, work):
    opened(study)
    researcher.post(at("task-close", study, "intuition"))
    researcher.post(at("task-open", study, "intuition"), {"include": ""})
    work()
    assert not task_progress(study, "intuition").is_open


def test_an_image_can_be_released_after_its_reporter_is_erased(study, busy, researcher):
    researcher.post(at("hold-back", study, study.reports.get().assignment.ballot.item_id))
    erasing = at("participant-erase", study, Participant.objects.get().pseudonym)
    for _ in range(2):
        assert researcher.post(erasing).url == at("participants", study)
    assert task_progress(study, "intuition").offered == 2
    researcher.post(*on_page(researcher, at("reports", study), "Hand it out again"))
    assert task_progress(study, "intuition").offered == 3


def test_a_photo_with_no_pool_is_not_planned_for_or_previewed(study, user, researcher, work):
    photo, held, page = add_item(study, "photo", title="", text=""), *add_items(study, 2)
    add_run(study, "one", {held: ["cat"], page: ["dog"]})
    hold_back(study, study.items.filter(pk=held.pk))
    assert [plan(study, task, 1).answers_needed for task in ("intuition", "context")] == [10, 5]
    work(open_task(study, "context"))
    assert "1 image is not in this task" in text(researcher.get(at("collect", study)))
    for task, item in [("intuition", photo), ("context", page)]:
        visitor = Visitor(user=user).open(at("preview", study, task))
        assert at("item-image", study, item.pk) in visitor.html
        assert "stand in" not in visitor.text


def test_imported_people_are_told_apart_and_leave_the_other_images_in_the_plan(study, researcher):
    described, _ = add_items(study, 2)
    answer(described, "intuition", ["dog"], ["dog", "ball"])
    Answer.objects.update(description="A dog with a ball.")
    assert plan(study, "intuition", 1).answers_needed == 3 + 5
    person = at("participant", study, Participant.objects.first().pseudonym)
    assert "Extracted from “A dog with a ball.”" in text(researcher.get(person))
    Script(opened(study, items=0), "live")
    for show, people in [("imported", "2 people"), ("recruited", "1 person")]:
        assert people in text(researcher.get(at("participants", study), {"show": show}))


def test_the_bonus_list_shows_its_total_and_takes_the_amount_in_the_box(study, busy, researcher):
    Script(busy, "second").answer_all()
    page = researcher.get(at("link", study, busy.pk), {"per_answer": "0.10", "after": "0"})
    assert "At 0.1 an answer, 2 people get 0.40 in total" in text(page)
    button = LexborHTMLParser(page.content).css_first("form:has(#per_answer) [formaction]")
    download, sent = button.attributes["formaction"], {"per_answer": "0.25", "parts": 1, "part": 1}
    assert researcher.get(download, sent).text == f"{PLATFORM_ID},0.50\nsecond,0.50\n"
    assert "Content-Disposition" not in researcher.get(download, sent | {"parts": 2})


def test_excluding_someone_under_way_pays_them_as_the_page_says(study, researcher):
    link = opened(study, images_per_person=3)
    visitor = Visitor(link, "p1")
    page = at("participant", study, Participant.objects.get().pseudonym)
    said = text(researcher.post(f"{page}exclude/", follow=True))
    assert "they get the completion code after the image that they have open" in said
    assert visitor.answer().code
    assert researcher.get(at("link-approvals", study, link.pk)).text == "p1\n"


@pytest.mark.parametrize(("passes", "ended"), [((0, 1, 1), False), ((0, 1, 0), True)])
def test_the_preview_allows_as_many_failed_checks_as_the_link_does(study, user, passes, ended):
    link = opened(study, images_per_person=3, attention_checks=3, failures_to_stop=2)
    visitor = Visitor(user=user).open(at("preview", study, link.pk) + "check/1/")
    for passing in passes:
        visitor.check(passing=passing)
    assert ("ended early" in visitor.text, bool(visitor.code)) == (ended, not ended)


def test_a_pasted_answer_is_flagged_and_the_consent_text_says_so(study, researcher, work):
    link = opened(study)
    assert "whether you pasted" in Visitor(link, "p0", start=False).text
    Script(link, "typist").answer()
    paster = Script(link, "paster")
    address = f"/api/v1/assignments/{paster.next()['id']}/answer/"
    assert (
        paster.client.put(address, {"keywords": WORDS, "pasted": "no"}, "json").status_code == 400
    )
    paster.client.put(address, {"keywords": WORDS, "pasted": True}, "json")
    researcher.get(at("participants", study))
    work()
    flagged = text(researcher.get(at("participants", study), {"show": "flagged"}))
    assert Participant.objects.get(platform_id="paster").pseudonym in flagged
    assert "1 person" in flagged
    assert "pasted" not in text(researcher.get(at("collect", study)))
    revise_consent(study, "Our own terms.")
    assert "does not seem to say so" in text(researcher.get(at("collect", study)))


@pytest.mark.parametrize(("tag", "told"), [("fi", True), ("es-MX", False), ("en", False)])
def test_whoever_makes_a_link_is_told_if_its_pages_will_be_english(
    study, researcher, api, tag, told
):
    study.language_tag = tag
    study.save()
    form = text(researcher.get(at("link-new", study, "intuition")))
    made = api.post(f"/api/v1/studies/{study.name}/links/", {"task": "intuition"}, "json").json()
    page = text(researcher.get(at("link", study, made["id"])))
    assert {"no translation" in each for each in (form, page, str(made["warnings"]))} == {told}
