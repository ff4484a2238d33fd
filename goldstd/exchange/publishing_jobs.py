"""Starting and finding this folder's jobs, for pages, the API and commands alike."""

from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.core.files import File
from django.db.models import QuerySet

from goldstd.corpus.folders import MAX_ZIP_BYTES
from goldstd.exchange import publishing_tasks as tasks
from goldstd.exchange.bundle import restoring
from goldstd.exchange.bundle.reading import Bundle
from goldstd.exchange.exports.request import ExportRequest
from goldstd.jobs.queue import enqueue
from goldstd.jobs.unsettled import check_settled
from goldstd.jobs.uploads import check_size, enqueue_with_file, file_name
from goldstd.models import Job, Study
from goldstd.storable import check_storable


def start_export(study: Study, request: ExportRequest) -> Job:
    check_settled(study)
    # With the revision, so that an export which began before a change does not serve after it.
    key = f"export {request.variant} {study.revision}"
    return enqueue(tasks.export_job, study, key=key, **asdict(request))


def start_restoring(file: File[Any], name: str, owner: User | None) -> Job:
    """What the header alone shows to be wrong is refused at once. A repeat joins the first."""
    check_size(file.size, file_name(file), MAX_ZIP_BYTES)
    bundle = Bundle(file, file_name(file))
    free_name = restoring.free_name(bundle, name)
    options: dict[str, Any] = {"study_name": free_name, "owner": owner and owner.pk}
    study = restoring.unfinished_study(file, **options)
    if name and name != bundle.study["name"]:
        # Under its old title, a copy could not be told from its original.
        check_storable(name, "The name")
        options["title"] = name[:200]
    return enqueue_with_file(tasks.bundle_job, study, file, MAX_ZIP_BYTES, key="restore", **options)


def export_jobs(study: Study) -> QuerySet[Job]:
    return study.jobs.filter(kind=tasks.export_job.name).order_by("-pk")


def restoring_jobs(owner: User) -> QuerySet[Job]:
    return Job.objects.filter(kind=tasks.bundle_job.name, arguments__owner=owner.pk)
