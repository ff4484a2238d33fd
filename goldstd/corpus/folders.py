"""The files of a folder or a zip, and nothing outside it."""

import os
import posixpath
import re
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from goldstd.errors import Refusal

MAX_ZIP_BYTES = 4_000_000_000
MAX_UNPACKED_BYTES = 8_000_000_000
MAX_ZIP_FILES = 200_000
_UTF8_NAME_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1


class Folder(ABC):
    """Names are relative to the top, with forward slashes."""

    @abstractmethod
    def names(self) -> list[str]:
        """Every file, sorted, without those that an operating system hides."""

    @abstractmethod
    def _find(self, name: str) -> str | None: ...

    @abstractmethod
    def _size(self, name: str) -> int: ...

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...

    def find(self, path: str, start: str = "") -> str | None:
        """The file at a path relative to the sub-folder `start`, if there is one inside.

        As on Windows and macOS, backslashes, letter case and Unicode form do not matter.
        """
        name = posixpath.normpath(posixpath.join(start, path.replace("\\", "/")))
        return None if leaves_folder(name) or "\0" in name else self._find(name)

    @contextmanager
    def open(self, name: str, max_bytes: int) -> Iterator[IO[bytes]]:
        """Open a file that `find` or `names` gave."""
        try:
            if self._size(name) > max_bytes:
                raise Refusal(f"{name} is larger than the limit of {max_bytes / 10**6:g} MB")
            stream = self._open(name)
        except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
            cause = getattr(error, "strerror", None) or error
            raise Refusal(f"{name} cannot be read: {cause}") from None
        try:
            with stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise Refusal(f"{name} is damaged in the zip. Make the zip again") from None

    def read(self, name: str, max_bytes: int) -> bytes:
        with self.open(name, max_bytes) as stream:
            # With no count, a zip that understates a size would be unpacked in one piece.
            return stream.read(self._size(name) + 1)


def leaves_folder(path: str) -> bool:
    """Whether a path is absolute, or climbs above where it starts."""
    return bool(re.match(r"/|[A-Za-z]:/|\.\.(/|$)", posixpath.normpath(path.replace("\\", "/"))))


class DiskFolder(Folder):
    def __init__(self, top: Path) -> None:
        self._top = top.resolve()
        self._listings: dict[Path, dict[str, str]] = {}
        self.links_outside: list[str] = []
        """The files that were passed over because a link leads from them to outside the folder."""

    def names(self) -> list[str]:
        paths = (Path(folder, name) for folder, _, names in os.walk(self._top) for name in names)
        names = (path.relative_to(self._top).as_posix() for path in paths if self._holds(path))
        return sorted(name for name in names if not _is_hidden(name))

    def _find(self, name: str) -> str | None:
        path = self._top
        try:
            for part in name.split("/"):
                path /= part if (path / part).exists() else self._listing(path)[_folded(part)]
        except (KeyError, OSError):
            return None
        return path.relative_to(self._top).as_posix() if self._holds(path) else None

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {_folded(p.name): p.name for p in sorted(folder.iterdir())}
        return self._listings[folder]

    def _holds(self, path: Path) -> bool:
        """A link may lead outside, and a pipe or a device would never end."""
        if path.is_file() and not path.resolve().is_relative_to(self._top):
            self.links_outside.append(path.relative_to(self._top).as_posix())
            return False
        return path.is_file()

    def _size(self, name: str) -> int:
        return (self._top / name).stat().st_size

    def _open(self, name: str) -> IO[bytes]:
        return (self._top / name).open("rb")


class ZipFolder(Folder):
    """Read in place: nothing is unpacked to disk."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        if stream.seek(0, os.SEEK_END) > MAX_ZIP_BYTES:
            raise Refusal(f"{name} is larger than the limit of {MAX_ZIP_BYTES // 10**9} GB")
        try:
            self._zip = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
            raise Refusal(f"{name} is not a zip, or is cut short. Make the zip again") from None
        members = self._zip.infolist()
        _check_members(members, name)
        named = {_member_name(member): member for member in members}
        self._members = {
            posixpath.normpath(path): member
            for path, member in named.items()
            if not path.endswith("/") and not leaves_folder(path)
        }
        self._folded = {_folded(path): path for path in self._members}

    def names(self) -> list[str]:
        return sorted(name for name in self._members if not _is_hidden(name))

    def _find(self, name: str) -> str | None:
        return name if name in self._members else self._folded.get(_folded(name))

    def _size(self, name: str) -> int:
        return self._members[name].file_size

    def _open(self, name: str) -> IO[bytes]:
        return self._zip.open(self._members[name])


def _check_members(members: list[zipfile.ZipInfo], name: str) -> None:
    if len(members) > MAX_ZIP_FILES or sum(m.file_size for m in members) > MAX_UNPACKED_BYTES:
        raise Refusal(
            f"{name} holds more than the limit of {MAX_ZIP_FILES:,} files or "
            f"{MAX_UNPACKED_BYTES // 10**9} GB. Split it into several zips"
        )
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        raise Refusal(f"{name} has a password. Make the zip again without one")
    # Python unpacks the other methods with no bound on memory.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise Refusal(f"{name} uses an unusual compression. Make the zip again with Deflate")


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME_FLAG:
        # macOS writes UTF-8 names without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))
