"""Opening a task to participants, and keeping an open task in step with the settings."""

from typing import Any

from goldstd.collect import ballots
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted, listed, plural
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Answer, Job, Study, Task
from goldstd.recruit import people as people  # It declares job kinds too.
from goldstd.runs import pools

INTUITION_JOB = "open-intuition"


def open_task(study: Study, task: str, sample: int | None = None) -> Job:
    """Queue the making of its ballots. Opening again adds the items imported since."""
    if task == Task.CONTEXT:
        return pools.open_context(study, sample=sample)
    if sample is not None:
        raise Refusal("Only the context task takes a sample: coverage needs people's own keywords.")
    ballots.check_can_open(study)
    return enqueue(open_intuition_task, study, key=INTUITION_JOB)


def follow_annotated(study: Study) -> Job | None:
    """Make the open tasks follow "People annotate". Call it in the transaction that saves it.

    The ballots that exist follow at once. The job, if any is needed, makes the missing ones.
    """
    ballots.update_open_tasks(study)
    if not any(ballots.without_ballot(study, task).exists() for task in ballots.open_tasks(study)):
        return None
    check_settled(study)
    return enqueue(widen_open_tasks, study)


@job_kind("recruit.open_intuition", "Opening the intuition task")
def open_intuition_task(job: Job) -> dict[str, Any]:
    study = job.study
    ballots.open_intuition(study)
    progress = ballots.task_progress(study, Task.INTUITION)
    warnings = []
    if aside := ballots.annotated_items(study).count() - progress.offered:
        warnings.append(f"{counted(aside, 'image')} {plural(aside, 'is', 'are')} held back.")
    if progress.offered and not progress.wanting:
        warnings.append("Every image has all its answers, so nobody will be given one.")
    elif Answer.objects.filter(ballot__study=study).exclude(description="").exists():
        warnings.append(
            "The study holds keywords that were extracted from descriptions. "
            "The keywords that people type will count in the same gold."
        )
    summary = f"The intuition task is open, with {counted(progress.offered, 'image')}."
    return {"summary": summary, "warnings": warnings}


@job_kind("recruit.widen", "Adding images to the open tasks", changes_study=True)
def widen_open_tasks(job: Job) -> dict[str, Any]:
    study, warnings = job.study, []
    check_settled(study, besides=job)
    if ballots.is_open(study, Task.INTUITION):
        ballots.add_intuition_ballots(study)
    if ballots.is_open(study, Task.CONTEXT):
        pooling = pools.first_pooling(study)
        pools.add_pools(study, pooling, progress_of(job), is_top_up=False)
        warnings = pools.pool_warnings(study, pooling)
    ballots.update_open_tasks(study)
    offered = []
    for task in ballots.open_tasks(study):
        images = study.ballots.filter(task=task, offered=True).values("item").distinct().count()
        offered.append(f"{counted(images, 'image')} in the {task} task")
    summary = f"People are offered {listed(offered)}." if offered else "No task is open."
    return {"summary": summary, "warnings": warnings}
