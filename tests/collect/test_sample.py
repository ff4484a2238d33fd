"""The context task's random sample."""

import hashlib
import itertools
from collections import Counter

import pytest
from django.utils import timezone

from goldstd.collect import ballots
from goldstd.core.errors import Refusal
from goldstd.recruit.planning import plan
from goldstd.recruit.tasks import open_task
from goldstd.reports.choices import Choices
from goldstd.results.reading import read_evidence
from goldstd.runs import pools
from goldstd.studies.changes import change_settings
from tests.factories import add_items, add_run, answer


@pytest.fixture(autouse=True)
def seeds(monkeypatch):
    numbers = itertools.count(7)
    monkeypatch.setattr("goldstd.collect.ballots.secrets.randbelow", lambda _: next(numbers))


@pytest.fixture
def items(study):
    made = add_items(study, 20)
    add_run(study, "one", {key: ["dog"] for key in made})
    return made


def lot(key, seed=7):
    return hashlib.md5(f"{seed} {key}".encode()).hexdigest()


def first(items, count):
    return set(sorted((item.key for item in items), key=lot)[:count])


def offered(study, **filters):
    rows = study.ballots.filter(task="context", offered=True, **filters)
    return set(rows.values_list("item__key", flat=True))


def ticked(study, **choices):
    return read_evidence(study, Choices("context", **choices))


def test_exactly_so_many_are_drawn_from_those_that_people_may_see(study, items, command):
    add_items(study, 5, split="train")
    held = first(items, 2)
    ballots.hold_back(study, study.items.filter(key__in=held))
    done = command("open_task", "pets", "context", "--sample", 6, "--images", 3)
    assert offered(study) == first(items, 8) - held
    assert "with 6 images. The random sample has 6 of the 18 images" in done.stderr
    assert "seed 7" in done.stderr
    assert "Places needed: 10" in done.stdout  # 6 images of 5 answers, 3 to a person
    study.refresh_from_db()
    assert ballots.task_progress(study, "context").seats == 30
    assert ballots.left_out(study, "context") == 0
    assert (ticked(study).sample, ticked(study).sample_seed) == (offered(study), 7)
    assert ticked(study, split="train").sample is None


def test_every_image_has_the_same_chance(study, items):
    drawn = Counter()
    for _ in range(200):
        study.sample_size, study.sample_cutoff = 0, ""
        ballots.draw_sample(study, 5)
        drawn.update(ballots.items_to_show(study, "context").values_list("key", flat=True))
    # Binomial, with a mean of 50 and a standard deviation of 6.1.
    assert (drawn.total(), len(drawn)) == (1000, 20)
    assert all(30 <= times <= 70 for times in drawn.values())


def test_a_sample_grows_only_when_a_larger_one_is_asked_for(study, items, work):
    for size, expected in [(5, 5), (5, 5), (None, 5), (9, 9), (500, 20), (20, 20)]:
        work(open_task(study, "context", size))
        assert offered(study) == first(items, expected)
        assert study.ballots.count() == expected


@pytest.mark.parametrize(
    ("before", "task", "size", "cause"),
    [
        (5, "context", 4, "has 5 images already"),
        (5, "context", 0, "at least one image"),
        (5, "intuition", 6, "Only the context task"),
        (None, "context", 5, "opened on every image"),
    ],
)
def test_what_cannot_be_drawn_is_refused(study, items, work, before, task, size, cause):
    work(open_task(study, "context", before))
    with pytest.raises(Refusal, match=cause):
        open_task(study, task, size)
    study.refresh_from_db()
    assert (study.sample_size, study.ballots.count()) == (before or 0, before or 20)


def test_a_refused_opening_draws_nothing(study, command):
    add_items(study, 3)
    assert command("open_task", "pets", "context", "--sample", 2, check=False).returncode
    study.refresh_from_db()
    assert study.sample_seed is None


def test_a_top_up_stays_inside_and_an_enlargement_has_its_words(study, items, work):
    work(open_task(study, "context", 4))
    late = add_run(study, "two", {key: ["cat"] for key in items})
    work(pools.top_up(study, [late]))
    assert offered(study, round=2) == first(items, 4)
    study.runs.filter(pk=late.pk).update(hidden=True)
    work(open_task(study, "context", 7))
    new = study.ballots.filter(item__key__in=first(items, 7) - first(items, 4))
    assert [ballot.words for ballot in new] == [["cat", "dog"]] * 3


