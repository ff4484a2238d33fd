"""Undoing an import of answers, which excludes them and deletes nothing (rule 2).

A person has one answer to a ballot, and is excluded with all their answers or not at all. So each
person's undone answers move to an excluded stand-in. Their other answers then still count, and a
mended file can give them new ones. Both directions are safe to stop and repeat.
"""

from collections.abc import Callable

from django.db.models import QuerySet

from goldstd.collect.imported import at_work, keep_apart, not_undone, words_seen
from goldstd.collect.participants import stand_in_for
from goldstd.collect.seats import settle
from goldstd.database import batches, study_transaction
from goldstd.jobs.execution import Progress
from goldstd.models import (
    Answer,
    AnswerImport,
    Assignment,
    Ballot,
    Output,
    Participant,
    Round,
    Study,
    Task,
)

_ANSWERED, _SKIPPED = Assignment.State.ANSWERED, Assignment.State.SKIPPED


def undo(source: AnswerImport, progress: Progress) -> None:
    """Leave the study as if the file had never been imported."""

    def take_back(person: Participant, answers: list[Answer]) -> None:
        # What they were shown here, before the import, they have really seen (rule 3).
        made = [a.assignment_id for a in answers if a.assignment.shown >= source.created]
        holder = person.undone.filter(answers__source=source).first() or stand_in_for(person)
        set_aside(answers, holder)
        Assignment.objects.filter(pk__in=made, report=None).delete()
        _take_out_of_pools(answers)

    _for_each_person(
        source, source.answers.filter(participant__undone_for=None), take_back, progress
    )
    with study_transaction(source.study_id):
        if not not_undone(source.study).exists():
            Study.objects.filter(pk=source.study_id).update(simulated=False)


def set_aside(answers: list[Answer], holder: Participant) -> None:
    """Move a person's answers to a stand-in of theirs. Settle their ballots afterwards."""
    Assignment.objects.filter(answer__in=answers).update(state=_SKIPPED)
    _move(answers, holder)


def redo(source: AnswerImport, progress: Progress) -> int:
    """The answers get their old places back. Returns how many could not."""

    def give_back(holder: Participant, answers: list[Answer]) -> None:
        if holder.withdrawn or not (person := holder.undone_for):
            return
        keep_apart(source.study, answers[0].simulated)
        answered = person.answers.filter(ballot__in=[answer.ballot_id for answer in answers])
        taken = set(answered.values_list("ballot", flat=True))
        _move([answer for answer in answers if answer.ballot_id not in taken], person)
        holder.assignments.filter(answer=None).delete()
        if not holder.answers.exists():
            holder.delete()

    undone = source.answers.exclude(participant__undone_for=None)
    _for_each_person(source, undone, give_back, progress)
    return undone.count()


def _for_each_person(
    source: AnswerImport,
    answers: QuerySet[Answer],
    act: Callable[[Participant, list[Answer]], None],
    progress: Progress,
) -> None:
    ids, done = list(answers.order_by("participant", "pk").values_list("pk", flat=True)), 0
    for batch in batches(ids, 25):
        progress("Going through the answers", done, len(ids))
        with study_transaction(source.study_id):
            # Read again, since someone may have been erased meanwhile.
            found = list(answers.filter(pk__in=batch).select_related("participant", "assignment"))
            for person in dict.fromkeys(answer.participant for answer in found):
                act(person, [answer for answer in found if answer.participant == person])
            settle(answer.ballot_id for answer in found)
        done += len(batch)


def _take_out_of_pools(answers: list[Answer]) -> None:
    """A pool may have taken words from these ticks. It is frozen once someone here has seen it."""
    ballots = Ballot.objects.filter(answers__in=answers, task=Task.CONTEXT, words__isnull=False)
    for ballot in ballots:
        record = Round.objects.filter(study=ballot.study_id, number=ballot.round).first()
        if not record or at_work(ballot.study).filter(ballot=ballot).exists():
            continue
        outputs = Output.objects.filter(run__in=record.runs.all(), item=ballot.item_id)
        kept = {word for output in outputs for word in output.words[: record.depth]}
        kept |= words_seen(ballot.answers.filter(participant__undone_for=None))
        if pool := sorted(kept.intersection(ballot.words or [])):
            Ballot.objects.filter(pk=ballot.pk).update(words=pool)
        else:
            Ballot.objects.filter(pk=ballot.pk).update(words=None, offered=False, set_aside=False)


def _move(answers: list[Answer], to: Participant) -> None:
    for answer in answers:
        assignment, _ = to.assignments.update_or_create(
            ballot_id=answer.ballot_id,
            defaults={"task": answer.assignment.task, "state": _ANSWERED, "lease_ends": None},
        )
        Answer.objects.filter(pk=answer.pk).update(participant=to, assignment=assignment)
