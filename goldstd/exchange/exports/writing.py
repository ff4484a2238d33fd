"""What the formats' files have in common."""

import json
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from django.db.models.fields.files import FieldFile

from goldstd.corpus.tables import write_table
from goldstd.exchange.exports.source import Source
from goldstd.models import Item

ATTRIBUTION = "licence credit source_url"
_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".webp")


def open_text(path: Path) -> IO[str]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("w", encoding="utf-8", newline="")


def write_text(path: Path, text: str) -> None:
    with open_text(path) as out:
        out.write(text)


def write_json_lines(path: Path, rows: Iterable[Any]) -> None:
    write_text(path, "".join(as_json(row) + "\n" for row in rows))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def in_key_order(value: Any) -> Any:
    """PostgreSQL does not keep the order of a stored object's keys, so no export relies on it."""
    return json.loads(json.dumps(value, sort_keys=True))


def fields_in(row: object, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def write_item_table(
    source: Source, path: Path, columns: Sequence[str], rows: Iterable[tuple[Item, list[Any]]]
) -> None:
    """A CSV that ends each row with the simulated mark, and each item's first with its credits.

    If keywords were extracted from descriptions, a last column says so on the first row.
    """
    head = [*columns, "simulated", *ATTRIBUTION.split()]
    notes = {"note": source.descriptions_notice} if source.descriptions_notice else {}
    lines, previous = [], None
    for item, cells in rows:
        credits = fields_in(item, ATTRIBUTION).values() if item is not previous else ["", "", ""]
        said = ["" if previous else note for note in notes.values()]
        lines.append([*cells, as_json(source.study.simulated), *credits, *said])
        previous = item
    source.is_empty = not lines
    with open_text(path) as out:
        write_table(out, [*head, *notes], lines)


def copy_stored(file: FieldFile, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with file.storage.open(str(file.name)) as stored, path.open("wb") as copy:
        shutil.copyfileobj(stored, copy)


def files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def zip_folder(folder: Path, path: Path) -> None:
    """With no time, owner or operating system in it."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in files_in(folder):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            entry.file_size = (folder / name).stat().st_size
            if not name.endswith(_PICTURES):
                entry.compress_type = zipfile.ZIP_DEFLATED
            with (folder / name).open("rb") as file, archive.open(entry, "w") as member:
                shutil.copyfileobj(file, member)
