"""Undoing an import of answers, which excludes them and deletes nothing (rule 2).

A person has one answer to a ballot, and is excluded with all their answers or not at all. So each
person's undone answers move to an excluded stand-in. Their other answers then still count, and a
mended file can give them new ones. Both directions are safe to stop and repeat.
"""

from collections.abc import Callable
from typing import Any

from django.db.models import Count, Q, QuerySet

from goldstd.collect.assignments import settle
from goldstd.collect.imported import answered, at_work, keep_apart, not_undone, words_seen
from goldstd.collect.participants import stand_in_for
from goldstd.core.database import batches, study_transaction
from goldstd.core.wording import counted
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue, key_of
from goldstd.jobs.unsettled import check_settled, unsettled_jobs
from goldstd.models import Answer, AnswerImport, Assignment, Ballot, Job, Participant, Study

_PAGE = "exchange-imported"


def answer_imports(study: Study) -> QuerySet[Any]:
    """Those that added answers, newest first, each with how many it `added` and are `undone`."""
    undone = Q(answers__participant__undone_for__isnull=False)
    found = study.answer_imports.annotate(
        added=Count("answers"), undone=Count("answers", filter=undone)
    )
    return found.filter(added__gt=0).order_by("-pk")


def start_undoing(source: AnswerImport, *, redo: bool = False) -> Job:
    kind, study = redo_job if redo else undo_job, source.study
    asked: dict[str, Any] = {"source": source.pk}
    # Asking again finishes one that was stopped. Any other change must end first (rule 14).
    check_settled(study, besides=unsettled_jobs(study).filter(key=key_of(kind, asked)).first())
    return enqueue(kind, study, **asked)


@job_kind("exchange.undo", "Undoing an import of answers", changes_study=True, page=_PAGE)
def undo_job(job: Job, source: int) -> dict[str, Any]:
    """Leave the study as if the file had never been imported."""
    found = job.study.answer_imports.get(pk=source)

    def take_back(person: Participant, answers: list[Answer]) -> None:
        # What they were shown here, before the import, they have really seen (rule 3).
        made = [a.assignment_id for a in answers if a.assignment.shown >= found.created]
        holder = person.undone.filter(answers__source=source).first() or stand_in_for(person)
        set_aside(answers, holder)
        Assignment.objects.filter(pk__in=made, report=None).delete()

    _for_each_person(job, found.answers.filter(participant__undone_for=None), take_back)
    pooled = Ballot.objects.filter(answers__source=found, task="context", words__isnull=False)
    for batch in batches(sorted(set(pooled.values_list("pk", flat=True))), 25):
        with study_transaction(job.study_id):
            for ballot in Ballot.objects.filter(pk__in=batch):
                _take_out_of_pool(job.study, ballot)
    with study_transaction(job.study_id):
        if not not_undone(job.study).exists():
            Study.objects.filter(pk=job.study_id).update(simulated=False)
    answers = counted(found.answers.count(), "answer")
    return {"summary": f"Excluded the {answers} from {found}. Nothing was deleted."}


def set_aside(answers: list[Answer], holder: Participant) -> None:
    """Move a person's answers to a stand-in of theirs. Settle their ballots afterwards."""
    Assignment.objects.filter(answer__in=answers).update(state=Assignment.State.SKIPPED)
    _move(answers, holder)


@job_kind("exchange.redo", "Restoring an import of answers", changes_study=True, page=_PAGE)
def redo_job(job: Job, source: int) -> dict[str, Any]:
    """The answers get their old places back."""
    found = job.study.answer_imports.get(pk=source)

    def give_back(holder: Participant, answers: list[Answer]) -> None:
        if holder.withdrawn or not (person := holder.undone_for):
            return
        keep_apart(job.study, answers[0].simulated)
        taken = set(person.answers.values_list("ballot", flat=True))
        _move([answer for answer in answers if answer.ballot_id not in taken], person)
        holder.assignments.filter(answer=None).delete()
        if not holder.answers.exists():
            holder.delete()

    undone = found.answers.exclude(participant__undone_for=None)
    _for_each_person(job, undone, give_back)
    left = undone.count()
    why = (
        f"Still excluded: {counted(left, 'answer')} of people who have since withdrawn, or have "
        "another answer for that item."
    )
    answers = counted(found.answers.count() - left, "answer")
    return {"summary": f"Restored {answers} from {found}.", "warnings": [why] if left else []}


def _for_each_person(
    job: Job, answers: QuerySet[Answer], act: Callable[[Participant, list[Answer]], None]
) -> None:
    progress = progress_of(job)
    answers = answers.select_related("participant", "assignment", "ballot")
    ids, done = list(answers.order_by("participant", "pk").values_list("pk", flat=True)), 0
    for batch in batches(ids, 50):
        progress("Going through the answers", done, len(ids))
        with study_transaction(job.study_id):
            # Read again, since someone may have been erased meanwhile.
            found = list(answers.filter(pk__in=batch))
            for person in dict.fromkeys(answer.participant for answer in found):
                act(person, [answer for answer in found if answer.participant == person])
            settle(answer.ballot_id for answer in found)
        done += len(batch)


def _take_out_of_pool(study: Study, ballot: Ballot) -> None:
    """A pool may have taken words from undone ticks. It is frozen once someone here has seen it."""
    record = study.rounds.filter(number=ballot.round).first()
    if not record or at_work(study).filter(ballot=ballot).exists():
        return
    outputs = ballot.item.outputs.filter(run__in=record.runs.all())
    kept = {word for output in outputs for word in output.words[: record.depth]}
    kept |= words_seen(ballot.answers.filter(participant__undone_for=None), study.language)
    if pool := sorted(kept.intersection(ballot.words or [])):
        Ballot.objects.filter(pk=ballot.pk).update(words=pool)
    else:
        Ballot.objects.filter(pk=ballot.pk).update(words=None, offered=False, set_aside=False)


def _move(answers: list[Answer], to: Participant) -> None:
    assignments = answered((answer.ballot, to) for answer in answers)
    for answer, assignment in zip(answers, assignments, strict=True):
        Answer.objects.filter(pk=answer.pk).update(participant=to, assignment=assignment)
