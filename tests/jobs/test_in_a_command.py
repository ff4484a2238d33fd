"""With no worker alive, a command does its job itself, on the job's own row."""

import errno
import os

import pytest
from django.db import OperationalError

from goldstd.core.errors import Refusal
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import Steps, enqueue, living_workers
from goldstd.management.base import GoldstdCommand
from goldstd.models import Job, Study, Worker
from goldstd.studies.tasks import delete_study

pytestmark = pytest.mark.django_db(transaction=True)


@job_kind("test.step_here", "A step")
def step(job):
    Study.objects.filter(pk=job.study_id).update(title=job.study.title + "!")


@job_kind("test.here", "Working")
def work(job, fault=""):
    if fault == "files":
        raise OSError(errno.ENOSPC, "No space left on device")
    if fault == "database":
        raise OperationalError("database or disk is full")
    if fault == "ctrl-c":
        raise KeyboardInterrupt
    if fault == "deleted":
        delete_study(job.study, job.study.owner)
        raise FileNotFoundError("its upload")
    if "!" not in job.study.title:
        return Steps("Steps", [(step, {}), (step, {})])
    return {"pid": os.getpid(), "takes_other_jobs": living_workers().exists()}


def test_it_does_its_own_job_and_its_steps_and_no_other(study):
    other, job = enqueue(step, study), enqueue(work, study)
    assert GoldstdCommand().wait_for(job) == {"pid": os.getpid(), "takes_other_jobs": False}
    assert Study.objects.get().title == "Pets!!"
    assert Job.objects.get(pk=other.pk).state == "queued"
    assert not Worker.objects.exists()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("files", "disk is full"), ("database", "disk is full"), ("deleted", "study was deleted")],
)
def test_a_fault_is_refused_with_its_true_cause_and_no_traceback(study, caplog, fault, cause):
    with pytest.raises(Refusal, match=cause):
        GoldstdCommand().wait_for(enqueue(work, study, fault=fault))
    assert not [record for record in caplog.records if record.exc_info]


def test_ctrl_c_leaves_the_job_for_the_next_worker(study):
    job = enqueue(work, study, fault="ctrl-c")
    with pytest.raises(KeyboardInterrupt):
        GoldstdCommand().wait_for(job)
    job.refresh_from_db()
    assert (job.state, job.crashes) == ("queued", 0)


def test_it_takes_over_from_a_command_that_was_killed(study):
    job = enqueue(work, study)
    Job.objects.update(state="running", worker="command-killed")
    assert GoldstdCommand().wait_for(job)["pid"] == os.getpid()
