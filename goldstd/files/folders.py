"""The files of a folder or a zip, and nothing outside it."""

import os
import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from goldstd.core.errors import Refusal, is_storable, made_storable
from goldstd.files.text import check_size

MAX_ZIP_BYTES = 4_000_000_000
MAX_UNPACKED_BYTES = 8_000_000_000
MAX_ZIP_FILES = 200_000
_UTF8_NAME_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1
_DEFLATE64 = 9
# Windows writes a zip's names in the code page of its own language, and does not say which.
_CODE_PAGES = ("cp850", "cp437", "cp852", "cp857", "cp866", "cp932", "cp936", "cp949", "cp950")
# Of macOS and Windows, and of Synology's and QNAP's network drives.
_SYSTEM_FILES = {
    *("__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information"),
    *("@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot"),
}


class Folder(ABC):
    """Names are relative to the top, with forward slashes."""

    def __init__(self, name: str, own_name: str) -> None:
        self.name = name
        """For messages."""
        self.own_name = own_name
        """Of the folder on disk that it is, or was packed from."""
        self.guessed_names: list[str] = []
        """Those that may be misspelt, since a zip does not give their encoding."""
        self.found: set[str] = set()
        """The names that `find` has given: the files that some row or page uses."""
        self.left_out: dict[str, str] = {}
        """Files that are there but that neither `names` nor `find` gives, each with the reason."""

    @abstractmethod
    def names(self) -> list[str]:
        """Every file, sorted, without those that an operating system hides."""

    @abstractmethod
    def _find(self, name: str) -> str | None: ...

    @abstractmethod
    def size(self, name: str) -> int: ...

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...

    def find(self, path: str, start: str = "") -> str | None:
        """The file at a path relative to the sub-folder `start`, if there is one inside.

        As on Windows and macOS, backslashes, letter case and Unicode form do not matter.
        """
        name = posixpath.normpath(posixpath.join(start, path.replace("\\", "/")))
        found = None if leaves_folder(name) or "\0" in name else self._find(name)
        if found:
            self.found.add(found)
        return found

    @contextmanager
    def open(self, name: str, max_bytes: int) -> Iterator[IO[bytes]]:
        """Open a file that `find` or `names` gave."""
        try:
            check_size(self.size(name), name, max_bytes)
            stream = self._open(name)
        except (OSError, ValueError, zipfile.BadZipFile, NotImplementedError) as error:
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
            return stream.read(self.size(name) + 1)


def leaves_folder(path: str) -> bool:
    """Whether a path is absolute, or climbs above where it starts."""
    return bool(re.match(r"/|[A-Za-z]:/|\.\.(/|$)", posixpath.normpath(path.replace("\\", "/"))))


class DiskFolder(Folder):
    def __init__(self, top: Path, only: Sequence[str] = ()) -> None:
        """`names` keeps to `only` these files and sub-folders, if any; `find` does not."""
        super().__init__(top.name, top.name)
        self.top = top.resolve()
        self._only = only
        self._listing = cache(lambda at: {folded(p.name): p.name for p in sorted(at.iterdir())})

    def names(self) -> list[str]:
        return sorted({name for each in self._only or [""] for name in self._walk(each)})

    def _walk(self, name: str) -> Iterator[str]:
        path = self.top / name
        try:
            if not is_storable(name):
                self.left_out[made_storable(name)] = "its name is not UTF-8. Rename it"
            elif stat.S_ISDIR(mode := path.lstat().st_mode):
                for each in path.iterdir():
                    if not is_hidden(each.name):
                        yield from self._walk(posixpath.join(name, each.name))
            elif stat.S_ISREG(mode) or self._holds(name):
                yield name
            else:
                self.left_out.setdefault(name, "it is a link to no file, or not an ordinary file")
        except OSError as error:
            self.left_out[name or self.top.name] = f"it cannot be read ({error.strerror})"

    def _find(self, name: str) -> str | None:
        path = self.top
        try:
            for part in name.split("/"):
                path /= part if (path / part).exists() else self._listing(path)[folded(part)]
        except (KeyError, OSError):
            return None
        name = path.relative_to(self.top).as_posix()
        return name if self._holds(name) else None

    def _holds(self, name: str) -> bool:
        """A link may lead outside, and a pipe or a device would never end."""
        path = self.top / name
        if path.exists() and not path.resolve().is_relative_to(self.top):
            cause = "it is a link to outside the folder, which is not followed"
            self.left_out[name] = f"{cause}. Copy it into the folder"
            return False
        return path.is_file()

    def size(self, name: str) -> int:
        return (self.top / name).stat().st_size

    def _open(self, name: str) -> IO[bytes]:
        return (self.top / name).open("rb")


