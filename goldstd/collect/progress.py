"""How far a task has come."""

from dataclasses import dataclass

from django.db.models import Count

from goldstd.collect.ballots import in_use
from goldstd.models import Study, Task


@dataclass(frozen=True)
class TaskProgress:
    task: Task
    ballots: int
    full: int
    seats: int
    answered: int
    offered: int
    wanting: int
    """Ballots that are offered and not full."""
    set_aside: int
    """Ballots of an open task that are not offered. Those that are not full count only here."""
    has_top_up: bool = False
    """If so, an image may have several ballots."""

    @property
    def is_open(self) -> bool:
        return self.offered + self.set_aside > 0

    @property
    def is_complete(self) -> bool:
        return 0 < self.ballots == self.full


def task_progress(study: Study, task: str) -> TaskProgress:
    columns = ("offered", "set_aside", "seats", "answered")
    groups = (
        in_use(study.ballots.filter(task=task)).values_list(*columns).annotate(count=Count("*"))
    )
    ballots = full = all_seats = answers = on_offer = wanting = aside = 0
    for offered, set_aside, seats, answered, count in groups:
        aside += count * set_aside
        if set_aside and answered < seats:
            continue
        ballots += count
        full += count * (answered == seats)
        all_seats += count * seats
        answers += count * answered
        on_offer += count * offered
        wanting += count * (offered and answered < seats)
    has_top_up = task == Task.CONTEXT and study.rounds.filter(number__gt=1).exists()
    counts = (ballots, full, all_seats, answers, on_offer, wanting, aside)
    return TaskProgress(Task(task), *counts, has_top_up)


def is_collecting(study: Study, task: str) -> bool:
    """Whether more answers are being asked for."""
    return task_progress(study, task).wanting > 0
