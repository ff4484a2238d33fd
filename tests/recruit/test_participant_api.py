import io

import pytest
from django.db import OperationalError
from PIL import Image
from rest_framework.test import APIClient

from goldstd.collect.ballots import close_task
from goldstd.models import Answer, Participant, Report
from goldstd.recruit.joining import join
from goldstd.recruit.links import default_link, set_state
from tests.factories import open_context
from tests.recruit.scripted import POOL, WORDS, Script, opened


def test_an_assignment_has_just_the_promised_fields_and_comes_again_until_answered(study):
    person = Script(opened(study), "p1")
    assignment = person.next()
    assert set(assignment) == {"id", "task", "image", "candidates"}
    assert (assignment["task"], assignment["candidates"]) == ("intuition", [])
    assert person.next() == assignment
    assert person.put(assignment, WORDS).status_code == 200
    assert person.next()["id"] != assignment["id"]


def test_the_image_loads_without_a_token_but_only_with_its_secret(study, client):
    address = Script(opened(study), "p1").next()["image"]
    assert Image.open(io.BytesIO(client.get(address).content)).size == (320, 280)
    assert client.get(address[:-25] + "0" * 24 + "/").status_code == 404


def test_a_repeated_answer_is_stored_once_and_a_different_one_is_refused(study):
    person = Script(opened(study), "p1")
    assignment = person.answer()
    assert person.put(assignment, WORDS).status_code == 200
    refused = person.put(assignment, ["cat", "mat", "hat", "bat", "rat"])
    assert refused.status_code == 409
    assert "dog" not in refused.content.decode()
    assert Answer.objects.get().keywords == WORDS
    assert person.standing()["answered"] == 1


@pytest.mark.parametrize(
    "keywords",
    [WORDS[:4], [*WORDS, "sky"], [*WORDS[:4], "Dogs"], "dog", None, [1, 2, 3, 4, 5], [WORDS]],
)
def test_an_invalid_answer_gets_400_and_leaves_the_assignment_open(study, keywords):
    person = Script(opened(study), "p1")
    assignment = person.next()
    assert person.put(assignment, keywords).status_code == 400
    assert person.next() == assignment


def test_a_study_may_ask_for_another_number_of_keywords(study):
    study.keywords_per_answer = 2
    study.save()
    person = Script(opened(study), "p1")
    assert person.put(person.next(), WORDS).status_code == 400
    assert person.put(person.next(), WORDS[:2]).status_code == 200


def test_the_pool_is_shuffled_for_each_person_and_no_ticks_is_an_answer(study):
    link = opened(study, "context", items=1)
    people = [Script(link, f"p{n}") for n in range(4)]
    orders = [person.answer([])["candidates"] for person in people]
    assert len({tuple(order) for order in orders}) == 4
    assert all(sorted(order) == POOL for order in orders)
    assert [answer.keywords for answer in Answer.objects.all()] == [[]] * 4


def test_the_text_is_sent_only_for_context_and_only_if_the_study_asks(study):
    context, intuition = opened(study, "context"), opened(study, items=0)
    assert "text" not in Script(context, "p1").next()
    study.show_text = True
    study.save()
    assert "chased a ball" in Script(context, "p1").next()["text"]
    assert "text" not in Script(intuition, "p2").next()


@pytest.mark.parametrize(
    "body", [{"participant": "p1"}, {"participant": "p1", "consent": False}, []]
)
def test_nobody_joins_without_consent(study, body):
    reply = APIClient().post(f"/api/v1/join/{opened(study).code}/", body, "json")
    assert reply.status_code == 400
    assert not Participant.objects.exists()


def test_a_token_opens_only_its_own_assignments_in_its_own_task(study, api):
    link = opened(study)
    open_context(study, dict.fromkeys(study.items.all(), POOL))
    person = Script(link, "p1")
    assignment = person.next()
    assert Script(link, "p2").put(assignment, WORDS).status_code == 404
    assert Script(default_link(study, "context"), "p1").put(assignment, WORDS).status_code == 404
    assert person.put({"id": 10**30}, WORDS).status_code == 404
    assert person.client.get(f"/api/v1/studies/{study.name}/jobs/").status_code == 401
    assert api.post("/api/v1/assignments/").status_code == 401
    assert APIClient().post("/api/v1/assignments/").status_code == 401


@pytest.mark.parametrize("event", ["paused", "revoked", "closed"])
def test_an_image_that_is_out_can_be_answered_whatever_happens_to_the_link(study, event):
    link = opened(study)
    person = Script(link, "p1")
    assignment = person.next()
    close_task(study, "intuition") if event == "closed" else set_state(link, event)
    assert person.next() == assignment
    assert person.put(assignment, WORDS).status_code == 200
    assert Answer.objects.get().status == "counted"
    assert person.next() is None
    assert Script(link, "p2").joined.status_code == 403


def test_the_code_comes_with_the_last_answer_and_no_sooner(study):
    person = Script(opened(study, images_per_person=2, completion_code="WELLDONE"), "p1")
    person.answer()
    assert person.standing()["code"] is None
    person.answer()
    assert person.standing()["code"] == "WELLDONE"
    assert person.next() is None


@pytest.mark.parametrize("check", [{"attention_checks": 1}, {"comprehension_check": True}])
def test_the_api_is_no_way_around_a_links_checks(study, check):
    link = opened(study, images_per_person=2)
    study.links.update(**check)
    link.refresh_from_db()
    by_its_pages = Script(link, "p1")
    by_its_pages.client.credentials(HTTP_AUTHORIZATION=f"Bearer {join(link, 'p1')}")
    assert Script(link, "p2").joined.status_code == 403
    assert by_its_pages.client.post("/api/v1/assignments/").status_code == 403


def test_reporting_and_withdrawing_work_through_the_api(study):
    person = Script(opened(study), "p1")
    broken = person.next()
    address = f"/api/v1/assignments/{broken['id']}/report/"
    assert person.client.post(address, {"reason": "broken"}, "json").status_code == 204
    assert person.answer()["id"] != broken["id"]
    assert person.client.post("/api/v1/participation/withdraw/").status_code == 204
    assert (Report.objects.get().reason, Answer.objects.get().status) == ("broken", "excluded")
    assert person.next() is None


def test_a_full_disk_is_503_and_the_same_answer_goes_in_afterwards(study, monkeypatch):
    def full_disk(ballot_id):
        raise OperationalError("database or disk is full")

    person = Script(opened(study), "p1")
    person.client.raise_request_exception = False
    assignment = person.next()
    with monkeypatch.context() as patch:
        patch.setattr("goldstd.collect.answers.recount", full_disk)
        assert person.put(assignment, WORDS).status_code == 503
    assert not Answer.objects.exists()
    assert person.put(assignment, WORDS).status_code == 200
    assert person.standing()["answered"] == 1


def test_a_simulated_study_takes_nobody(study):
    link = opened(study)
    study.simulated = True
    study.save()
    assert Script(link, "p1").joined.status_code == 403
    assert not Participant.objects.exists()


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 5000], ids=len)
def test_a_body_that_is_no_json_object_gets_400(study, body):
    person = Script(opened(study), "p1")
    address = f"/api/v1/assignments/{person.next()['id']}/answer/"
    reply = person.client.put(address, body, content_type="application/json")
    assert (reply.status_code, reply.json()["detail"][:4]) == (400, "Send")
    assert person.client.post(address).status_code == 405
    assert APIClient().put(address).status_code == 401
