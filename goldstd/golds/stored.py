"""Tables that a job builds and pages read, so that no page computes or scans (rule 10)."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F
from django.utils import timezone

from goldstd.database import study_transaction
from goldstd.jobs.queue import Kind, enqueue
from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job, StoredTable, Study, TablePart

# While answers are arriving, a table rests this many times as long as it took to build.
REST = 4
RETRY_AFTER = timedelta(minutes=1)

Contents = tuple[dict[str, Any], Mapping[str, bytes]]
"""A table's summary, and its parts by key."""


@dataclass(frozen=True)
class Stored:
    table: StoredTable | None
    parts: Mapping[str, bytes]
    up_to_date: bool
    job: Job | None
    """The one that is building it, or that has just failed to. There is one if `table` is None."""

    @property
    def no_worker(self) -> bool:
        return not living_workers().exists()

    def json(self, key: str, default: Any) -> Any:
        return json.loads(self.parts[key]) if key in self.parts else default


def read(study: Study, name: str, keys: Collection[str], kind: Kind, **arguments: Any) -> Stored:
    """Some parts of a table as it stands. A job is queued if it is stale or missing."""
    table = study.stored_tables.filter(name=name).first()
    parts = []
    if table:
        # One query, so that the summary and the parts are of the same build.
        parts = list(TablePart.objects.filter(table=table, key__in=keys).select_related("table"))
        table = parts[0].table if parts else table
    up_to_date = table is not None and table.revision >= study.revision
    job = None
    if not up_to_date and not (table and _is_resting(study, table)):
        job = ask_for(study, name, kind, **arguments)
    return Stored(table, {part.key: bytes(part.data) for part in parts}, up_to_date, job)


def ask_for(study: Study, name: str, kind: Kind, **arguments: Any) -> Job:
    """Queue a routine job, unless it has just failed: a page that reloads would never stop."""
    key = f"table:{name}"
    just_failed = study.jobs.filter(
        key=key, state=Job.State.FAILED, finished__gt=timezone.now() - RETRY_AFTER
    )
    return just_failed.first() or enqueue(kind, study, key=key, **arguments)


def rebuild(study: Study, name: str, build: Callable[[], Contents]) -> None:
    """Replace a table whole, so that nothing of an earlier build is left."""
    study.refresh_from_db()
    began = time.monotonic()
    summary, parts = build()
    facts = {
        "revision": study.revision,
        "built": timezone.now(),
        "seconds": time.monotonic() - began,
        "summary": summary,
    }
    with study_transaction(study.pk, changes_results=False):
        table, _ = study.stored_tables.update_or_create(name=name, defaults=facts)
        table.parts.all().delete()
        TablePart.objects.bulk_create(
            TablePart(table=table, key=key, data=data) for key, data in parts.items()
        )


def packed(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _is_resting(study: Study, table: StoredTable) -> bool:
    if timezone.now() - table.built > timedelta(seconds=REST * table.seconds):
        return False
    return study.ballots.filter(offered=True, taken__lt=F("seats")).exists()
