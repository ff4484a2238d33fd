import re
from decimal import Decimal

import numpy as np
import pytest
from django.utils import timezone

from benchmarks import plan as simulation
from goldstd.core.database import study_transaction
from goldstd.reports.spread import COCO
from goldstd.runs.pools import open_context
from goldstd.studies.sizing import Goal, Planner
from tests.factories import add_items, add_run, answer
from tests.outside import shared
from tests.recruit.scripted import Visitor
from tests.results.taggers import tick

PLAN = "/studies/pets/collect/plan/"


def pilot(study, count):
    """`a` covers everything, and `b` everything or half, by turns."""
    items = add_items(study, count)
    for item in items:
        answer(item, "intuition", *[["dog", "sky"]] * 5)
    add_run(study, "a", {item: ["dog", "sky"] for item in items})
    add_run(study, "b", {item: ["dog", "car" if n % 2 else "sky"] for n, item in enumerate(items)})
    return items


def test_a_difference_is_planned_before_there_is_a_study(command):
    # Two tests, so z is 2.241, and the noncentral t (78, 2.241) has its 80% point at 3.12.
    # (3.12 x 17.3 / 5)^2 + 0.8 x 2.241^2 = 120.5. Then 605 answers are 31 places of 12 minutes:
    # 31 x 1.80 x 1.333 = 74.39 for each task.
    said = command("plan", "--difference", "5").stdout
    assert "You need 121 images" in said
    assert "cost 148.78: 74.39 for typed keywords (31 places)" in said
    for assumed in ("9.00 an hour", "33.3%", "30 s (a guess)", "5 people", "model-labelled"):
        assert assumed in said


@pytest.mark.parametrize("systems", [2, 6])
def test_a_budget_is_never_exceeded_and_the_questions_are_inverse(systems):
    planner = Planner(None, Goal(systems=systems))
    for budget in (25, 99, 500, 1234, 20_000):
        bought = planner.answer(None, str(budget))
        assert bought.cost <= budget < planner.cost(bought.images + 1)
        assert planner.answer(bought.difference, "").images <= bought.images
        if bought.difference > 0.5:
            assert planner.answer(bought.difference - 0.1, "").images > bought.images
    for points in (1, 2.5, 5, 20):
        assert planner.answer(None, str(planner.answer(points, "").cost)).difference <= points


@pytest.mark.parametrize("typed", ["1,000", "£1000", "$ 1,000.00", "1000 €"])
def test_a_budget_is_read_as_people_write_it(typed):
    planner = Planner(None, Goal())
    assert planner.answer(None, typed) == planner.answer(None, "1000")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        *[(f"--difference={points}", "in points") for points in ("0", "-5", "101", "0.05")],
        ("--difference=nan", "out of range"),
        *[(f"--budget={typed}", "an amount") for typed in ("-5", "nan", "1.000", "12,50", "0,500")],
        ("--budget=0", "too small"),
        ("--budget=5", "fewer than 7 images"),  # 2 / 2^7 is the first p-value under 0.05 / 2.
        ("--budget=5 --hourly=0", "At this pay"),
        ("--budget=500 --difference=5", "either"),
        ("--images=20", "or a study"),
    ],
)
def test_what_cannot_be_planned_is_refused_with_its_cause(command, flags, cause):
    done = command("plan", *flags.split(), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_a_pilot_gives_the_spread_and_only_what_is_missing_is_costed(study, command, api):
    pilot(study, 20)
    said = command("plan", "pets", "--difference=10", "--fee=0").stdout
    # Differences of 0 and 50 points by turns: 25 x sqrt(20 / 19).
    assert "a spread of 25.6 points" in said
    assert "this study's own" in said
    size = api.get("/api/v1/studies/pets/plan/?difference=10&fee=0").json()
    # The noncentral t (19, 2.241) gives 3.23, and (3.23 x 25.65 / 10)^2 + 4.02 = 72.7. So 53 images
    # need keywords and 73 ticks: 14 and 19 places at 1.80.
    assert (size["images"], size["cost"]) == (73, "59.40")
    assert "so add 53 more" in said
    assert all(sentence in said for sentence in size["sentences"] + size["assumed"])


def test_too_small_a_pilot_keeps_the_default(study, command):
    pilot(study, 19)
    assert "COCO" in command("plan", "pets", "--difference=10").stdout


def test_a_good_judge_makes_a_sample_enough(study, command, work):
    items = pilot(study, 40)
    true = {item: {"dog", "sky"} if n % 3 else set() for n, item in enumerate(items)}
    judge = study.judges.create(name="oracle", fingerprint="j", finished=timezone.now())
    for item in items:
        judge.judgements.create(item=item, fits={w: w in true[item] for w in ("dog", "sky", "car")})
    assert "Ticks on 30 random images" in command("plan", "pets").stdout
    study.refresh_from_db()
    work(open_context(study, sample=32))
    tick(study, true)
    said = command("plan", "pets", "--difference=3", "--fee=0").stdout
    found = re.search(r"sample of (\d+) of the (\d+) .* cost ([\d.]+), against ([\d.]+) ", said)
    sample, images, few, every = map(Decimal, found.groups())
    assert 30 <= sample < images / 2
    assert few < every / 2
    assert "saves next to nothing" not in said
    with study_transaction(study.pk):
        judge.judgements.update(fits=dict.fromkeys(("dog", "sky", "car"), True))
    assert "saves next to nothing" in command("plan", "pets").stdout


def test_the_page_answers_both_questions_for_a_study_with_no_items(study, user):
    page = Visitor(user=user).open(f"{PLAN}?budget=£148.78")
    assert "You need 121 images" in page.text
    assert "148.78 is enough for 124 images" in page.text  # 31 places x 20 / 5.
    assert "too small" in page.open(f"{PLAN}?budget=1").page.css(".errorlist")[0].text()


def test_the_page_leaves_the_pilots_summary_to_a_worker(study, user, work):
    pilot(study, 20)
    page = Visitor(user=user).open(PLAN)
    assert "still being counted" in page.text
    work()
    assert "a spread of 25.6 points" in page.reload().text


# At 20 points the rate is near the band's edge, so that case needs more studies.
@pytest.mark.parametrize(
    ("leads", "images", "studies"),
    [([8], 0, 200), ([20], 0, 800), ([15, 5], 0, 200), ([10], 20, 200)],
)
def test_the_planned_images_find_the_difference_four_times_in_five(leads, images, studies):
    lots = np.random.default_rng(0)
    noise = lots.normal(size=(len(leads) + 1, 2000)) * (0.2 if images else COCO.value / 2**0.5)
    covered = np.clip(np.rint(25 * (0.5 + noise)), 0, 25)  # Five people's five keywords.
    _, found = simulation.power(covered, np.full(2000, 25), leads, images, studies)
    assert 0.75 <= found <= 0.9


def test_the_default_spread_is_that_of_coco():
    files = shared("data/coco/annotations/captions_val2017.json"), shared("data/taggers/runs.csv")
    _, covered, votes = simulation.coco_counts(*files)
    spreads = [np.std(covered[a] - covered[a - 1], ddof=1) / votes.mean() for a in range(3)]
    assert COCO.value == pytest.approx(np.sqrt(np.mean(np.square(spreads))), abs=0.001)
    assert COCO.images == len(votes)
