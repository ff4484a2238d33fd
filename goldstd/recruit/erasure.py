"""Erasing a person at their wish."""

from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Q

from goldstd.collect import participants
from goldstd.database import empty_write_ahead_log, study_transaction
from goldstd.errors import Refusal
from goldstd.files import delete_folder
from goldstd.golds.derive import unused_edits
from goldstd.golds.voting import counted_as
from goldstd.jobs import derived
from goldstd.jobs.execution import job_kind
from goldstd.jobs.queue import enqueue
from goldstd.models import Answer, Job, Participant, Study, Submission

LOG_JOB = "empty-log"


def erase(person: Participant) -> None:
    """Delete the person, their invitation, and all that was stored with their words in it."""
    study, person = person.study, person.undone_for or person

    def clear_files() -> None:
        if not empty_write_ahead_log():
            enqueue(empty_log, study, key=LOG_JOB)

    with study_transaction(study.pk):
        # The other half of a double click may have come first.
        if not study.participants.filter(pk=person.pk).exists():
            return
        study.invitations.filter(code=person.platform_id).delete()
        # One that was read before they consented is tied to them only by its id.
        theirs = person.enrolments.values("prolific_submission")
        Submission.objects.filter(study__link__study=study, prolific_id__in=theirs).delete()
        answers = Answer.objects.filter(Q(participant=person) | Q(participant__undone_for=person))
        words = counted_as(chain(*answers.values_list("keywords", flat=True)), {})
        participants.erase(person)
        study.gold_edits.filter(pk__in=unused_edits(study, among=words)).delete()
        _clear_import_messages(study)
        derived.forget(study)
        transaction.on_commit(clear_files)
    delete_folder(f"{study.folder}/exports")


def _clear_import_messages(study: Study) -> None:
    """A warning, a refusal or a question about columns may quote the file."""
    for job in study.jobs.filter(kind="exchange.answers").exclude(finished=None):
        job.result = {} if job.error else job.result | {"warnings": []}
        job.error = job.error and "Its file and its message went with an erasure. Import it again."
        job.save(update_fields=["result", "error"])


@job_kind("recruit.empty_log", "Clearing an erased person from the database's log")
def empty_log(job: Job) -> dict[str, Any]:
    if not empty_write_ahead_log(seconds=120):
        raise Refusal("Something is still reading the database. Try again once it has finished.")
    return {"summary": "The database's log holds nothing of them."}
