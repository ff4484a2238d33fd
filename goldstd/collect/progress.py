"""How far a task has come."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, Sum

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

    @property
    def is_open(self) -> bool:
        return self.offered > 0

    @property
    def is_complete(self) -> bool:
        return 0 < self.ballots == self.full


def task_progress(study: Study, task: str) -> TaskProgress:
    counts = study.ballots.filter(task=task).aggregate(
        n_ballots=Count("pk"),
        n_full=Count("pk", filter=Q(answered=F("seats"))),
        n_seats=Sum("seats", default=0),
        n_answered=Sum("answered", default=0),
        n_offered=Count("pk", filter=Q(offered=True)),
        n_wanting=Count("pk", filter=Q(offered=True, answered__lt=F("seats"))),
    )
    return TaskProgress(Task(task), *counts.values())


def is_collecting(study: Study, task: str) -> bool:
    """Whether more answers are being asked for."""
    return task_progress(study, task).wanting > 0
