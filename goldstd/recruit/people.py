"""The researcher's view of participants: their figures, finding them, and erasing one."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from statistics import fmean, median
from typing import Any, TypedDict

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.shortcuts import get_object_or_404

from evaluation.agreement import overlap
from goldstd.collect import participants
from goldstd.collect.participants import folded_id, tidy_id
from goldstd.core.database import empty_write_ahead_log, study_transaction
from goldstd.core.errors import Refusal
from goldstd.files.scratch import delete_folder
from goldstd.golds.derive import unused_edits
from goldstd.jobs import derived
from goldstd.jobs.derived import derived_kind
from goldstd.jobs.execution import Progress, job_kind
from goldstd.jobs.queue import enqueue
from goldstd.models import Answer, Derived, Enrolment, Job, Participant, Study, Submission, Task
from goldstd.reports.voting import counted_as

FEWEST_ANSWERS = 3
"""Below this, nobody is flagged for their pace or their words."""
FASTEST_SECONDS = 3
FASTEST_SHARE_OF_MEDIAN = 1 / 3
HABIT_SHARE_OF_IMAGES = 0.8
HABITS_SHARE_OF_WORDS = 0.6
NEARLY_ALL = 0.9
FEWEST_WORDS_SHOWN = 20
"""A top-up may show a word or two, and it is no fault to tick all of them, or none."""


class Figures(TypedDict):
    """One person's, in one task. They lag the answers by a few seconds."""

    task: str
    answers: int
    median_seconds: float | None
    agreement: float | None
    flags: list[str]


@dataclass(slots=True)
class Work:
    """One person's answers to one task."""

    answers: int = 0
    pasted: bool = False
    words_shown: int = 0
    words: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    overlaps: list[float] = field(default_factory=list)

    def flags(self, usual_seconds: float) -> Iterator[str]:
        if self.pasted:
            yield "pasted"
        if self.answers < FEWEST_ANSWERS:
            return
        too_fast = max(FASTEST_SECONDS, FASTEST_SHARE_OF_MEDIAN * usual_seconds)
        if self.seconds and median(self.seconds) < too_fast:
            yield "speeding"
        given = self.words.total()
        habits = sum(n for n in self.words.values() if n >= HABIT_SHARE_OF_IMAGES * self.answers)
        if given and habits >= HABITS_SHARE_OF_WORDS * given:
            yield "same_words"
        if self.words_shown >= FEWEST_WORDS_SHOWN:
            if given >= NEARLY_ALL * self.words_shown:
                yield "ticks_everything"
            elif not given:
                yield "ticks_nothing"


@derived_kind("recruit.review", "Reviewing the participants")
def review(build: Derived, progress: Progress) -> dict[str, Any]:
    """Everyone's figures, and each task's median seconds if any answers were timed."""
    usual, people = {}, defaultdict(list)
    for task in Task.values:
        works, counted_seconds = _gather(build.study, task)
        if counted_seconds:
            usual[task] = median(counted_seconds)
        for person, work in works.items():
            figures = Figures(
                task=task,
                answers=work.answers,
                median_seconds=median(work.seconds) if work.seconds else None,
                agreement=fmean(work.overlaps) if work.overlaps else None,
                flags=list(work.flags(usual.get(task, 0))),
            )
            people[person].append(figures)
    return {"seconds": usual, "people": people}


def figures_of(person: Participant, build: Derived | None) -> list[Figures]:
    return build.data["people"].get(str(person.pk), []) if build else []