def test_images_that_come_later_are_drawn_by_the_same_lot(study, items, work):
    dev = add_items(study, 20, split="dev")
    add_run(study, "two", {key: ["cat"] for key in dev})
    work(open_task(study, "context", 8))
    cutoff = max(map(lot, first(items, 8)))
    work(change_settings(study, {"annotated": "dev+test"}))
    assert offered(study) == {item.key for item in items + dev if lot(item.key) <= cutoff}

    later = add_items(study, 20)
    add_run(study, "one", {key: ["dog"] for key in items + later})
    drawn = {item.key for item in items + later if lot(item.key) <= cutoff}
    assert ticked(study).sample == drawn > offered(study, item__split="test")
    ballots.close_task(study, "context")
    work(open_task(study, "context"))
    assert offered(study, item__split="test") == drawn


def test_a_pilots_share_does_not_set_the_cost_of_a_larger_study(study, items, work):
    work(open_task(study, "context", 15))
    every = items + add_items(study, 180)
    add_run(study, "one", {key: ["dog"] for key in every})
    assert len(ticked(study).sample) > 100
    work(open_task(study, "context", 40))
    assert offered(study) == ticked(study).sample == first(every, 40)


def test_ticks_on_chosen_images_count_only_once_they_are_drawn(study, items, work):
    inside, outside = first(items, 1), first(items, 10) - first(items, 8)
    for item in study.items.filter(key__in=inside | outside):
        answer(item, "context", *[["dog"]] * 5)
    assert (len(ticked(study).items), ticked(study).sample) == (3, None)
    job = work(open_task(study, "context", 5))
    assert "leaves out the ticks of 2 images" in job.result["warnings"][-1]
    assert {item.key for item in ticked(study).items} == inside
    reasons = Counter(ticked(study).left_out.values())
    assert reasons == {"outside the random sample": 15, "with no answer yet": 4}
    assert plan(study, "context", 1).answers_needed == 20
    work(open_task(study, "context", 10))
    assert {item.key for item in ticked(study).items} == inside | outside


@pytest.mark.parametrize("draw_first", [True, False])
def test_imported_ticks_are_never_left_out_in_silence(study, items, command, tmp_path, draw_first):
    rows = [f"{item.key},p{n},context,dog,dog" for item in items for n in range(5)]
    (file := tmp_path / "t.csv").write_text(
        "\n".join(["item,participant,task,keyword,shown", *rows])
    )
    steps = [("open_task", "pets", "context", "--sample", 6), ("import_answers", "pets", file)]
    last = [command(*step) for step in (steps if draw_first else reversed(steps))][-1]
    assert "leaves out the ticks of 14 images" in last.stderr
    assert "leaves out" not in command("open_task", "pets", "context", "--sample", 20).stderr
    assert len(ticked(study).items) == 20


def test_the_command_does_not_advise_a_sample_that_is_drawn(study, items, command):
    for item in items:
        answer(item, "intuition", *[["dog"]] * 5)
    study.judges.create(name="j", fingerprint="j", finished=timezone.now())
    said = command("evaluate", "pets")
    assert "--sample N" in said.stderr
    assert "Ask people to tick the words that fit." in said.stdout  # Not 30 of the 20 images.
    command("open_task", "pets", "context", "--sample", 6)
    assert "--sample N" not in command("evaluate", "pets").stderr


def test_the_page_draws_and_enlarges_it(study, items, researcher, work):
    address, form = "/studies/pets/systems/pool/", {"chosen": 1, "preview": 1, "run": "one-1"}
    assert 'value="4"' in researcher.post(address, form | {"sample": 4}, follow=True).text
    for bad in ("4.5", "-1", "0"):
        researcher.post(address, form | {"sample": bad, "freeze": ""})
    assert not study.jobs.exists()
    researcher.post(address, form | {"sample": 4, "freeze": ""})
    work()
    assert offered(study) == first(items, 4)
    researcher.post(address, {"sample": 6, "enlarge": ""})
    work()
    assert offered(study) == first(items, 6)
    for page in (address, "/studies/pets/collect/"):
        assert "6 of the 20 images, drawn with seed 7" in researcher.get(page).text


def test_the_api_draws_it(study, items, api, work):
    api.post("/api/v1/studies/pets/tasks/context/open/", {"sample": 3}, "json")
    work()
    assert offered(study) == first(items, 3)
