"""Whether a study's items are being changed right now."""

from goldstd.errors import Conflict
from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job, Study


def check_items_are_settled(study: Study) -> None:
    """Imports and splits commit in batches, so a run or a task begun now would rest on half."""
    running = study.jobs.filter(state=Job.State.RUNNING, kind__startswith="corpus.")
    if job := running.filter(worker__in=living_workers().values("name")).first():
        raise Conflict(f"“{job.title}” is still under way. Try again when it has finished.")
