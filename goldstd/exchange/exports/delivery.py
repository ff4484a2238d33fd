"""Keeping an export or a release, and putting it where `--out` says without harming the rest."""

import hashlib
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage

from goldstd.errors import Refusal
from goldstd.exchange.exports.writing import files_in, write_text
from goldstd.models import Job
from goldstd.scratch import scratch_folder, write_whole


@dataclass(frozen=True)
class JobFile:
    """The file that an export's or a release's job leaves in storage, to be downloaded."""

    job: Job
    folder: str
    edition: str
    """Changes with what must be kept out (rule 18), so that an outdated file is not found."""
    download_name: str

    @property
    def path(self) -> Path:
        return Path(default_storage.path(f"{self.folder}/{self.job.pk}-{self.edition}"))

    def keep(self, made: Path, newest: int) -> None:
        """Of its folder's files, only so many stay."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(made, self.path)
        files = self.path.parent.glob("[0-9]*")
        for file in sorted(files, key=lambda file: int(file.stem.partition("-")[0]))[:-newest]:
            if file != self.path:
                file.unlink(missing_ok=True)

    def exists(self) -> bool:
        return self.job.state == Job.State.DONE and self.path.exists()

    def open(self, what: str) -> IO[bytes]:
        if self.job.state != Job.State.DONE:
            raise Refusal(
                self.job.error or f"This {what} is not ready yet. Wait for its job to finish."
            )
        try:
            return self.path.open("rb")
        except FileNotFoundError:
            raise Refusal(
                f"This {what} is outdated or no longer stored: a newer one replaced it, or "
                "something has since been withdrawn, erased or held back. Make it again."
            ) from None


def write_checksums(folder: Path, format_name: str) -> None:
    """As `sha256sum` writes them. They also tell a later export which files it may replace."""
    lines = [f"{sha256_of(folder / name)}  {name}\n" for name in files_in(folder)]
    write_text(folder / f"goldstd-{format_name}.sha256", "".join(lines))


def check_destination(out: Path, folder_format: str) -> None:
    """`folder_format` names the format if it is a folder, which may also be left as a zip."""
    is_folder = folder_format and out.suffix.lower() != ".zip"
    if not is_folder and out.is_dir():
        raise Refusal(f"{out} is a folder, but this is one file. Name the file to write.")
    if is_folder and out.exists() and not out.is_dir():
        raise Refusal(f"{out} is a file, but this needs a folder or a name ending in .zip.")


def deliver(made: IO[bytes], out: Path, folder_format: str) -> None:
    if folder_format and out.suffix.lower() != ".zip":
        with zipfile.ZipFile(made) as archive:
            _unpack(archive, f"goldstd-{folder_format}.sha256", out)
    else:
        write_whole(made, out)


def _unpack(archive: zipfile.ZipFile, checksums: str, folder: Path) -> None:
    """Only files that an earlier export left, and that are unchanged, are replaced or removed."""
    new = _listed(archive.read(checksums))
    old = _listed((folder / checksums).read_bytes()) if (folder / checksums).is_file() else {}
    present = {name: sha256_of(folder / name) for name in old | new if (folder / name).is_file()}
    for name in new:
        if name in present and present[name] not in (old.get(name), new[name]):
            raise Refusal(
                f"{folder / name} would be overwritten, and no earlier export left it as it is. "
                "Nothing was written. Choose a new or empty folder."
            )
    # Unpacked aside first, so that a new folder appears whole or not at all.
    with scratch_folder(folder if folder.exists() else folder.parent) as scratch:
        archive.extractall(scratch / "export")
        if not folder.exists():
            (scratch / "export").rename(folder)
            return
        for name, sha256 in present.items():
            inside = (folder / name).resolve().is_relative_to(folder.resolve())
            if name not in new and sha256 == old[name] and inside:
                (folder / name).unlink()
        for name in [*new, checksums]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / "export" / name).replace(folder / name)


def _listed(checksums: bytes) -> dict[str, str]:
    return {line[66:]: line[:64] for line in checksums.decode(errors="replace").splitlines()}


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
