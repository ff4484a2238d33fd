"""Deleting a study."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from goldstd.database import batches, study_transaction
from goldstd.files import delete_folder
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import enqueue
from goldstd.models import Answer, Assignment, Job, Output, Study
from goldstd.studies.changes import check_owner


def delete_study(study: Study, by: User) -> None:
    """It is out of everyone's reach at once. A worker then removes its rows and files."""
    check_owner(study, by)
    with study_transaction(study.pk):
        study.members.clear()
        study.sign_up_links.all().delete()
        study.links.all().update(state="revoked")
        study.jobs.filter(finished=None).delete()
        Study.objects.filter(pk=study.pk).update(owner=None, name=f"deleted-{study.uid.hex}")
        enqueue(remove_study, study)


@job_kind("studies.delete", "Deleting the study")
def remove_study(job: Job) -> None:
    study = job.study
    delete_folder(study.folder)
    # The large tables first, a little at a time, so that other studies' answers never wait.
    large: list[QuerySet] = [  # type: ignore[type-arg]
        Answer.objects.filter(ballot__study=study),
        Assignment.objects.filter(ballot__study=study),
        Output.objects.filter(run__study=study),
        study.ballots.all(),
        study.participants.all(),
        study.items.all(),
    ]
    for rows in large:
        for batch in batches(list(rows.values_list("pk", flat=True)), 500):
            rows.model.objects.filter(pk__in=batch).delete()
    study.delete()
