"""Links for platforms other than Prolific."""

import pytest

from goldstd.core.errors import Refusal
from goldstd.models import Link
from goldstd.recruit.links import join_url, save_link
from tests.recruit.scripted import Visitor, opened

SONA = "https://lab.sona-systems.example/webstudy_credit.aspx?experiment_id=7&credit_token=abc"


def way_back(page):
    return [a.attributes["href"] for a in page.page.css("a.button") if "Return to" in a.text()]


def finished(link, query):
    person = Visitor().open(f"/join/{link.code}/?{query}").press("I agree").press("Start")
    assert "example" not in person.html.replace("example.svg", ""), "the way back grants credit"
    return person.answer()


def test_sona_fills_the_id_and_gets_it_back(study, user):
    opened(study, items=1)
    page = Visitor(user=user).open("/studies/pets/collect/intuition/new-link/?kind=sona")
    page.press("Make the link", images_per_person=1, attention_checks=0, failures_to_stop=2)
    link = Link.objects.get(platform="sona")
    assert join_url(link).endswith("/?id=%SURVEY_CODE%")
    assert "paste its completion URL" in page.text
    pasted = {"return_url": f"{SONA}&survey_code=XXXX", "images_per_person": 1}
    page.follow("Edit").press("Save", **pasted, attention_checks=0, failures_to_stop=2)

    assert way_back(finished(link, "id=30412")) == [f"{SONA}&survey_code=30412"]
    assert Visitor().open(f"/join/{link.code}/?id=%25SURVEY_CODE%25").status == 400
    declined = Visitor().open(f"/join/{link.code}/?id=5").press("No, thank you")
    assert "sona-systems" not in declined.html


def test_connect_adds_its_own_parameter(study):
    redirect = "https://connect.example/participant/project/1A/complete"
    link = opened(study, items=1, platform="connect", return_url=redirect)
    assert join_url(link).endswith(f"/{link.code}/")
    person = finished(link, "participantId=A1B2&assignmentId=9&projectId=8")
    assert way_back(person) == [redirect]
    assert "Return to CloudResearch Connect" in person.text
    assert study.participants.get().platform_id == "A1B2"


def test_any_platform_can_be_named_and_an_id_stays_one_value(study):
    address = "https://panel.example/done?who={id}&proof={code}"
    link = opened(study, items=1, id_parameter="worker", return_url=address)
    person = finished(link, "worker=a%26proof%3Db")
    assert way_back(person) == [f"https://panel.example/done?who=a%26proof%3Db&proof={person.code}"]


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        ({"return_url": "javascript:alert(1)"}, "whole web address"),
        ({"return_url": "panel.example/done"}, "whole web address"),
        ({"return_url": "https://{id}.example/"}, "after the host"),
        ({"return_url": "https://panel.example/?who={ID}"}, "nothing else in braces"),
        ({"id_parameter": "a b"}, "only letters"),
        ({"platform": "sona", "return_url": SONA}, "survey_code=XXXX"),
        ({"kind": "open", "id_parameter": "id"}, "Only a generic link"),
    ],
)
def test_terms_that_would_lose_people_their_credit_are_refused(study, terms, reason):
    with pytest.raises(Refusal, match=reason):
        save_link(Link(study=study, task="intuition", **terms))