def _gather(study: Study, task: str) -> tuple[dict[int, Work], list[float]]:
    """Everyone's work, and the times of the answers that are not excluded."""
    works: dict[int, Work] = defaultdict(Work)
    counted_seconds, by_ballot, language = [], defaultdict(list), study.language
    rows = Answer.objects.filter(ballot__study=study, ballot__task=task).values_list(
        "ballot", "participant", "status", "keywords", "shown_words", "seconds", "pasted"
    )
    pools = dict(study.ballots.filter(task=task).values_list("pk", "words"))
    for ballot_id, person, status, keywords, shown, seconds, pasted in rows:
        words = counted_as(keywords, {}, language)
        excluded = status == Answer.Status.EXCLUDED
        by_ballot[ballot_id].append((person, words, excluded))
        work = works[person]
        work.answers += 1
        work.pasted |= pasted
        work.words.update(words)
        work.words_shown += len(shown or pools.get(ballot_id) or ())
        if seconds is not None:
            work.seconds.append(seconds)
            if not excluded:
                counted_seconds.append(seconds)
    # Someone who is excluded is still measured, but nobody is measured against them.
    for answers in by_ballot.values():
        for person, words, _ in answers:
            if others := [theirs for other, theirs, out in answers if other != person and not out]:
                shares = (overlap([words, theirs]).value or 0 for theirs in others)
                works[person].overlaps.append(fmean(shares))
    return works, counted_seconds


SELECTIONS = {
    "all": "Everyone",
    "recruited": "Came by a link",
    "imported": "Imported from a file",
    "flagged": "Flagged, or failed a check",
    "excluded": "Excluded or withdrawn",
    "intuition-agreement": "Intuition: least agreement first",
    "intuition-time": "Intuition: fastest first",
    "context-agreement": "Context: least agreement first",
    "context-time": "Context: fastest first",
}


def people_of(study: Study) -> QuerySet[Any]:
    """Participants, each with how many `links` they came by, and their `failed_checks`."""
    return study.participants.select_related("withdrawal_request").annotate(
        links=Count("enrolments"), failed_checks=Sum("enrolments__checks_failed", default=0)
    )


def person_called(study: Study, pseudonym: str) -> Any:
    return get_object_or_404(people_of(study), pseudonym=pseudonym)


def select_people(study: Study, build: Derived | None, selection: str) -> Any:
    """The people of one of the `SELECTIONS`, by the figures in this build of `review`."""
    people = people_of(study).order_by("pseudonym")
    by_person = build.data["people"] if build else {}
    figures = [(int(pk), each) for pk, theirs in by_person.items() for each in theirs]
    filters = {
        "all": Q(),
        "recruited": Q(links__gt=0),
        "imported": Q(links=0),
        "flagged": Q(pk__in=[pk for pk, each in figures if each["flags"]]) | Q(failed_checks__gt=0),
        "excluded": Q(excluded=True),
    }
    if selection in filters:
        return people.filter(filters[selection])
    task, measure = selection.replace("time", "median_seconds").split("-")
    values = {pk: each[measure] for pk, each in figures if each["task"] == task}
    measured = [person for person in people if values.get(person.pk) is not None]
    return sorted(measured, key=lambda person: values[person.pk])


def standing(person: Participant) -> str:
    if person.withdrawn:
        return "withdrawn"
    if hasattr(person, "withdrawal_request"):
        return "asked to withdraw"
    return "excluded" if person.excluded else "counted"


def find_person(study: Study, given: str) -> Participant:
    """By the id that they came with, their pseudonym, their own code or their invitation's name."""
    given, people = tidy_id(given), study.participants.all()
    if not given.isprintable():
        raise Refusal("An id is plain text.")
    if exact := people.filter(platform_id=given).first():
        return exact
    # Compared here, since the databases know the capitals of no letters but A to Z.
    names = [
        *people.values_list("pk", "platform_id"),
        *people.values_list("pk", "pseudonym"),
        *Enrolment.objects.filter(link__study=study).values_list("participant", "code"),
    ]
    by_id = dict(people.values_list("platform_id", "pk"))
    invited = study.invitations.values_list("code", "name")
    names += [(by_id[code], name) for code, name in invited if code in by_id]
    found = people.filter(pk__in={pk for pk, name in names if folded_id(name) == folded_id(given)})
    if len(found) > 1:
        raise Refusal("That fits more than one person. Give the id with its exact capitals.")
    if not found:
        raise Refusal("Nobody in this study has that id, pseudonym, code or invitation.")
    return found[0]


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
        words = counted_as(chain(*answers.values_list("keywords", flat=True)), {}, study.language)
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
