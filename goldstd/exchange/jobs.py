"""Starting and finding this folder's jobs, for pages, the API and commands alike."""

from collections.abc import Sequence
from typing import Any

from django.core.files import File
from django.db.models import Count, Q, QuerySet

from goldstd.corpus.tables import Field, check_columns
from goldstd.exchange import tasks
from goldstd.exchange.imports import layouts, run_rows
from goldstd.exchange.publishing_jobs import start_export, start_restoring  # noqa: F401
from goldstd.jobs.queue import enqueue, key_of
from goldstd.jobs.unsettled import check_settled, unsettled_jobs
from goldstd.jobs.uploads import enqueue_with_file
from goldstd.models import AnswerImport, Job, Study
from goldstd.runs.names import check_system_name

MAX_TABLE_BYTES = 2_000_000_000
MAX_ANSWERS_BYTES = 250_000_000


def start_answers_import(
    study: Study,
    file: File[Any],
    *,
    simulated: bool,
    skip_unknown: bool,
    field: str,
    column: Sequence[str] = (),
    new_people: bool = False,
    server: int | None = None,
) -> Job:
    options: dict[str, Any] = {"simulated": simulated, "skip_unknown": skip_unknown, "field": field}
    options |= _columns(column, layouts.FIELDS)
    options |= {"new_people": True} if new_people else {}
    options |= {"server": server} if server else {}
    return enqueue_with_file(
        tasks.answers_job, study, file, MAX_ANSWERS_BYTES, personal=True, **options
    )


def answer_imports(study: Study) -> QuerySet[Any]:
    """Those that added answers, newest first, each with how many it `added` and are `undone`."""
    undone = Q(answers__participant__undone_for__isnull=False)
    found = study.answer_imports.annotate(
        added=Count("answers"), undone=Count("answers", filter=undone)
    ).filter(added__gt=0)
    return found.order_by("-pk")


def start_undoing(source: AnswerImport, *, redo: bool = False) -> Job:
    kind, study = tasks.redo_job if redo else tasks.undo_job, source.study
    asked: dict[str, Any] = {"source": source.pk}
    # Asking again finishes one that was stopped. Any other change must end first (rule 14).
    check_settled(study, besides=unsettled_jobs(study).filter(key=key_of(kind, asked)).first())
    return enqueue(kind, study, **asked)


def start_run_import(
    study: Study,
    file: File[Any],
    *,
    name: str,
    caption: str,
    skip_unknown: bool,
    column: Sequence[str] = (),
) -> Job:
    options: dict[str, Any] = {"caption": caption, "skip_unknown": skip_unknown}
    options |= _columns(column, run_rows.FIELDS)
    return enqueue_with_file(
        tasks.run_job, study, file, MAX_TABLE_BYTES, system=check_system_name(name), **options
    )


def _columns(columns: Sequence[str], fields: Sequence[Field]) -> dict[str, list[str]]:
    check_columns(columns, fields)
    # Left out if empty, so that the repeat of a job that the first release queued is the same job.
    return {"columns": list(columns)} if columns else {}


def import_jobs(study: Study) -> QuerySet[Job]:
    kinds = (tasks.answers_job, tasks.run_job, tasks.undo_job, tasks.redo_job)
    return study.jobs.filter(kind__in=[kind.name for kind in kinds]).order_by("-pk")
