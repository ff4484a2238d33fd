"""Making a release as a job, and the read-only links that serve one's files and nothing else."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import F, Q, QuerySet

from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted, listed
from goldstd.files.scratch import delete_folder, scratch_folder
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue, key_of
from goldstd.models import Job, ShareLink, Study, Task, Version
from goldstd.models.releases import edition_of
from goldstd.publish.exports.files import JobFile, zip_folder
from goldstd.publish.releases.details import Details
from goldstd.publish.releases.public_copy import PublicCopy, examples, public_names
from goldstd.publish.releases.writing import Site
from goldstd.publish.versions import check_no_leaver, counts_a_leaver
from goldstd.recruit.prolific.returns import read_statuses_first

ZIP = "release.zip"
ZIPS_KEPT = 3


def is_ready(link: ShareLink) -> bool:
    return default_storage.exists(link.folder) and not counts_a_leaver(link.version)


def revoke(link: ShareLink) -> None:
    folder = link.folder
    with study_transaction(link.version.study_id, changes_results=False):
        link.delete()
    delete_folder(folder)
    clear_outdated(link.version)


def clear_outdated(version: Version) -> None:
    """Delete the releases that are no longer served."""
    folder, edition = version.releases_folder, edition_of(version.study)
    for path in Path(default_storage.path(folder)).glob("*"):
        if not path.stem.endswith(edition):
            delete = delete_folder if path.is_dir() else default_storage.delete
            delete(f"{folder}/{path.name}")


def open_task_warnings(version: Version) -> list[str]:
    """Rule 3: whoever has seen an image's page or keywords is no longer blind to it."""
    came_later = Q(item__imported_by__created__gt=version.frozen, item__duplicate_of=None)
    unfilled = version.study.ballots.filter(offered=True, answered__lt=F("seats"))
    theirs = unfilled.exclude(came_later).values("item").distinct()
    waiting = {task: theirs.filter(task=task).count() for task in Task.values}
    return [
        f"The {task} task is still open for {counted(images, 'image')} of this version. Anyone "
        "who reads it sees the pages and others' keywords, so keep it from people who may answer."
        for task, images in waiting.items()
        if images
    ]


def start_release(version: Version, details: Details) -> Job:
    return _start(version, _checked(version, details), None)


def start_sharing(version: Version, details: Details, name: str = "") -> tuple[ShareLink, Job]:
    """Asking twice gives one link. Links with other names can be revoked one by one."""
    details, name = _checked(version, details), " ".join(name.split())
    with study_transaction(version.study_id, changes_results=False):
        named = version.share_links.filter(name=name)
        twin = next((link for link in named if Details(**link.details).cleaned() == details), None)
        link = twin or version.share_links.create(name=name, details=asdict(details))
    return link, _start(version, details, link.pk)


def last_job(link: ShareLink) -> Job | None:
    return release_jobs(link.version.study).filter(arguments__link=link.pk).first()


def renew(link: ShareLink) -> None:
    """Make its pages again if they are outdated, but not if making them has failed."""
    if not (last := last_job(link)) or last.state == Job.State.DONE:
        _start(link.version, Details(**link.details), link.pk, is_renewal=True)


def _checked(version: Version, details: Details) -> Details:
    check_no_leaver(version)
    columns = examples(version)[1] if details.fields else {}
    if unknown := [name for name in details.fields if name not in columns]:
        raise Refusal(
            f"The items of “{version.name}” have no column “{unknown[0][:60]}”. "
            f"They have {listed(f'“{name}”' for name in columns) or 'none of their own'}."
        )
    return details.cleaned()


def _start(version: Version, details: Details, link: int | None, **more: bool) -> Job:
    arguments: dict[str, Any] = {"version": version.pk, "details": asdict(details), "link": link}
    key = key_of(make_release, arguments | {"edition": edition_of(version.study)})
    return enqueue(make_release, version.study, key=key, **arguments, **more)


def release_jobs(study: Study) -> QuerySet[Job]:
    """Newest first."""
    return study.jobs.filter(kind=make_release.name).order_by("-pk")


def version_of(job: Job) -> Version:
    if version := job.study.versions.filter(pk=job.arguments["version"]).first():
        return version
    raise Refusal("The version has been deleted, and its releases with it.")


@job_kind("release.make", "Making a release", page="released")
def make_release(
    job: Job, version: int, details: dict[str, Any], link: int | None, is_renewal: bool = False
) -> dict[str, Any]:
    found, shared = _still_wanted(job, link)
    if not is_renewal:
        read_statuses_first(found.study)
    check_no_leaver(found)
    # Named first, so that an image which is held back from now on outdates what is made.
    file, shared_folder = zip_file(job), shared and shared.folder
    progress, public = progress_of(job), PublicCopy(found, Details(**details).cleaned())
    with scratch_folder() as scratch:
        folder, made = scratch / "release", scratch / ZIP
        site = Site(public, folder)
        site.write(progress)
        zip_folder(folder, made)
        if not shared_folder:
            file.keep(made, newest=ZIPS_KEPT)
        elif not default_storage.exists(shared_folder):  # An earlier try left the same bytes.
            site.write_index(download=ZIP)
            made.rename(folder / ZIP)
            file.path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, default_storage.path(shared_folder))
    try:
        _still_wanted(job, link)
    except Refusal:
        is_kept = job.study.versions.filter(pk=version).exists()
        delete_folder(shared_folder if shared_folder and is_kept else file.folder)
        raise
    clear_outdated(found)
    cautions = [*open_task_warnings(found), *site.warnings()]
    what = "read-only link" if shared else "release"
    return {"summary": f"The {what} of version “{found.name}” is ready.", "warnings": cautions}


def _still_wanted(job: Job, link: int | None) -> tuple[Version, ShareLink | None]:
    found = version_of(job)
    shared = found.share_links.filter(pk=link or 0).first()
    if link and not shared:
        raise Refusal("The link has been revoked.")
    return found, shared


def zip_file(job: Job) -> JobFile:
    version = version_of(job)
    name = "-".join(public_names(version, Details(**job.arguments["details"])))
    return JobFile(job, version.releases_folder, edition_of(job.study), f"{name}.zip")


def zip_to_serve(job: Job) -> JobFile:
    check_no_leaver(version_of(job))
    return zip_file(job)