class ZipFolder(Folder):
    """Read in place: nothing is unpacked to disk."""

    def __init__(
        self, stream: IO[bytes], name: str, own_name: str = "", *, limited: bool = True
    ) -> None:
        """Only a release is not `limited` in size."""
        super().__init__(name, own_name)
        if limited:
            check_size(stream.seek(0, os.SEEK_END), name, MAX_ZIP_BYTES)
        try:
            self._zip = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
            raise Refusal(f"{name} is not a zip, or is cut short. Make the zip again") from None
        members = self._zip.infolist()
        _check_members(members, name, limited)
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._folded: dict[str, str] = {}
        for number, member in enumerate(members, start=1):
            self._list(member, number)

    def _list(self, member: zipfile.ZipInfo, number: int) -> None:
        spellings = [each.replace("\\", "/") for each in _spellings(member)]
        if spellings[0].endswith("/"):
            return
        name = posixpath.normpath(spellings[0])
        if leaves_folder(name):
            self.left_out[name] = "its path leads outside the zip"
        elif name in self._members:
            self.left_out[f"{name} (file {number} of the zip)"] = "an earlier file has this name"
        else:
            self._members[name] = member
            self._folded |= {folded(posixpath.normpath(each)): name for each in spellings}
            if len(spellings) > 1:
                self.guessed_names.append(name)

    def checksum(self, name: str) -> str:
        return f"{self._members[name].CRC:08x}-{self.size(name)}"

    def names(self) -> list[str]:
        return sorted(name for name in self._members if not is_hidden(name))

    def _find(self, name: str) -> str | None:
        return name if name in self._members else self._folded.get(folded(name))

    def size(self, name: str) -> int:
        return self._members[name].file_size

    def _open(self, name: str) -> IO[bytes]:
        return self._zip.open(self._members[name])


def _check_members(members: list[zipfile.ZipInfo], name: str, limited: bool) -> None:
    unpacked = sum(member.file_size for member in members)
    if limited and (len(members) > MAX_ZIP_FILES or unpacked > MAX_UNPACKED_BYTES):
        raise Refusal(
            f"{name} holds more than the limit of {MAX_ZIP_FILES:,} files or "
            f"{MAX_UNPACKED_BYTES // 10**9} GB. Split it into several zips"
        )
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        raise Refusal(f"{name} has a password. Make the zip again without one")
    if any(member.compress_type == _DEFLATE64 for member in members):
        raise Refusal(
            f"{name} is compressed with Deflate64, which Windows uses for zips of over 2 GB and "
            "which cannot be read here. Unpack it and import the folder, or zip it in smaller parts"
        )
    # Python unpacks the other methods with no bound on memory.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise Refusal(
            f"{name} uses an unusual compression. Unpack it, and import the folder or zip it again"
        )


def _spellings(member: zipfile.ZipInfo) -> list[str]:
    """What its name may be, the likeliest first. A manifest or page finds it by any of them."""
    if member.flag_bits & _UTF8_NAME_FLAG:
        return [member.filename]
    written = member.filename.encode("cp437")
    with suppress(UnicodeError):
        return [written.decode()]  # macOS writes UTF-8 names without saying so.
    return [written.decode(page, errors="replace") for page in _CODE_PAGES]


Place = tuple[Folder, str]


class Locator:
    """Finds the picture that a table or COCO file names: beside it, or else among these places."""

    def __init__(self, places: Iterable[Place]) -> None:
        self._by_last_name: dict[str, list[Place]] = defaultdict(list)
        for place in places:
            self._by_last_name[last_name(place[1])].append(place)

    def find(self, document: Place, path: str) -> Place:
        folder, start = document[0], posixpath.dirname(document[1])
        if name := folder.find(path, start):
            return folder, name
        if (name := posixpath.normpath(posixpath.join(start, path))) in folder.left_out:
            folder.found.add(name)
            raise Refusal(f"{path}: {folder.left_out[name]}")
        places = self._ending(path)
        below = [each for each in places if each[0] is folder and each[1].startswith(f"{start}/")]
        # captions_val2017.json means the one in val2017.
        words = set(re.split(r"[/_.-]", document[1]))
        places = below or places
        places = [each for each in places if words & set(each[1].split("/")[-2:-1])] or places
        if not places:
            raise Refusal(f"no file at {path} (paths are relative to the manifest)")
        if len(places) > 1:
            raise Refusal(f"{path} could be {places[0][1]} or {places[1][1]}. Give its folder too")
        places[0][0].found.add(places[0][1])
        return places[0]

    def _ending(self, path: str) -> list[Place]:
        """The files whose path ends as this one does, as far as both go."""
        parts = posixpath.normpath(folded(path.replace("\\", "/"))).split("/")[::-1]
        return [
            (folder, name)
            for folder, name in self._by_last_name.get(parts[0], [])
            if all(a == b for a, b in zip(parts, folded(name).split("/")[::-1], strict=False))
        ]


def last_name(path: str) -> str:
    return folded(path.replace("\\", "/").rpartition("/")[2])


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def is_hidden(name: str) -> bool:
    parts = name.lower().split("/")
    return any(part.startswith((".", "~$")) or part in _SYSTEM_FILES for part in parts)
