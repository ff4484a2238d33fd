"""What exports and releases share: writing their files, keeping them, and delivering them."""

import hashlib
import json
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.http import FileResponse

from annotator.text import Language
from goldstd.core.errors import Refusal
from goldstd.files.scratch import scratch_folder, write_whole
from goldstd.files.tables import csv_text
from goldstd.models import Item, Job
from goldstd.publish.exports.source import Source

PAGE = "title text caption alt paragraphs_before_image"
ATTRIBUTION = "licence credit source_url"
_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".webp")


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    write_text(path, csv_text(columns, rows))


def write_json(path: Path, value: Any) -> None:
    write_text(path, as_json(value, indent=2) + "\n")


def write_json_lines(path: Path, rows: Iterable[Any], **layout: Any) -> None:
    write_text(path, "".join(as_json(row, **layout) + "\n" for row in rows))


def as_json(value: Any, **layout: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, **layout)


def in_lines(document: dict[str, Any]) -> str:
    """As JSON, with a line for each member, and for each item, also within the golds."""
    members = []
    for name, value in document.items():
        if name == "items":
            text = "[" + ",".join(f"\n{as_json(item)}" for item in value) + "\n]"
        else:
            text = in_lines(value) if name in ("golds", *GOLDS) else as_json(value)
        members.append(f'"{name}": {text}')
    return "{\n" + ",\n".join(members) + "\n}"


def in_key_order(value: Any) -> Any:
    """PostgreSQL does not keep the order of a stored object's keys, so no export relies on it."""
    return json.loads(json.dumps(value, sort_keys=True))


def fields_in(row: object, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def write_item_table(
    source: Source, path: Path, columns: str, rows: Iterable[tuple[Item, list[Any]]]
) -> None:
    """A CSV that ends each row with the simulated mark, the credits and the language.

    The credits are on each item's first row. If keywords were extracted from descriptions, a last
    column says so on the table's first.
    """
    head = [*columns.split(), "simulated", *ATTRIBUTION.split(), *source.language]
    notes = {"note": source.descriptions_notice} if source.descriptions_notice else {}
    simulated, language = as_json(source.study.simulated), source.language.values()
    lines, previous = [], None
    for item, cells in rows:
        credits = fields_in(item, ATTRIBUTION).values() if item is not previous else ["", "", ""]
        said = ["" if previous else note for note in notes.values()]
        lines.append([*cells, simulated, *credits, *language, *said])
        previous = item
    source.is_empty = not lines
    write_csv(path, [*head, *notes], lines)


def copy(source: str | Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, path)


def files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def zip_folder(folder: Path, path: Path) -> None:
    """With no time, owner or operating system in it."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in files_in(folder):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            if not name.endswith(_PICTURES):
                entry.compress_type = zipfile.ZIP_DEFLATED
            archive.writestr(entry, (folder / name).read_bytes())


_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$]")
_MOST_LICENCES = 50
SIMULATED = "**Simulated answers.** A program made this study's answers. No person gave them."
GOLDS = {
    "intuition": "the keywords that people gave, seeing only the image",
    "context": "the systems' words that people ticked beside the image",
    "caption": "the words of the caption",
    "alt": "the words of the alt text",
}


def write_card(source: Source, folder: Path, parts: Sequence[str], front_matter: str = "") -> None:
    """`parts` are paragraphs of Markdown about the format's files."""
    study = source.study
    licences = Counter(item.licence for item in source.items).items()
    commonest = sorted(licences, key=lambda row: (-row[1], row[0]))[:_MOST_LICENCES]
    edits = f"Keywords merged into another or struck out by the researcher: {len(source.edits):,}."
    paragraphs = [
        f"{front_matter}# {plain(study.title)}",
        SIMULATED if study.simulated else "",
        *parts,
        "## Language",
        language_sentence(study.language),
        "## Gold rules",
        table(["gold", "made of", "rule"], ([g, GOLDS[g], source.rules[g]] for g in study.golds)),
        f"People per image and task: {study.people_per_item}. {edits}",
        source.descriptions_notice,
        *source.warnings,
        "## Licences",
        "Each item keeps its own licence and credit, which are given with it. Check them before "
        "you share this.",
        table(["licence", "items"], ([name or "not stated", n] for name, n in commonest)),
    ]
    write_text(folder / "README.md", "\n\n".join(filter(None, paragraphs)) + "\n")


def language_sentence(language: Language) -> str:
    return (
        f"The keywords are in {language.name} ({language.tag}), and are counted in the normal form "
        f"of goldstd's normaliser {language.version}."
    )


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [columns, ["---"] * len(columns), *([plain(str(c)) for c in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def plain(text: str) -> str:
    """Text that stays text in Markdown, on one line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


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

    def open(self) -> IO[bytes]:
        if self.job.state != Job.State.DONE:
            waiting = "This file is not ready yet. Wait for its job to finish."
            raise Refusal(self.job.error or waiting)
        try:
            return self.path.open("rb")
        except FileNotFoundError:
            raise Refusal(
                "This file is outdated or no longer stored: a newer one replaced it, or "
                "something has since been withdrawn, erased or held back. Make it again."
            ) from None

    def response(self) -> FileResponse:
        return FileResponse(self.open(), as_attachment=True, filename=self.download_name)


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
