"""Rule 14: half-done work never passes for whole."""

import pytest

from goldstd.core.errors import Conflict, Refusal
from goldstd.jobs import queue
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue
from goldstd.jobs.unsettled import check_settled, unsettled_jobs
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import start_export
from tests.factories import add_item


@job_kind("test.add", "Adding two", changes_study=True)
def add_two(job, refuse=False):
    if refuse:
        raise Refusal("Not like this.")
    if not job.study.items.exists():
        add_item(job.study, "first")
        queue.stop(job)
        progress_of(job)("Adding", 1, 2)
    add_item(job.study, "second")


@pytest.fixture
def stopped(study, work):
    return work(enqueue(add_two, study))


def test_every_page_of_the_study_says_so_and_an_export_is_refused(study, stopped, researcher):
    for page in ("", "items/", "results/"):
        assert "was stopped part-way" in researcher.get(f"/studies/pets/{page}", follow=True).text
    with pytest.raises(Conflict, match="“Adding two” was stopped part-way"):
        start_export(study, ExportRequest("csv"))


def test_an_export_that_was_asked_for_earlier_is_refused_as_it_begins(study, work):
    add_item(study, "zeroth")
    export = start_export(study, ExportRequest("csv"))
    enqueue(add_two, study)
    assert "still under way" in work(export).error


def test_asking_again_finishes_the_same_job(study, stopped, work):
    assert work(enqueue(add_two, study)) == stopped
    assert study.items.count() == 2
    check_settled(study)


def test_the_researcher_may_keep_what_it_did(study, stopped, researcher):
    reply = researcher.post(f"{stopped.get_absolute_url()}keep/", follow=True)
    assert "was stopped part-way" not in reply.text
    assert start_export(study, ExportRequest("csv"))


def test_a_kept_job_that_is_tried_again_is_unsettled_again(study, stopped, api):
    address = f"/api/v1/studies/pets/jobs/{stopped.pk}/"
    assert api.post(f"{address}keep/").json()["unsettled"] is False
    assert api.post(f"{address}retry/").json()["unsettled"] is True
    assert api.post(f"{address}keep/").status_code == 400


def test_a_job_that_never_changed_anything_holds_nothing_up(study, work):
    queue.stop(enqueue(add_two, study))
    refused = work(enqueue(add_two, study, refuse=True))
    queue.retry(refused)
    assert work(refused).error == "Not like this."
    assert not unsettled_jobs(study).exists()
