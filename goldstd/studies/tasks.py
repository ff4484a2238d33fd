"""Deleting a study."""

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from goldstd.core.database import batches, empty_write_ahead_log, study_transaction
from goldstd.core.errors import Refusal
from goldstd.files.scratch import delete_folder
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import enqueue
from goldstd.models import Answer, Assignment, Job, Output, Study
from goldstd.studies.changes import check_owner


def delete_study(study: Study, user: User) -> None:
    """Only its owner can. It is out of reach at once, and then erased with every answer in it."""
    check_owner(study, user)
    with study_transaction(study.pk):
        # The second request of a double click finds it ownerless.
        owned = Study.objects.filter(pk=study.pk, owner=user)
        if owned.update(owner=None, name=f"deleted-{study.uid.hex}"):
            study.members.clear()
            study.sign_up_links.all().delete()
            study.links.all().update(state="revoked")
            study.jobs.filter(finished=None).delete()
            enqueue(erase_study, study, by=user.pk)


def unfinished_deletions(user: User) -> QuerySet[Job]:
    """One that names nobody is shown to the installation's first researcher."""
    theirs = Q(arguments__by=user.pk)
    if not User.objects.filter(pk__lt=user.pk).exists():
        theirs |= ~Q(arguments__has_key="by")
    return Job.objects.filter(theirs, kind=erase_study.name).select_related("study").order_by("pk")


@job_kind("studies.delete", "Deleting the study", until_done=True)
def erase_study(job: Job, by: int | None = None) -> None:
    """The study's own row goes last, since it takes with it this job and any chance to retry."""
    study = job.study
    # The large tables first, a little at a time, so that other studies' answers never wait.
    tables: list[QuerySet] = [  # type: ignore[type-arg]
        Answer.objects.filter(ballot__study=study),
        Assignment.objects.filter(ballot__study=study),
        Output.objects.filter(run__study=study),
        study.ballots.all(),
        study.participants.all(),
        study.items.all(),
        study.jobs.exclude(pk=job.pk),
    ]
    tables += [
        relation.field.model._default_manager.filter(**{relation.field.name: study})
        for relation in Study._meta.related_objects
        if relation.field.model is not Job
    ]
    for rows in tables:
        for batch in batches(list(rows.values_list("pk", flat=True)), 500):
            rows.model.objects.filter(pk__in=batch).delete()
    delete_folder(study.folder)
    if not empty_write_ahead_log(seconds=30):
        raise Refusal("Another program is reading the database, so its log cannot be emptied yet.")
    Study.objects.filter(pk=study.pk).delete()
    empty_write_ahead_log()
