"""Each person's pace, agreement with the others, and signs of careless work."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean, median
from typing import Any, TypedDict

from annotator.text import normalise
from evaluation.agreement import overlap
from goldstd.jobs.derived import derived_kind
from goldstd.jobs.execution import Progress
from goldstd.models import Answer, Derived, Participant, Study, Task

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
    counted_seconds, by_ballot, normal_form = [], defaultdict(list), cache(normalise)
    rows = Answer.objects.filter(ballot__study=study, ballot__task=task).values_list(
        "ballot", "participant", "status", "keywords", "shown_words", "seconds", "pasted"
    )
    pools = dict(study.ballots.filter(task=task).values_list("pk", "words"))
    for ballot_id, person, status, keywords, shown, seconds, pasted in rows:
        words = frozenset(map(normal_form, keywords)) - {""}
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
