from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from goldstd.core.errors import Refusal
from goldstd.jobs import execution, queue
from goldstd.jobs.execution import execute, job_kind, progress_of
from goldstd.jobs.queue import Steps, enqueue
from goldstd.models import Job, Worker

calls = []


@job_kind("test.note", "Noting")
def note(job, word):
    calls.append(word)
    if word == "refuse":
        raise Refusal("Not like this.")
    if word == "crash" and calls.count(word) == 1:
        raise KeyError("oops")
    if word == "locked for good" or (word == "locked twice" and calls.count(word) <= 2):
        raise OperationalError("database is locked")
    if word == "stopped meanwhile":
        queue.stop(job)
        progress_of(job)("Going on", 1, 2)
        calls.append("went on")
    return {"summary": f"Noted {word}."}


@job_kind("test.all", "Noting all")
def note_all(job, words):
    if job.total and calls.count("crash") != 1:
        return {"summary": "All noted."}
    return Steps("Noting", [(note, {"word": word}) for word in words])


@pytest.fixture(autouse=True)
def _no_calls_yet():
    calls.clear()


def test_a_doubled_message_does_the_work_once(study):
    job = enqueue(note, study, word="a")
    execute(job.pk)
    execute(job.pk)
    assert calls == ["a"]


def test_a_key_allows_one_unfinished_job(study, work):
    first = enqueue(note, study, key="k", word="a")
    assert enqueue(note, study, key="k", word="a") == first
    work()
    assert enqueue(note, study, key="k", word="a") != first


def test_a_refusal_is_shown_as_it_is(study, work, researcher):
    job = work(enqueue(note, study, word="refuse"))
    assert (job.state, job.error) == ("failed", "Not like this.")
    assert "Not like this." in researcher.get(job.get_absolute_url()).text


def test_a_failed_job_can_be_tried_again(study, work, api):
    job = work(enqueue(note, study, word="crash"))
    assert job.error == "KeyError: 'oops'"
    address = f"/api/v1/studies/pets/jobs/{job.pk}/"
    assert api.post(f"{address}retry/").status_code == 202
    work()
    assert api.get(address).json()["result"] == {"summary": "Noted crash."}
    assert api.post(f"{address}retry/").status_code == 400


def test_a_job_goes_on_once_all_its_steps_are_done(study, work):
    job = work(enqueue(note_all, study, words=["a", "b"]))
    assert (calls, job.result) == (["a", "b"], {"summary": "All noted."})
    assert Job.objects.count() == 1


def test_a_failed_step_fails_its_job(study, work):
    job = work(enqueue(note_all, study, words=["refuse", "b"]))
    assert (job.state, job.error, calls) == ("failed", "Not like this.", ["refuse"])


def test_a_stopped_job_ends_at_its_next_report(study, work):
    job = work(enqueue(note, study, word="stopped meanwhile"))
    assert (job.error, calls) == ("Stopped.", ["stopped meanwhile"])


def running_on(study, worker):
    job = enqueue(note, study, word="a")
    Job.objects.filter(pk=job.pk).update(state="running", worker=worker)
    return job


def test_only_a_dead_workers_jobs_are_queued_again(study):
    execution.beat("alive")
    Worker.objects.create(name="dead", seen=timezone.now() - timedelta(minutes=5))
    running_on(study, "alive")
    running_on(study, "dead")
    execution.sweep(idle=False)
    assert list(Job.objects.order_by("pk").values_list("state", flat=True)) == ["running", "queued"]


def test_a_job_that_keeps_killing_its_worker_is_given_up(study):
    job = running_on(study, "w")
    for _ in range(3):
        Job.objects.update(state="running")
        execution.retire("w", crashed=True)
    job.refresh_from_db()
    assert (job.state, "died 3 times" in job.error) == ("failed", True)


def test_a_page_says_when_no_worker_is_alive(study, researcher):
    address = enqueue(note, study, word="a").get_absolute_url()
    assert "No worker is alive" in researcher.get(address).text
    execution.beat("w")
    assert "No worker is alive" not in researcher.get(address).text


def test_a_job_outlasts_a_database_that_is_locked_for_a_while(study, work):
    assert work(enqueue(note, study, word="locked twice")).state == "done"
    assert "locked" in work(enqueue(note, study, word="locked for good")).error
