import csv
import io
from itertools import product

import pytest
from django.urls import reverse

from goldstd.collect.participants import exclude, withdraw
from goldstd.core.errors import Refusal
from goldstd.models import Answer, Assignment, Promise, QuestionReply, WithdrawalRequest
from goldstd.recruit.links import default_link
from goldstd.recruit.people import erase
from goldstd.recruit.questions import as_lines, choice_counts, from_lines, replace_questions
from goldstd.recruit.texts import current_consent, revise_consent
from tests.factories import open_context
from tests.recruit.scripted import POOL, Script, Visitor, opened

LINES = "First language?\n- Spanish\n- Catalan\n- Basque\n\nYour job?"
ASKED = "/api/v1/participation/questions/"


def ask(study, lines=LINES):
    """The ids of the questions, as the keys of replies."""
    replace_questions(study, from_lines(lines))
    return [str(each.pk) for each in study.questions.exclude(place=None)]


def send(person, replies):
    return person.client.post(ASKED, {"replies": replies}, "json").status_code


def consenting(link, name):
    return Visitor(link, name, start=False).press("I agree")


def downloaded(researcher, study):
    content = researcher.get(reverse("question-replies", args=[study.name])).content
    assert content.startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    return [(row["question"], row["reply"]) for row in rows]


def test_the_pages_ask_once_across_tasks_and_before_any_seat_or_clock(study):
    link, (language, job) = opened(study, images_per_person=2), ask(study)
    person = consenting(link, "p1")
    assert person.heading == "About you"
    assert not Assignment.objects.exists()
    assert not Promise.objects.exists()
    person.press("Continue", **{language: "Catalan", job: " médica "})
    assert person.heading == "Instructions"
    assert [each.text for each in QuestionReply.objects.order_by("pk")] == ["Catalan", "médica"]
    open_context(study, dict.fromkeys(study.items.all(), POOL))
    assert consenting(default_link(study, "context"), "P1").heading == "Instructions"


def test_someone_who_replies_to_nothing_goes_on_and_is_not_asked_again(study):
    link, _ = opened(study), ask(study)
    assert consenting(link, "p1").press("Continue").reload().heading == "Instructions"
    person = Script(link, "p2")
    assert send(person, {}) == 204
    assert person.client.get(ASKED).json() == []
    assert {each.text for each in QuestionReply.objects.all()} == {""}


def test_nobody_is_asked_while_they_hold_an_image(study):
    link = opened(study)
    Script(link, "p1").next()
    ask(study)
    assert consenting(default_link(study, "intuition", "generic", 2), "p1").heading != "About you"


def test_the_api_asks_and_a_program_that_knows_no_questions_still_works(study):
    link, (language, job) = opened(study), ask(study)
    person = Script(link, "p1")
    assert person.client.get(ASKED).json() == [
        {
            "id": int(language),
            "text": "First language?",
            "choices": ["Spanish", "Catalan", "Basque"],
        },
        {"id": int(job), "text": "Your job?", "choices": []},
    ]
    for bad in ({language: "Welsh"}, {job: "x" * 201}, {job: 3}, {"0": "x"}, ["x"]):
        assert send(person, bad) == 400
    assert not QuestionReply.objects.exists()
    sent = [send(person, {language: each}) for each in ("Basque", "Basque", "Spanish")]
    assert sent == [204, 204, 409]
    assert QuestionReply.objects.get().text == "Basque"
    assert len(Script(link, "p2").answer_all()) == 3


def test_a_reply_keeps_the_wording_that_was_read_whatever_is_edited(study, researcher):
    link, (language, job) = opened(study), ask(study)
    slow = consenting(link, "p1")
    reworded = ask(study, "Second language?\n- Catalan\n- Spanish")
    slow.press("Continue", **{language: "Spanish", job: "nurse"})
    send(Script(link, "p2"), {reworded[0]: "Catalan"})
    assert sorted(downloaded(researcher, study)) == [
        ("First language?", "Spanish"),
        ("Second language?", "Catalan"),
        ("Your job?", "nurse"),
    ]
    assert (
        researcher.get(reverse("questions", args=[study.name])).text.count("no longer asked") == 2
    )
    assert ask(study) == [language, job]


def test_replies_are_text_and_leave_with_their_person(study, researcher):
    link, (_, job) = opened(study), ask(study)
    for name, reply in {
        "a": "=1+1",
        "b": "<b>cook",
        "c": "pilot",
        "d": "judge",
        "e": "vet",
    }.items():
        assert send(Script(link, f"person-{name}"), {job: reply}) == 204
    _, excluded, withdrawn, asking, erased = study.participants.order_by("pk")
    exclude(excluded)
    withdraw(withdrawn)
    WithdrawalRequest.objects.create(participant=asking)
    erase(erased)
    assert sorted(reply for _, reply in downloaded(researcher, study)) == ["'=1+1", "<b>cook"]
    page = researcher.get(reverse("questions", args=[study.name])).text
    assert "&lt;b&gt;cook" in page
    assert not any(word in page for word in ("pilot", "judge", "person-"))
    for person, word, shown in [(excluded, "cook", True), (withdrawn, "pilot", False)]:
        theirs = researcher.get(reverse("participant", args=[study.name, person.pseudonym]))
        assert (word in theirs.text) == shown
    assert not QuestionReply.objects.filter(text="vet").exists()


