"""Runs never rest on half of a change, and a stopped one ends as a clean one does (rule 14)."""

from itertools import count

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from goldstd.jobs.execution import execute
from goldstd.jobs.queue import stop
from goldstd.runs.request import RunRequest
from goldstd.runs.tasks import start_runs
from goldstd.web.access import create_study
from tests.factories import add_item, add_items

REQUEST = RunRequest(["tf", "prior"])


def fill(study):
    add_items(study, 2, split="train", alt="A cat.")
    add_items(study, 25)
    return study


def step(study):
    execute(study.jobs.filter(state="queued").earliest("pk").pk)


def outcome(study):
    outputs = ("item__key", "words", "error")
    return [
        (run.label, run.state, run.covered, [*run.outputs.order_by("item").values_list(*outputs)])
        for run in study.runs.order_by("pk")
    ]


def test_stopped_after_any_step_and_repeated_it_gives_what_a_clean_run_does(study, user, work):
    clean = work(start_runs(fill(study), REQUEST))
    for steps in count():
        other = fill(create_study(f"Stopped after {steps}", user))
        job = start_runs(other, REQUEST)
        for _ in range(steps):
            step(other)
        if other.jobs.get(pk=job.pk).finished:
            break
        stop(job)
        assert work(start_runs(other, REQUEST)).result == clean.result
        assert outcome(other) == outcome(study)
    assert steps > 5


def test_an_unfinished_job_does_not_serve_for_items_that_came_after_it(study, work):
    first = start_runs(fill(study), RunRequest(["tf"]))
    step(study)
    add_item(study, "later")
    work(start_runs(study, RunRequest(["tf"])))
    assert "1 item came after" in work(first).result["warnings"][0]
    assert [run.covered for run in study.runs.order_by("pk")] == [27, 28]


@pytest.mark.parametrize("where", ["pets", "large"])
def test_an_import_that_began_after_the_request_stops_it(study, user, work, where):
    large = fill(create_study("Large", user))
    job = start_runs(fill(study), RunRequest(["prior"], models_from=large.pk))
    importing = {"pets": study, "large": large}[where]
    importing.jobs.create(kind="import", title="Importing", state="running", unsettled=True)
    assert "“Importing” is still under way" in work(job).error
    assert not study.runs.exists()


def test_a_model_is_not_trained_on_other_items_than_were_planned(study, work):
    job = start_runs(fill(study), RunRequest(["prior"]))
    step(study)
    study.items.filter(key="item0").update(split="test")
    assert "changed while it waited" in work(job).error
    assert not study.trained_models.exists()


def test_the_file_of_a_model_that_was_killed_while_saving_is_cleared(study, work):
    job = start_runs(fill(study), RunRequest(["prior"]))
    step(study)
    folder, model = f"{study.folder}/models", job.steps.get().arguments["model"]
    half = default_storage.save(f"{folder}/{model}.npz", ContentFile(b"half"))
    assert work(job).result["runs"] == ["prior-1"]
    assert not default_storage.exists(half)


def test_the_pool_page_names_unfinished_runs(study, researcher):
    start_runs(fill(study), REQUEST)
    step(study)
    page = researcher.get("/studies/pets/systems/pool/").text
    assert "cannot be pooled yet: tf-1, prior-1" in page
