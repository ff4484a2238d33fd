"""Read-only links. Each serves one release's files, and so can reach nothing else."""

from dataclasses import asdict
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage
from django.db.models import F, Q

from goldstd.database import study_transaction
from goldstd.files import delete_folder
from goldstd.models import ShareLink, Task, Version
from goldstd.models.releases import edition_of
from goldstd.release.details import Details
from goldstd.results.versions.stored import counts_a_leaver
from goldstd.wording import counted

ZIP = "release.zip"


def link_for(version: Version, details: Details, name: str) -> ShareLink:
    """Asking twice gives one link. Links with other names can be revoked one by one."""
    name = " ".join(name.split())
    with study_transaction(version.study_id, changes_results=False):
        named = version.share_links.filter(name=name)
        twin = next((link for link in named if Details(**link.details).cleaned() == details), None)
        return twin or version.share_links.create(name=name, details=asdict(details))


def is_ready(link: ShareLink) -> bool:
    return default_storage.exists(link.folder) and not counts_a_leaver(link.version)


def open_shared(link: ShareLink, name: str) -> IO[bytes] | None:
    folder = Path(default_storage.path(link.folder)).resolve()
    try:
        file = (folder / name).resolve()
        return file.open("rb") if file.is_relative_to(folder) else None
    except OSError:
        return None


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
    waiting = {
        task: unfilled.filter(task=task).exclude(came_later).values("item").distinct().count()
        for task in Task.values
    }
    return [
        f"The {task} task is still open for {counted(images, 'image')} of this version. Anyone "
        "who reads it sees the pages and others' keywords, so keep it from people who may answer."
        for task, images in waiting.items()
        if images
    ]
