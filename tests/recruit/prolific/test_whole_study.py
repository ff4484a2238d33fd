"""From a draft to approval, on the link's page."""

import json

from django.apps import apps

from goldstd.collect.participants import exclude
from goldstd.models import Answer
from tests.recruit.prolific.people import Researcher, Worker, fill
from tests.recruit.prolific.stand_in import IP, TOKEN
from tests.recruit.scripted import opened


def test_every_image_gets_five_answers_and_everyone_is_paid_once(study, prolific):
    # Six images with five answers each, three a person: ten people.
    link = opened(study, items=6, kind="prolific", images_per_person=3)
    page = Researcher(link)

    # A pilot, at 6 minutes and £9 an hour. The reply that names the draft is lost.
    prolific.fail("POST studies/", "lost")
    terms = {"minutes": "6", "hourly": "9", "places": "3"}
    assert "may have been saved" in page.press("Make the draft", **terms).text
    assert page.values("#hourly") == ["9"]
    assert "3 places at £0.90 each" in page.press("Make the draft", **terms).text
    assert "costs £3.60" in page.text
    assert len(prolific.studies) == 1
    pilot = prolific.publish()
    Worker(prolific, pilot, "unwilling").press("No, thank you").hand_in().leave("RETURNED")
    piloted = fill(prolific, pilot, "pilot")
    assert "3 awaiting review and 1 returned" in page.read().text
    page.press("Approve 3 submissions for £2.70")
    prolific.catch_up()

    # The study proper pays for 8 minutes, so it is a second one on the same link.
    assert "7 places at £1.20 each" in page.press("Make the draft", minutes="8", hourly="9").text
    main = prolific.publish()
    assert not prolific.may_take(main, "pilot0")
    Worker(prolific, main, "silent").leave("TIMED-OUT")
    Worker(prolific, main, "quitter").start(2).leave("RETURNED")
    slow = Worker(prolific, main, "slow").start(1).leave("TIMED-OUT")
    Worker(prolific, main, "regretful").finish().leave("RETURNED")
    prolific.fail("GET submissions/", 503)
    assert not page.read().offers("Add"), "Prolific has reopened the places of those who left"
    assert "partial pay" in slow.answer().text
    careless, *others = fill(prolific, main)
    assert len(others) == 6

    # Excluding someone needs one more place. That reply is lost too, and the button pressed again.
    exclude(study.participants.get(platform_id="p0"))
    purchase = page.read().form("Add 1 place for £1.60, with Prolific's fee")
    prolific.fail("PATCH", "lost")
    assert "may have been added" in page.post(*purchase).text
    assert "None was added" in page.post(*purchase).text
    assert prolific.studies[main]["total_available_places"] == 8
    last = fill(prolific, main, "last")

    payment = page.read().form("Approve 8 submissions for £9.60")
    prolific.fail("POST submissions/bulk-approve/", 400)
    assert "Prolific refused" in page.post(*payment).text
    prolific.fail("POST submissions/bulk-approve/", "lost")
    assert "may have gone through" in page.post(*payment).text
    assert "Nothing was sent" in page.post(*payment).text
    assert not page.offers("Approve")
    prolific.catch_up()
    assert "11 approved, 3 returned and 2 timed-out" in page.read().text
    assert not page.offers(("Approve", "Add", "Send"))

    def names(people):
        return [person.submission["participant_id"] for person in people]

    workers = names([careless, *others, *last])
    assert prolific.paid == dict.fromkeys(names(piloted), 90) | dict.fromkeys(workers, 120)
    assert all(study.participants.get(platform_id=name).answers.exists() for name in prolific.paid)
    # Two of three images, the second sent after the time had run out.
    assert page.download("partial-pay") == "slow,0.80\n"
    assert page.download("approvals") == ""

    counted = Answer.objects.filter(status="counted")
    assert [counted.filter(ballot=ballot).count() for ballot in study.ballots.all()] == [5] * 6
    assert not counted.filter(participant__platform_id__in=["quitter", "regretful", "p0"])
    models = apps.get_app_config("goldstd").get_models()
    stored = json.dumps([list(model.objects.values()) for model in models], default=str)
    assert [word for word in (TOKEN, IP, "unwilling", "silent") if word in stored] == []
    assert TOKEN not in page.html
