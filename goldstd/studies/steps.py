"""The way through a study, and where this one stands on it."""

from dataclasses import dataclass

from django.urls import reverse

from goldstd.collect.progress import TaskProgress, task_progress
from goldstd.corpus.counts import split_counts
from goldstd.models import Gold, Study, Task
from goldstd.runs.current import current_runs, display_name


@dataclass(frozen=True)
class Step:
    title: str
    standing: str
    action: str
    address: str
    done: bool = False
    can_start: bool = False
    """The researcher has something to do here now."""
    progress: TaskProgress | None = None


def steps_of(study: Study) -> list[Step]:
    counts = split_counts(study)
    systems = [display_name(run.system) for run in current_runs(study, Gold.CONTEXT)]
    intuition, context = (task_progress(study, task) for task in Task)
    has_items = any(counts.values())
    finished = intuition.is_complete and context.is_complete
    return [
        _items(study, counts),
        Step(
            "Run the systems",
            ", ".join(systems) or "Automatic annotators propose keywords for each image.",
            "See the runs" if systems else "Choose systems",
            _address("systems", study),
            done=bool(systems),
            can_start=has_items and not systems,
        ),
        _task(study, intuition, "People see only the image, and type keywords.", ready=has_items),
        _task(study, context, "People pick from the systems' pooled words.", ready=bool(systems)),
        Step(
            "Read the results",
            "Agreement, precision, recall and F, as answers arrive. "
            "Captions and alt texts give two more golds, which need no people.",
            "See the results",
            _address("results", study),
            can_start=finished,
        ),
        Step(
            "Export",
            "The gold standards, answers and runs, or the whole study.",
            "Export",
            _address("exchange", study),
        ),
    ]


def next_step(steps: list[Step]) -> Step:
    """The first with something to do, or else the first that is under way."""
    waiting = [step for step in steps if not step.done]
    return next((step for step in waiting if step.can_start), waiting[0])


def _address(route: str, study: Study) -> str:
    return reverse(route, args=[study.name])


def _items(study: Study, counts: dict[str, int]) -> Step:
    if not (total := sum(counts.values())):
        about = "Saved web pages, addresses, or a manifest with its images."
        return Step(
            "Import items", about, "Import items", _address("items-import", study), can_start=True
        )
    splits = ", ".join(f"{count:,} {split}" for split, count in counts.items() if count)
    standing = f"{total:,} item{'s' * (total != 1)}: {splits}."
    return Step("Import items", standing, "See the items", _address("items", study), done=True)


def _task(study: Study, progress: TaskProgress, about: str, *, ready: bool) -> Step:
    title = f"Collect {Gold(progress.task.value).label}"
    if not progress.ballots:
        route = "pool" if progress.task == Task.CONTEXT else "collect"
        action = f"Open the {progress.task.value} task"
        return Step(title, about, action, _address(route, study), can_start=ready)
    standing = (
        f"{progress.answered:,} of {progress.seats:,} answers; "
        f"{progress.full:,} of {progress.ballots:,} ballots are full."
    )
    if progress.is_complete:
        action = "See who answered"
    elif progress.is_open:
        action = "Send out the link"
    else:
        action, standing = "Open the task", f"{standing} The task is closed."
    return Step(
        title,
        standing,
        action,
        _address("participants" if progress.is_complete else "collect", study),
        done=progress.is_complete,
        progress=progress,
    )
