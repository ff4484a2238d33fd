"""Celery tasks."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from goldstd.collect.recruitment import read_statuses_first
from goldstd.errors import Refusal
from goldstd.exchange.exports.writing import zip_folder
from goldstd.files import delete_folder
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue, key_of
from goldstd.models import Job, ShareLink, Study, Version
from goldstd.models.releases import edition_of
from goldstd.release import links
from goldstd.release.contents import Names, examples
from goldstd.release.details import Details
from goldstd.release.writing import source_of, warnings, write_release
from goldstd.results.versions.leavers import check_no_leaver, counts_a_leaver
from goldstd.scratch import scratch_folder
from goldstd.wording import listed

ZIPS_KEPT = 3


def start_release(version: Version, details: Details) -> Job:
    return _start(version, _checked(version, details), None)


def start_sharing(version: Version, details: Details, name: str = "") -> tuple[ShareLink, Job]:
    details = _checked(version, details)
    link = links.link_for(version, details, name)
    return link, _start(version, details, link.pk)


def renew(link: ShareLink) -> None:
    """Make its pages again if they are outdated, but not if making them has failed."""
    last = release_jobs(link.version.study).filter(arguments__link=link.pk).first()
    if not last or last.state == Job.State.DONE:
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
    progress, stored = progress_of(job), shared.folder if shared else _zip_name(found, job)
    with scratch_folder() as scratch:
        folder, made = scratch / "release", scratch / links.ZIP
        with source_of(found, Details(**details).cleaned(), folder) as source:
            site = write_release(source, folder, progress)
            cautions = [*links.open_task_warnings(found), *warnings(source, site.sheet)]
        zip_folder(folder, made, progress)
        if shared:
            site.write_index(download=links.ZIP)
            made.rename(folder / links.ZIP)
        _keep(folder if shared else made, stored)
    try:
        _still_wanted(job, link)
    except Refusal:
        is_kept = job.study.versions.filter(pk=version).exists()
        delete_folder(stored if is_kept else found.releases_folder)
        raise
    _clear_older(found)
    what = "read-only link" if shared else "release"
    return {"summary": f"The {what} of version “{found.name}” is ready.", "warnings": cautions}


def _still_wanted(job: Job, link: int | None) -> tuple[Version, ShareLink | None]:
    found = version_of(job)
    shared = found.share_links.filter(pk=link or 0).first()
    if link and not shared:
        raise Refusal("The link has been revoked.")
    return found, shared


def _keep(made: Path, name: str) -> None:
    """It appears whole. What an earlier try left there has the same bytes."""
    stored = Path(default_storage.path(name))
    stored.parent.mkdir(parents=True, exist_ok=True)
    if not stored.exists():
        shutil.move(made, stored)


def _clear_older(version: Version) -> None:
    links.clear_outdated(version)
    files = default_storage.listdir(version.releases_folder)[1]
    for name in sorted(files, key=lambda name: (len(name), name))[:-ZIPS_KEPT]:
        default_storage.delete(f"{version.releases_folder}/{name}")


def _zip_name(version: Version, job: Job) -> str:
    return f"{version.releases_folder}/{job.pk}-{edition_of(version.study)}.zip"


def has_zip(version: Version, job: Job) -> bool:
    is_stored = job.state == Job.State.DONE and default_storage.exists(_zip_name(version, job))
    return is_stored and not counts_a_leaver(version)


def open_zip(version: Version, job: Job) -> IO[bytes]:
    if not job.finished or job.error:
        raise Refusal(job.error or "This release is not ready yet. Wait for its job to finish.")
    check_no_leaver(version)
    try:
        return default_storage.open(_zip_name(version, job))
    except FileNotFoundError:
        raise Refusal("This release is outdated or no longer stored. Make it again.") from None


def download_name(version: Version, job: Job) -> str:
    names = Names(version, Details(**job.arguments["details"]))
    return f"{names.study}-{names.version}.zip"
