"""How far a task has come."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from goldstd.collect.ballots import in_use, is_open
from goldstd.models import Study, Task


@dataclass(frozen=True)
class TaskProgress:
    task: Task
    is_open: bool
    has_top_up: bool
    """If so, an image may have several ballots."""
    ballots: int = 0
    full: int = 0
    seats: int = 0
    answered: int = 0
    offered: int = 0
    wanting: int = 0
    """Ballots that are offered and not full."""
    set_aside: int = 0
    """Ballots of an open task that are not offered. Those that are not full count only here."""

    @property
    def is_complete(self) -> bool:
        return 0 < self.ballots == self.full


def task_progress(study: Study, task: str) -> TaskProgress:
    columns = ("offered", "set_aside", "seats", "answered")
    groups = (
        in_use(study.ballots.filter(task=task)).values_list(*columns).annotate(count=Count("*"))
    )
    counts: Counter[str] = Counter()
    for offered, set_aside, seats, answered, count in groups:
        if set_aside:
            counts["set_aside"] += count
        if answered == seats:
            counts["full"] += count
        elif set_aside:
            continue
        counts.update(ballots=count, seats=count * seats, answered=count * answered)
        if offered:
            counts.update(offered=count, wanting=count if answered < seats else 0)
    has_top_up = task == Task.CONTEXT and study.rounds.filter(number__gt=1).exists()
    return TaskProgress(Task(task), is_open(study, task), has_top_up, **counts)
