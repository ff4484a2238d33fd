"""Where things are in a release, and opening one that anyone may have written. Nothing is run."""

import hashlib
import json
import re
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter, ValidationError

from annotator.document import Document, Picture
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.files.folders import ZipFolder
from goldstd.files.text import check_size
from goldstd.publish.version_file import Text, damaged, parse_version, too_new

FORMAT = 2

ABOUT = "release.json"
VERSION = "version.json"
CHECKSUMS = "goldstd-release.sha256"

DATA = "data/"
ITEMS, GOLDS, RUNS, EDITS = "data/items.jsonl", "data/golds.csv", "data/runs.csv", "data/edits.csv"
JUDGE = "data/model-ticks.csv"
INPUTS = {"seen": f"{DATA}inputs.jsonl", "withheld": f"{DATA}inputs-caption-withheld.jsonl"}


def caption_mode(gold: str) -> str:
    """Whether a system that is scored against this gold may see captions (rule 12)."""
    return "withheld" if gold == "caption" else "seen"


MB = 10**6
LARGEST_FILE = 1000 * MB
_LARGEST = {ABOUT: MB, CHECKSUMS: 20 * MB}
# A zip that unpacks to more than 100 MB may be at most this many times smaller.
MOST_PACKED = 100
_CHECKSUM_LINE = re.compile(r"([0-9a-f]{64}) [ *]((?:[\w.-]+/)*[\w.-]+)")

Reader = Callable[[str], bytes | None]
"""A file's bytes by its name in the release; None if there is no such file."""


@dataclass(frozen=True)
class Input:
    """A line of the inputs. Its image or text is None if the release leaves it out."""

    id: Text = ""
    image: Text | None = None
    title: Text = ""
    text: Text | None = None
    caption: Text = ""
    paragraphs_before_image: int = 0


_INPUT = TypeAdapter(Input)


class Opened:
    """A release as a folder or zip, checked against its checksums; or a version's file alone."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.warnings: list[str] = []
        self._checksums: dict[str, str] = {}
        if not path.exists():
            raise Refusal(f"There is no file or folder {path}.")
        if path.is_dir():
            self._read: Reader = partial(_from_folder, path)
        else:
            stream = path.open("rb")
            weakref.finalize(self, stream.close)
            if stream.read(2) != b"PK":
                self.frozen = parse_version(_from_folder(path.parent, path.name) or b"", self.name)
                return
            self._read = _zip_reader(path, ZipFolder(stream, self.name, limited=False))
        self._check_format()
        self._check_files()
        self.frozen = parse_version(self.read(VERSION), self.name)

    def read(self, name: str) -> bytes:
        if (content := self._as_released(name)) is None:
            raise damaged(self.name, f"{name[:100]!r} is missing or has been changed")
        return content

    def inputs(self, caption: str) -> dict[str, Input]:
        """By item. A version's file alone has none."""
        if INPUTS[caption] not in self._checksums:
            return {}
        try:
            rows = list(map(_INPUT.validate_json, self.read(INPUTS[caption]).splitlines()))
        except ValidationError:
            raise damaged(self.name, f"{INPUTS[caption]} cannot be read") from None
        keys = {entry.blind_id: entry.item for entry in self.frozen.items}
        return {keys[row.id]: row for row in rows if row.id in keys}

    def document(self, row: Input) -> Document:
        name = DATA + (row.image or "")
        picture = Picture(self._checksums.get(name, ""), partial(self.read, name))
        seen = (row.title, row.text or "", row.caption, row.paragraphs_before_image)
        return Document(*seen, picture if row.image else None)

    def _check_format(self) -> None:
        """Before the checksums, which a later format may keep in another way."""
        about = self._read(ABOUT)
        if about is None and self._read(CHECKSUMS) is None:
            raise Refusal(f"{self.name} is not a release: it has no {ABOUT}.")
        try:
            number = json.loads(about or "")["format"]
            is_newer = number > FORMAT
        except (ValueError, TypeError, KeyError, RecursionError):
            raise damaged(self.name, f"{ABOUT} is missing or cannot be read") from None
        if is_newer:
            raise too_new(self.name, f"format {number}", FORMAT)

    def _check_files(self) -> None:
        """Its authors may well edit a page or add a DOI, which moves no score."""
        lines = (self._read(CHECKSUMS) or b"").decode("utf-8-sig", "replace").splitlines()
        found = [_CHECKSUM_LINE.fullmatch(line) for line in lines if line]
        self._checksums = {m[2]: m[1] for m in found if m and ".." not in m[2].split("/")}
        if not found or len(self._checksums) < len(found):
            raise damaged(self.name, f"{CHECKSUMS} is missing or cannot be read")
        needed = {ABOUT, VERSION, *(name for name in self._checksums if name.startswith(DATA))}
        for name in sorted(needed):
            self.read(name)
        others = [name for name in self._checksums if name not in needed]
        if changed := [name for name in others if self._as_released(name) is None]:
            self.warnings.append(
                f"{self.name} differs from its checksums in {counted(len(changed), 'file')}, such "
                f"as {changed[0]}. Scores are worked out afresh, from files that are whole."
            )

    def _as_released(self, name: str) -> bytes | None:
        content = self._read(name) if name in self._checksums else None
        whole = content is not None and hashlib.sha256(content).hexdigest() == self._checksums[name]
        return content if whole else None


def _from_folder(folder: Path, name: str) -> bytes | None:
    if not (file := folder / name).is_file():
        return None
    check_size(file.stat().st_size, str(file), _LARGEST.get(name, LARGEST_FILE))
    return file.read_bytes()


def _zip_reader(path: Path, archive: ZipFolder) -> Reader:
    """Nothing is unpacked. The release may be in a folder of the zip, as GitHub puts it."""
    names = list(map(PurePosixPath, archive.names()))
    tops = [name.parent for name in names if name.name in (ABOUT, CHECKSUMS)]
    top = min(tops, key=lambda folder: len(folder.parts), default=PurePosixPath())
    unpacked = sum(archive.size(str(name)) for name in names)

    def read(name: str) -> bytes | None:
        if not (found := archive.find(str(top / name))):
            return None
        if unpacked > max(100 * MB, MOST_PACKED * path.stat().st_size):
            raise Refusal(
                f"{path} unpacks to {unpacked // MB:,} MB, past the limit of {MOST_PACKED} "
                "times its size. If you trust it, unzip it and give the folder."
            )
        return archive.read(found, _LARGEST.get(name, LARGEST_FILE))

    return read
