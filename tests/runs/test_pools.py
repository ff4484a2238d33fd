from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.apps import apps

from goldstd import migrations
from goldstd.collect.ballots import close_task
from goldstd.core.errors import Conflict, Refusal
from goldstd.golds.derive import item_golds
from goldstd.jobs.execution import execute
from goldstd.jobs.queue import enqueue
from goldstd.models import Job, Study
from goldstd.recruit.tasks import follow_annotated, open_task
from goldstd.runs import pools
from tests.collect.helpers import crowd
from tests.factories import add_item, add_run, answer


@pytest.fixture
def item(study):
    study.pool_depth = 2
    study.save(update_fields=["pool_depth"])
    item = add_item(study, "a")
    add_run(study, "one", {item: ["dog", "ball", "too deep"]})
    add_run(study, "two", {item: ["dog", "grass"]})
    add_run(study, "two", {item: ["blind"]}, caption="withheld")
    return item


def ballots(study):
    return list(study.ballots.order_by("pk").values_list("round", "words", "offered"))


def pooled_runs(study):
    return {r.number: sorted(run.label for run in r.runs.all()) for r in study.rounds.all()}


def test_a_pool_is_the_union_of_the_current_runs_top_words(study, item, work):
    work(pools.open_context(study))
    assert ballots(study) == [(1, ["ball", "dog", "grass"], True)]
    assert sorted(run.label for run in study.rounds.get().runs.all()) == ["one-1", "two-1"]


def test_pools_stay_frozen_when_the_task_is_opened_again(study, item, work):
    work(pools.open_context(study))
    later = add_item(study, "later")
    add_run(study, "three", {item: ["sky"], later: ["cat"]})
    work(pools.open_context(study))
    assert ballots(study) == [(1, ["ball", "dog", "grass"], True), (2, ["cat"], True)]
    assert pooled_runs(study) == {1: ["one-1", "two-1"], 2: ["one-1", "three-1", "two-1"]}


def test_a_top_up_asks_only_about_new_words_and_is_safe_to_repeat(study, item, work):
    work(pools.open_context(study))
    add_run(study, "three", {item: ["dog", "sky"]})
    job = work(pools.top_up(study))
    Job.objects.filter(pk=job.pk).update(state="queued", finished=None)
    execute(job.pk)
    assert ballots(study)[1:] == [(2, ["sky"], True)]
    assert work(pools.top_up(study)).result["ballots"] == 0
    assert study.rounds.count() == 2


def test_imported_ticks_are_not_asked_about_again(study, item, work):
    answer(item, "context", *[["Dogs"]] * 5)
    work(pools.open_context(study))
    assert ballots(study) == [(1, None, False), (2, ["ball", "grass"], True)]


def test_people_fill_the_seats_that_imported_ticks_leave(study, item, work):
    answer(item, "context", ["Dogs"], ["leash"])
    assert pools.preview(study, study.runs.filter(caption="seen")).largest == 4
    work(pools.open_context(study))
    assert ballots(study) == [(1, ["ball", "dog", "grass", "leash"], True)]
    assert pooled_runs(study) == {1: ["one-1", "two-1"]}
    people = crowd(study, 4, "live")
    assert [bool(person.answer("context", ["ball"])) for person in people] == [True] * 3 + [False]
    [gold] = item_golds(study, "context")
    assert gold.keywords == {"ball": 3, "dog": 1, "leash": 1}
    assert [len(vote.shown) for vote in gold.answers] == [2, 2, 4, 4, 4]


def test_opening_with_other_runs_says_that_their_words_were_not_added(study, item, work):
    work(pools.open_context(study))
    add_run(study, "three", {item: ["sky"]})
    assert "three-1 were not added" in work(pools.open_context(study)).result["warnings"][0]


def test_a_double_click_freezes_once(study, item):
    assert pools.open_context(study) == pools.open_context(study)