def test_a_release_has_no_group_under_five_even_by_subtraction(study):
    link, (language, job) = opened(study, items=5), ask(study)
    for n in range(21):
        person = Script(link, f"p{n}")
        send(person, {language: "", job: "nurse"})
        person.answer()
    replies = list(QuestionReply.objects.filter(question=language).order_by("pk"))

    def told(spanish, catalan, basque):
        texts = ["Spanish"] * spanish + ["Catalan"] * catalan + ["Basque"] * basque + [""] * 21
        for reply, text in zip(replies, texts, strict=False):
            reply.text = text
        QuestionReply.objects.bulk_update(replies, ["text"])
        return [(each["counts"], each["others"]) for each in choice_counts(study)]

    assert told(11, 5, 5) == [({"Spanish": 11, "Catalan": 5, "Basque": 5}, 0)]
    assert told(15, 3, 3) == [({"Spanish": 15}, 6)]
    assert told(14, 6, 1) == [({"Spanish": 14}, 7)]  # 21 - 14 - 6 would give the one away.
    assert told(14, 6, 0) == [({"Spanish": 14}, 7)]  # And so for one who did not reply.
    assert told(20, 1, 0) == told(4, 4, 4) == []
    for sizes in product((0, 4, 5, 7), repeat=3):
        for counts, others in told(*sizes):
            assert sum(counts.values()) + others == 21
            assert min(counts.values()) >= 5
            assert others not in range(1, 5)
    told(5, 16, 0)
    withdraw(replies[0].participant)
    assert choice_counts(study) == []
    Answer.objects.filter(participant__replies__text="Spanish").update(status="surplus")
    assert [(each["counts"], each["others"]) for each in choice_counts(study)] == [
        ({"Catalan": 16}, 0)
    ]


def test_those_who_were_never_asked_hide_no_small_group(study):
    link = opened(study, items=5)
    for n in range(6):
        Script(link, f"early{n}").answer()
    language, _ = ask(study)
    for n, choice in enumerate(["Spanish"] * 6 + ["Catalan"] * 5 + ["Basque"]):
        person = Script(link, f"p{n}")
        send(person, {language: choice})
        person.answer()
    # Six agreed to the first consent text, so seven others would give the one away.
    [told] = choice_counts(study)
    assert (told["counts"], told["others"]) == ({"Spanish": 6}, 12)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("\n".join(f"Question {n}?" for n in range(11)), "10 entries at most"),
        ("Age?\nAge?", "twice"),
        ("Age?\n- Old\n-  Old", "the same one twice"),
        ("Age?\n- Old\n-", "empty choice"),
        ("- Old\n- Young", "looks like a choice"),
        ("x" * 301, "300 characters"),
    ],
)
def test_bad_questions_are_refused_and_change_nothing(study, lines, cause):
    ask(study)
    with pytest.raises(Refusal, match=cause):
        ask(study, lines)
    assert as_lines(study) == LINES


def test_the_page_and_the_api_write_the_same_questions(study, researcher, api):
    researcher.post(reverse("questions", args=[study.name]), {"questions": "Age?\r\n•Old\r\nJob?"})
    address = f"/api/v1/studies/{study.name}/questions/"
    read = api.get(address).json()
    assert read["questions"] == [
        {"text": "Age?", "choices": ["Old"]},
        {"text": "Job?", "choices": []},
    ]
    read["questions"].reverse()
    assert api.put(address, read, "json").json() == read
    assert study.questions.count() == 2
    assert api.get(f"{address}replies/").status_code == 200
    assert api.put(address, {"questions": []}, "json").json() == {"questions": []}


def test_the_preview_asks_them_and_stores_nothing(study, researcher):
    opened(study)
    ask(study)
    visitor = Visitor(user=study.owner)
    visitor.open(reverse("preview", args=[study.name, "intuition", "consent"])).press("I agree")
    assert "First language?" in visitor.text
    assert visitor.press("Continue").heading == "Instructions"
    assert not QuestionReply.objects.exists()


def test_the_default_consent_comes_to_mention_replies_and_an_edited_one_stays(study, researcher):
    earlier = current_consent(study).text
    ask(study)
    assert "We store your replies" in current_consent(study).text
    assert study.consents.get(version=1).text == earlier
    collect = reverse("collect", args=[study.name])
    assert "general consent text" in researcher.get(collect).text
    revise_consent(study, "Our own words.")
    assert "general consent text" not in researcher.get(collect).text
    ask(study, "Age?")
    assert current_consent(study).text == "Our own words."
