"""Celery tasks."""

from typing import Any

from goldstd.collect import undoing
from goldstd.exchange import publishing_tasks  # noqa: F401
from goldstd.exchange.imports.answers import import_answers
from goldstd.exchange.imports.runs import import_run
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.uploads import uploaded
from goldstd.models import Job
from goldstd.wording import counted


@job_kind("exchange.answers", "Importing answers", changes_study=True, page="exchange-imported")
def answers_job(job: Job, path: str, name: str, **options: Any) -> dict[str, Any]:
    with uploaded(job, path, name) as stream:
        return import_answers(job.study, stream, name, progress_of(job), job=job, **options)


@job_kind(
    "exchange.undo", "Undoing an import of answers", changes_study=True, page="exchange-imported"
)
def undo_job(job: Job, source: int) -> dict[str, Any]:
    found = job.study.answer_imports.get(pk=source)
    undoing.undo(found, progress_of(job))
    answers = counted(found.answers.count(), "answer")
    return {"summary": f"Excluded the {answers} from {found}. Nothing was deleted."}


@job_kind(
    "exchange.redo", "Restoring an import of answers", changes_study=True, page="exchange-imported"
)
def redo_job(job: Job, source: int) -> dict[str, Any]:
    found = job.study.answer_imports.get(pk=source)
    left = undoing.redo(found, progress_of(job))
    why = (
        f"Still excluded: {counted(left, 'answer')} of people who have since withdrawn, or have "
        "another answer for that item."
    )
    answers = counted(found.answers.count() - left, "answer")
    return {"summary": f"Restored {answers} from {found}.", "warnings": [why] * bool(left)}


@job_kind("exchange.run", "Importing a run", changes_study=True, page="exchange-imported")
def run_job(job: Job, path: str, name: str, **options: Any) -> dict[str, Any]:
    with uploaded(job, path, name) as stream:
        return import_run(job.study, stream, name, progress_of(job), **options)
