"""Opening a task to participants, and holding an image back from them."""

from goldstd.collect.ballots import check_can_open
from goldstd.jobs.queue import enqueue
from goldstd.models import Job, Study, Task
from goldstd.recruit.tasks import open_intuition_task
from goldstd.runs.pools import open_context

INTUITION_JOB = "open-intuition"


def open_task(study: Study, task: str) -> Job:
    """Queue the making of its ballots. Opening again adds the items imported since."""
    if task == Task.CONTEXT:
        return open_context(study)
    check_can_open(study)
    return enqueue(open_intuition_task, study, key=INTUITION_JOB)
