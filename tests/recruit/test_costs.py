import io
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.urls import reverse

from goldstd.models import Answer
from goldstd.recruit.planning import CostTerms, estimates
from goldstd.recruit.questions import from_lines, replace_questions
from goldstd.runs.pools import open_context
from tests.factories import add_items, add_run
from tests.recruit.scripted import Script, Visitor, opened

PLAN = "/studies/pets/collect/plan/"


def test_both_tasks_are_costed_before_anything_is_opened(study, user, api, monkeypatch):
    add_items(study, 7)
    # 35 answers at 4 each are 9 places. 4 x 30 s and 2 minutes' reading at 12 an hour are 0.80.
    # 9 x 0.80 x 1.428 = 10.2816.
    page = Visitor(user=user).open(f"{PLAN}?images_per_person=4&hourly=12&fee=42.8")
    assert page.text.count("35 0 9 30 s (a guess) 4 min 0.80 10.29") == 2
    assert "In total 20.58" in page.text

    costs = api.get("/api/v1/studies/pets/costs/?images_per_person=4&hourly=12&fee=42.8").json()
    assert [(each["part"], each["is_guess"], each["total"]) for each in costs] == [
        ("intuition", True, "10.29"),
        ("context", True, "10.29"),
    ]

    monkeypatch.setattr("goldstd.management.base.prepare_database", lambda home: None)
    out = io.StringIO()
    call_command("plan", "pets", "--images=4", "--hourly=12", "--fee=42.8", stdout=out)
    assert (
        "context: 9 places of 4 min (30 s an image, a guess) at 0.80 each: 10.29" in out.getvalue()
    )
    assert "In total 20.58" in out.getvalue()


def test_the_median_replaces_the_guess_and_the_researchers_time_replaces_both(study, user, work):
    Script(opened(study, items=3), "p").answer_all()
    for answer, seconds in zip(Answer.objects.all(), [10, 80, 900], strict=True):
        Answer.objects.filter(pk=answer.pk).update(seconds=seconds)
    page = Visitor(user=user).open(f"{PLAN}?images_per_person=3&fee=0")
    work()
    # 3 x 80 s and 2 minutes at 9 an hour are 0.90, for each of the four people still needed.
    assert "80 s (median) 6 min 0.90 3.60" in page.reload().text
    assert "20 s (yours) 3 min 0.45 1.80" in page.open(f"{page.address}&seconds=20").text


def test_a_top_up_is_costed_for_the_images_that_have_new_words(study, user, work):
    items = add_items(study, 4)
    add_run(study, "old", {item: ["dog"] for item in items})
    work(open_context(study))
    assert [each.part for each in estimates(study, CostTerms(2))] == ["intuition", "context"]
    add_run(study, "new", {item: ["cat" if item in items[:2] else "dog"] for item in items})
    # Two images, five people, 2 x 30 s and 2 minutes at 10 an hour.
    top_up = estimates(study, CostTerms(2, Decimal(10), Decimal(0)))[-1]
    assert (top_up.part, top_up.places, top_up.total) == ("top-up", 5, Decimal("2.50"))
    page = Visitor(user=user).open(reverse("pool", args=["pets"])).follow("See what it will cost")
    assert "Top-up with" in page.text


@pytest.mark.parametrize(
    "query", ["hourly=-1", "fee=x", "seconds=nan", "hourly=1e99", "images_per_person=0"]
)
def test_impossible_terms_get_an_error_and_no_sum(study, user, api, query):
    add_items(study, 1)
    page = Visitor(user=user).open(f"{PLAN}?{query}")
    assert page.page.css(".errorlist")
    assert "In total" not in page.text
    assert api.get(f"/api/v1/studies/pets/costs/?images_per_person=2&{query}").status_code == 400


def test_questions_add_to_a_persons_time(study):
    add_items(study, 4)
    replace_questions(study, from_lines("Age?\nJob?\nTown?\nLanguage?\nPets?"))
    # 4 x 30 s and 5 x 15 s are 4 minutes when rounded up, and reading takes 2.
    assert [each.minutes for each in estimates(study, CostTerms(4))] == [6, 6]


def test_the_context_task_is_costed_for_its_sample(study, api, work):
    add_run(study, "old", {item: ["dog"] for item in add_items(study, 10)})
    api.post("/api/v1/studies/pets/tasks/context/open/", {"sample": 4}, format="json")
    work()
    study.refresh_from_db()
    assert [each.answers_needed for each in estimates(study, CostTerms(2))] == [50, 20]
