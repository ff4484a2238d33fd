"""Celery tasks."""

from typing import Any

from goldstd.exchange.bundle.restoring import restore
from goldstd.exchange.exports.request import ExportRequest
from goldstd.exchange.exports.stored import store_export
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.uploads import uploaded
from goldstd.models import Job


@job_kind("exchange.bundle", "Restoring a study")
def bundle_job(job: Job, path: str, name: str, **options: Any) -> dict[str, Any]:
    with uploaded(job, path, name) as stream:
        return restore(job.study, stream, name, progress_of(job), **options)


@job_kind("exchange.export", "Exporting", page="export")
def export_job(job: Job, **request: Any) -> dict[str, Any]:
    return store_export(job, ExportRequest(**request), progress_of(job))
