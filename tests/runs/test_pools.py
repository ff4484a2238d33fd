import pytest

from goldstd.collect.ballots import close_task
from goldstd.errors import Refusal
from goldstd.jobs.execution import execute
from goldstd.models import Job
from goldstd.runs import pools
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


def test_a_pool_is_the_union_of_the_current_runs_top_words(study, item, work):
    work(pools.open_context(study))
    assert ballots(study) == [(1, ["ball", "dog", "grass"], True)]
    assert sorted(run.label for run in study.rounds.get().runs.all()) == ["one-1", "two-1"]


def test_pools_stay_frozen_when_the_task_is_opened_again(study, item, work):
    work(pools.open_context(study))
    later = add_item(study, "later")
    add_run(study, "three", {item: ["sky"], later: ["cat"]})
    work(pools.open_context(study))
    assert ballots(study) == [(1, ["ball", "dog", "grass"], True), (1, ["cat"], True)]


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
    answer(item, "context", ["Dogs"])
    work(pools.open_context(study))
    assert ballots(study) == [(1, None, False), (2, ["ball", "grass"], True)]


def test_an_item_that_a_run_does_not_cover_is_reported(study, item, work):
    add_item(study, "uncovered")
    warnings = work(pools.open_context(study)).result["warnings"]
    assert "one-1 does not cover 1 of the 2 items" in warnings[0]
    assert "no ballot" in warnings[-1]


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
    add_run(study, "three", {item: ["sky"]})
    assert "Open it again" in researcher.get("/studies/pets/systems/pool/").text
    researcher.post("/studies/pets/systems/pool/")
    work()
    assert ballots(study) == [(1, ["ball", "dog", "grass"], True)]


def test_the_api_previews_and_opens_a_round(study, item, api, work):
    address = "/api/v1/studies/pets/rounds/"
    assert api.get(f"{address}preview/", {"runs": ["two-1"]}).json()["largest"] == 2
    assert api.post(address, {"runs": ["nine-1"]}, format="json").status_code == 400
    assert api.post(address, {"runs": ["two-1"]}, format="json").status_code == 202
    work()
    assert api.get(address).json()["results"][0]["runs"] == ["two-1"]
