"""Each person's pace, agreement with the others, and signs of careless work."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean, median

from django.utils import timezone

from annotator.text import normalise
from evaluation.agreement import overlap
from goldstd.database import batches, in_pages, study_transaction
from goldstd.models import Answer, Conduct, ConductReview, Participant, Study, Task

FEWEST_ANSWERS = 3
"""Below this, nobody is flagged."""
FASTEST_SECONDS = 3
FASTEST_SHARE_OF_MEDIAN = 1 / 3
HABIT_SHARE_OF_IMAGES = 0.8
HABITS_SHARE_OF_WORDS = 0.6
NEARLY_ALL = 0.9
FEWEST_WORDS_SHOWN = 20
"""A top-up may show a word or two, and it is no fault to tick all of them, or none."""

_normal_form = lru_cache(maxsize=50_000)(normalise)


@dataclass(slots=True)
class Work:
    """One person's answers to one task."""

    answers: int = 0
    words_shown: int = 0
    words: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    overlaps: list[float] = field(default_factory=list)

    def flags(self, usual_seconds: float) -> Iterator[str]:
        if self.answers < FEWEST_ANSWERS:
            return
        too_fast = max(FASTEST_SECONDS, FASTEST_SHARE_OF_MEDIAN * usual_seconds)
        if self.seconds and median(self.seconds) < too_fast:
            yield Conduct.Flag.SPEEDING
        given = self.words.total()
        habits = sum(n for n in self.words.values() if n >= HABIT_SHARE_OF_IMAGES * self.answers)
        if given and habits >= HABITS_SHARE_OF_WORDS * given:
            yield Conduct.Flag.SAME_WORDS
        if self.words_shown >= FEWEST_WORDS_SHOWN:
            if given >= NEARLY_ALL * self.words_shown:
                yield Conduct.Flag.TICKS_EVERYTHING
            elif not given:
                yield Conduct.Flag.TICKS_NOTHING


def review(study: Study) -> None:
    """Work the figures out from all the answers, and store them."""
    revision, started, usual = study.revision, timezone.now(), {}
    for task in Task.values:
        works, counted_seconds = _gather(study, task)
        if counted_seconds:
            usual[task] = median(counted_seconds)
        for batch in batches(works.items()):
            _store(study, [_conduct(study, task, *entry, usual.get(task, 0)) for entry in batch])
    with study_transaction(study.pk, changes_results=False):
        times = {"started": started, "finished": timezone.now()}
        ConductReview.objects.update_or_create(
            study=study, defaults={"revision": revision, "median_seconds": usual, **times}
        )


def _gather(study: Study, task: str) -> tuple[dict[int, Work], list[float]]:
    """Everyone's work, and the times of the answers that are not excluded."""
    works: dict[int, Work] = defaultdict(Work)
    counted_seconds = []
    for ballots in in_pages(study.ballots.filter(task=task).only("study", "words"), 500):
        pools = {ballot.pk: ballot.words for ballot in ballots}
        by_ballot = defaultdict(list)
        rows = Answer.objects.filter(ballot__in=pools).values_list(
            "ballot", "participant", "status", "keywords", "shown_words", "seconds"
        )
        for ballot_id, person, status, keywords, shown, seconds in rows:
            words = frozenset(map(_normal_form, keywords)) - {""}
            excluded = status == Answer.Status.EXCLUDED
            by_ballot[ballot_id].append((person, words, excluded))
            work = works[person]
            work.answers += 1
            work.words.update(words)
            work.words_shown += len(shown or pools[ballot_id] or ())
            if seconds is not None:
                work.seconds.append(seconds)
                if not excluded:
                    counted_seconds.append(seconds)
        for answers in by_ballot.values():
            _compare(answers, works)
    return works, counted_seconds


def _compare(answers: list[tuple[int, frozenset[str], bool]], works: dict[int, Work]) -> None:
    """Someone who is excluded is still measured, but nobody is measured against them."""
    for person, words, _ in answers:
        others = [theirs for other, theirs, excluded in answers if other != person and not excluded]
        if others:
            shares = (overlap([words, theirs]).value or 0 for theirs in others)
            works[person].overlaps.append(fmean(shares))


def _conduct(study: Study, task: str, person: int, work: Work, usual_seconds: float) -> Conduct:
    flags = list(work.flags(usual_seconds))
    return Conduct(
        study=study,
        participant_id=person,
        task=task,
        answers=work.answers,
        median_seconds=median(work.seconds) if work.seconds else None,
        agreement=fmean(work.overlaps) if work.overlaps else None,
        flags=flags,
        flagged=bool(flags),
    )


def _store(study: Study, rows: list[Conduct]) -> None:
    with study_transaction(study.pk, changes_results=False):
        # Someone may have been erased since their answers were read.
        people = Participant.objects.filter(pk__in=[row.participant_id for row in rows])
        remaining = set(people.values_list("pk", flat=True))
        Conduct.objects.bulk_create(
            [row for row in rows if row.participant_id in remaining],
            update_conflicts=True,
            unique_fields=["participant", "task"],
            update_fields=["answers", "median_seconds", "agreement", "flags", "flagged"],
        )