@pytest.mark.parametrize("start", [pools.open_context, pools.top_up])
def test_pooling_that_dies_half_way_holds_other_work_up_and_is_finished_by_repeating_it(
    study, item, work, monkeypatch, start
):
    other = add_item(study, "b")
    if start is pools.top_up:
        work(pools.open_context(study))
    add_run(study, "three", {item: ["sky"], other: ["cat"]})

    def dying(things):
        for thing in things:
            yield [thing]
            raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(pools, "batches", dying)
        assert work(start(study)).error
    with pytest.raises(Conflict, match="stopped part-way"):
        open_task(study, "intuition")
    job = work(start(study))
    assert (job.result["ballots"], job.unsettled) == (2, False)
    assert (
        ballots(study)
        == {
            pools.open_context: [(1, ["ball", "dog", "grass", "sky"], True), (1, ["cat"], True)],
            pools.top_up: [
                (1, ["ball", "dog", "grass"], True),
                (2, ["sky"], True),
                (2, ["cat"], True),
            ],
        }[start]
    )


def test_a_pooling_job_from_the_first_release_is_still_done(study, item, work):
    run_ids = [study.runs.get(label="one-1").pk]
    enqueue(pools.freeze, study, key="pool", run_ids=run_ids, number=1, is_top_up=False)
    for each in iter_modules(migrations.__path__, "goldstd.migrations."):
        if give_depth := getattr(import_module(each.name), "give_depth", None):
            give_depth(apps, None)
    work()
    assert ballots(study) == [(1, ["ball", "dog"], True)]


def test_a_wider_or_narrower_choice_of_splits_reaches_the_open_tasks(study, work):
    tested, dev = add_item(study, "test"), add_item(study, "dev", split="dev")
    add_run(study, "one", {tested: ["dog"], dev: ["cat"]})
    work(open_task(study, "intuition"))
    work(open_task(study, "context"))
    add_run(study, "later", {tested: ["sky"], dev: ["sky"]})
    for annotated, items in [("dev+test", [tested, dev]), ("test", [tested])]:
        Study.objects.update(annotated=annotated)
        work(follow_annotated(study))
        for task in ("intuition", "context"):
            offered = study.ballots.filter(task=task, offered=True).order_by("item")
            assert [ballot.item for ballot in offered] == items
    assert dev.ballots.get(task="context").words == ["cat"]
    assert pooled_runs(study) == {1: ["one-1"]}


def test_an_item_that_a_run_does_not_cover_is_reported(study, item, work):
    add_item(study, "uncovered")
    warnings = work(pools.open_context(study)).result["warnings"]
    assert "one-1 does not cover 1 of the 2 items" in warnings[0]
    assert "nobody is asked" in warnings[-1]


def test_there_is_no_pool_without_a_run(study):
    add_item(study, "a")
    with pytest.raises(Refusal, match="Run or choose a system first"):
        pools.open_context(study)


def test_the_researcher_sees_the_ballot_size_of_the_chosen_runs_first(
    study, item, researcher, work
):
    address, chosen = "/studies/pets/systems/pool/", {"chosen": "1", "run": ["one-1"]}
    assert "<strong>3 words</strong>" in researcher.get(address).text
    assert "<strong>2 words</strong>" in researcher.get(address, chosen).text
    researcher.post(address, chosen)
    work()
    assert ballots(study) == [(1, ["ball", "dog"], True)]


def test_a_closed_task_opens_again_with_the_pools_that_it_had(study, item, researcher, work):
    work(pools.open_context(study))
    close_task(study, "context")
    add_run(study, "three", {item: ["sky"], add_item(study, "later"): ["cat"]})
    assert "Open it again" in researcher.get("/studies/pets/systems/pool/").text
    researcher.post("/studies/pets/systems/pool/")
    work()
    assert ballots(study) == [(1, ["ball", "dog", "grass"], True)]
    assert pooled_runs(study) == {1: ["one-1", "two-1"]}


def test_the_api_previews_and_opens_a_round(study, item, api, work):
    address = "/api/v1/studies/pets/rounds/"
    assert api.get(f"{address}preview/", {"runs": ["two-1"]}).json()["largest"] == 2
    assert api.post(address, {"runs": ["nine-1"]}, format="json").status_code == 400
    assert api.post(address, {"runs": ["two-1"]}, format="json").status_code == 202
    work()
    assert api.get(address).json()["results"][0]["runs"] == ["two-1"]


def test_pools_do_not_freeze_unasked_without_a_run_that_is_unfinished(study, item, api):
    study.runs.filter(label="one-1").update(state="running")
    with pytest.raises(Conflict, match="one-1 has not finished"):
        pools.open_context(study)
    address = "/api/v1/studies/pets/rounds/"
    assert api.post(address, {}, format="json").status_code == 409
    assert api.post(address, {"runs": ["two-1"]}, format="json").status_code == 202
