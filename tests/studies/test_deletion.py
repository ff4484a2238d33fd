from datetime import timedelta
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from goldstd.core.errors import Refusal
from goldstd.jobs import execution
from goldstd.jobs.execution import MOST_CRASHES, job_kind
from goldstd.jobs.queue import enqueue
from goldstd.models import Answer, Item, Job, Study
from goldstd.runs.pools import open_context
from goldstd.studies.tasks import delete_study
from goldstd.web.access import create_study, find_study
from tests.factories import add_item, add_run, answer, do_jobs
from tests.installation import eventually

# SQLite's log cannot be emptied within a transaction.
pytestmark = pytest.mark.django_db(transaction=True)


def test_deleting_takes_the_typed_name_and_leaves_other_studies_whole(
    study, user, researcher, work
):
    other = create_study("Other", user)
    for each in (study, other):
        item = add_item(each, "a")
        add_run(each, "mine", {item: ["dog"]})
        work(open_context(each))
        answer(item, "context", ["dog"])
    researcher.post("/studies/pets/settings/delete/", {"name": "pet"})
    assert researcher.get("/studies/pets/").status_code == 200
    researcher.post("/studies/pets/settings/delete/", {"name": "pets"})
    assert researcher.get("/studies/pets/").status_code == 404
    work()
    assert list(Study.objects.all()) == [other]
    assert (Item.objects.count(), Answer.objects.count()) == (1, 1)
    assert not Path(settings.MEDIA_ROOT, study.folder).exists()
    assert Path(settings.MEDIA_ROOT, other.folder).exists()


def test_a_failing_deletion_is_shown_and_tried_until_it_is_done(study, user, researcher, api, work):
    answer(add_item(study, "a"), "intuition", ["dog"])
    folder = Path(settings.MEDIA_ROOT, study.folder)
    moved = folder.rename(folder.with_suffix(".moved"))
    folder.write_text("A file where the folder should be cannot be listed.")
    delete_study(study, user)
    work()
    assert "The last try failed" in researcher.get("/").text
    assert [each["title"] for each in api.get("/api/v1/deletions/").json()["results"]] == ["Pets"]
    with pytest.raises(Refusal, match="creates one"):
        find_study(Study.objects.get().name)

    folder.unlink()
    moved.rename(folder)
    Job.objects.update(finished=timezone.now() - timedelta(minutes=1))
    execution.sweep(idle=True)
    work()
    assert "not yet erased" not in researcher.get("/").text
    assert not Study.objects.exists()
    assert not folder.exists()


def test_a_deletion_goes_on_however_often_its_worker_is_killed(study, user, work):
    delete_study(study, user)
    for _ in range(MOST_CRASHES):
        Job.objects.update(state=Job.State.RUNNING, worker="killed")
        execution.sweep(idle=False)
    assert "died" in Job.objects.get().error
    Job.objects.update(finished=timezone.now() - timedelta(minutes=1))
    execution.sweep(idle=False)
    work()
    assert not Study.objects.exists()


def test_a_deletion_is_shown_to_nobody_else(study, user, client, django_user_model):
    delete_study(study, user)
    client.force_login(django_user_model.objects.create_user("other"))
    assert "Pets" not in client.get("/").text


@job_kind("tests.overtaken", "Writing while the study is deleted")
def overtaken(job):
    delete_study(job.study, job.study.owner)
    do_jobs()
    default_storage.save(f"{job.study.folder}/exports/answers.csv", ContentFile(b"dog"))


def test_a_job_that_outlives_its_study_leaves_no_file(study, work):
    enqueue(overtaken, study)
    work()
    assert not Path(settings.MEDIA_ROOT, study.folder).exists()


MAKE_A_STUDY = """
from goldstd.web.access import create_study
from tests.factories import add_item, answer
study = create_study("Pets", User.objects.create_user("owner"))
answer(add_item(study, "a"), "intuition", *[["telltale-word"]] * 600)
study.participants.filter(platform_id="p0").update(platform_id="telltale-id")
"""
DELETE_IT_AND_LOCK = """
import time
from django.conf import settings
from goldstd.core.database import study_transaction
from goldstd.studies.tasks import delete_study
study, deadline = Study.objects.get(), time.monotonic() + 100
delete_study(study, study.owner)
while study.jobs.filter(state="queued").exists():
    time.sleep(0.005)
with study_transaction(study.pk):
    time.sleep(settings.GOLDSTD_LOCK_TIMEOUT + 2)
while Study.objects.exists() and time.monotonic() < deadline:
    time.sleep(0.1)
print(Study.objects.count())
"""


def test_a_deletion_outlasts_a_locked_database_and_leaves_no_trace(installation):
    def holding_traces():
        files = [path for path in installation.home.rglob("*") if path.is_file()]
        return [path.name for path in files if b"telltale" in path.read_bytes()]

    # The worker's open connection keeps SQLite's log from being removed.
    installation.start("worker")
    eventually(lambda: "Waiting for jobs" in installation.log.read_text())
    installation.python(MAKE_A_STUDY)
    assert installation.database or holding_traces()
    assert installation.python(DELETE_IT_AND_LOCK) == "0"
    assert holding_traces() == []
