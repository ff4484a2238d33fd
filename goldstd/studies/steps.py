"""The way through a study, and where this one stands on it."""

from dataclasses import dataclass, replace

from goldstd.collect.ballots import TaskProgress, task_progress
from goldstd.collect.imported import descriptions_notice
from goldstd.core.wording import counted, plural
from goldstd.items.importing import import_jobs
from goldstd.items.sheet import chosen_items
from goldstd.items.splits import split_counts
from goldstd.models import Gold, Study, Task
from goldstd.runs.current import current_runs, display_name

_SYSTEMS = "Automatic annotators propose keywords for each image."
_NO_TEXT = (
    "The items have no text, so choose a system that looks at the picture, "
    "or import your own model's keywords."
)
_NOT_ENGLISH = (
    "Ask a vision-language model for keywords, or import your own model's. "
    "The other systems know only English."
)
_RESULTS = "Which system is best, and each one's precision, recall and F, as answers arrive."
_RELEASE = "Freeze a version, and make it a site that others can browse, cite and score against."
_EXPORT = "The gold standards, answers and runs, or the whole study."
_TEXT_GOLDS = "Captions and alt texts give two more golds, which need no people."


@dataclass(frozen=True)
class Step:
    title: str
    state: str
    action: str
    page: str
    done: bool = False
    can_start: bool = False
    """The researcher has something to do here now."""
    progress: TaskProgress | None = None
    remark: str = ""


def steps_of(study: Study) -> list[Step]:
    counts = split_counts(study)
    has_items = any(counts.values())
    only_pictures = has_items and not study.items.exclude(text="").exists()
    systems = [display_name(run.system) for run in current_runs(study, Gold.CONTEXT)]
    intuition, context = (task_progress(study, task) for task in Task)
    reads_texts = study.language.is_english and not only_pictures
    about = _SYSTEMS if reads_texts else _NO_TEXT if study.language.is_english else _NOT_ENGLISH

    run_systems = Step(
        "Run the systems",
        ", ".join(systems) or about,
        "See the runs" if systems else "Choose systems",
        "systems",
        done=bool(systems),
        can_start=has_items and not systems,
    )
    about = "People see only the image, and type keywords."
    collect_intuition = _task(study, intuition, about, ready=has_items)
    collect_intuition = replace(collect_intuition, remark=descriptions_notice(study))
    about = "People tick the systems' words that fit, which shows the wrong ones. "
    about += "If a model judges them all, people need check only a random sample."
    first_two = [run_systems, collect_intuition]
    return [
        _items(study, counts, only_pictures=only_pictures),
        *(first_two if reads_texts else reversed(first_two)),
        _task(study, context, about, ready=bool(systems)),
        Step(
            "Read the results",
            f"{_RESULTS} {_TEXT_GOLDS}" if reads_texts else _RESULTS,
            "See the results",
            "results",
            can_start=intuition.is_complete and context.is_complete,
        ),
        Step("Release a benchmark", _RELEASE, "Freeze a version", "versions"),
        Step("Export", _EXPORT, "Export", "exchange"),
    ]


def next_step(steps: list[Step]) -> Step:
    """The first with something to do, or else the first that is under way."""
    waiting = [step for step in steps if not step.done]
    return next((step for step in waiting if step.can_start), waiting[0])


def _items(study: Study, counts: dict[str, int], *, only_pictures: bool) -> Step:
    if not (total := sum(counts.values())):
        about = "A folder of photos, web pages, a data set, or a table with its images."
        return Step("Import items", about, "Import items", "items-import", can_start=True)
    splits = ", ".join(f"{count:,} {split}" for split, count in counts.items() if count)
    state = f"{counted(total, 'item')}{' with no text' if only_pictures else ''}: {splits}."
    subsets = {
        "held back": chosen_items(study, "held-back").count(),
        "worth a look": chosen_items(study, "doubtful").filter(held_back=False).count(),
    }
    remark = " ".join(
        f"{count:,} {plural(count, 'is', 'are')} {what}."
        for what, count in subsets.items()
        if count
    )
    whole = not import_jobs(study).filter(unsettled=True).exists()
    remark = remark if whole else "An import is unfinished."
    return Step("Import items", state, "See the items", "items", whole, not whole, remark=remark)


def _task(study: Study, progress: TaskProgress, about: str, *, ready: bool) -> Step:
    title = f"Collect {Gold(progress.task.value).label}"
    if not progress.ballots:
        route = "pool" if progress.task == Task.CONTEXT else "collect"
        action = f"Open the {progress.task.value} task"
        return Step(title, about, action, route, can_start=ready)
    state = f"{progress.answered:,} of {counted(progress.seats, 'answer')}."
    if progress.is_complete:
        action = "See who answered"
    elif progress.is_open:
        action = "Send out the link"
    else:
        action, state = "Open the task", f"{state} The task is closed."
    page = "participants" if progress.is_complete else "collect"
    return Step(title, state, action, page, done=progress.is_complete, progress=progress)
