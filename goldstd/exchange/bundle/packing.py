"""Writing a bundle: the whole study in one zip."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import FileField, Model, Q, QuerySet

from annotator.text import NORMALISER_VERSION
from goldstd.corpus.folders import MAX_ZIP_BYTES
from goldstd.exchange.bundle.tables import FORMAT, STUDY, TABLES, VERSION, Table
from goldstd.exchange.exports.card import write_card
from goldstd.exchange.exports.source import Source
from goldstd.exchange.exports.writing import open_text, zip_folder
from goldstd.golds.derive import WITHDRAWN, anyone_left, unused_edits, unused_words
from goldstd.models import Run, Study, Task, Version
from goldstd.results.versions.contents import Frozen
from goldstd.results.versions.freezing import open_checked
from goldstd.results.versions.leavers import counts_a_leaver

_ABOUT = (
    "A whole goldstd study: items, runs, ballots, answers, edits and frozen versions. Restore it "
    "with `goldstd import_bundle FILE`. People appear only under pseudonyms, and it holds no "
    "link, completion code or withdrawn answer. It is a private copy: it has the original image "
    "files with their metadata, and those that were held back."
)


def write_bundle(source: Source, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        _pack(source, Path(folder))
        write_card(source, Path(folder), [_ABOUT])
        zip_folder(Path(folder), path, source.progress)
    if path.stat().st_size > MAX_ZIP_BYTES:
        source.warnings.append(
            f"This bundle is larger than the {MAX_ZIP_BYTES // 10**9} GB that can be imported. "
            "To move or back up this study, copy the whole installation."
        )


def _pack(source: Source, folder: Path) -> None:
    packer = _Packer(source, folder)
    sizes = {table.name: packer.write(table) for table in TABLES}
    [study] = packer.records(STUDY)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "normaliser": NORMALISER_VERSION,
        "study": study,
        "tables": sizes,
    }
    with open_text(folder / "bundle.json") as out:
        out.write(json.dumps(header, ensure_ascii=False, indent=2) + "\n")


def _going_in(source: Source) -> dict[str, Q]:
    """By table, the rows that are carried, where that is not all of them (rule 18)."""
    finished = source.study.runs.exclude(state=Run.State.RUNNING)
    return {
        "models": ~Q(runs__in=_taught_by_leavers(source.study)),
        "runs": Q(pk__in=finished),
        "outputs": Q(run__in=finished),
        "pooled_runs": Q(run__in=finished),
        "assignments": ~Q(participant__in=WITHDRAWN),
        "answers": ~Q(participant__in=WITHDRAWN),
        "reports": ~Q(assignment__participant__in=WITHDRAWN),
        "gold_edits": ~Q(pk__in=unused_edits(source.study)),
        "versions": Q(pk__in=list(_versions(source))),
    }


def _taught_by_leavers(study: Study) -> list[int]:
    """Runs whose models and neighbours may list the keywords of someone who has left."""
    taught = study.runs.filter(learnt_from__in=Task.values)
    return list(taught.values_list("pk", flat=True)) if anyone_left(study) else []


def _versions(source: Source) -> Iterator[int]:
    """A version's file never changes, so one with a leaver's words stays behind whole."""
    study = source.study
    for version in study.versions.order_by("pk"):
        if counts_a_leaver(version) or unused_words(study, _merged(version), study.items.all()):
            source.warnings.append(
                f"Left out the version {version}, which may have the words of someone who has "
                "withdrawn or been erased. Freeze a new one."
            )
        else:
            yield version.pk


def _merged(version: Version) -> Iterator[str]:
    with open_checked(version) as file:
        yield from Frozen(file, version.name).head.merged


class _Packer:
    def __init__(self, source: Source, folder: Path) -> None:
        self._source = source
        self._folder = folder
        self._going_in = _going_in(source)
        self._lines: dict[type[Model], dict[int, int]] = {}

    def write(self, table: Table) -> int:
        ids = self._rows(table).values_list("pk", flat=True)
        self._lines[table.model] = {pk: line for line, pk in enumerate(ids.iterator(), 1)}
        total = len(self._lines[table.model])
        with open_text(self._folder / table.path) as out:
            for done, record in enumerate(self.records(table)):
                if done % 200 == 0:
                    self._source.progress(f"Writing {table.name}", done, total)
                out.write(json.dumps(record, ensure_ascii=False, sort_keys=True) + "\n")
        return total

    def records(self, table: Table) -> Iterator[dict[str, Any]]:
        fields, taught = table.fields, _taught_by_leavers(self._source.study)
        for row in self._rows(table).values(*table.carried.split()).iterator(200):
            if table.name == "outputs" and row["run"] in taught:
                row["neighbours"] = []
            yield {field.name: self._value(table, field, row[field.name]) for field in fields}

    def _rows(self, table: Table) -> QuerySet[Any]:
        rows = table.rows(self._source.study).filter(self._going_in.get(table.name, Q()))
        return rows.order_by(table.people_by or "pk", "pk")

    def _value(self, table: Table, field: Any, value: Any) -> Any:
        if isinstance(value, datetime):
            time = value.astimezone(UTC)
            return f"{time.date()}T00:00:00+00:00" if table.people_by else time.isoformat()
        if field.is_relation:
            # A run may use a model that belongs to another study.
            return self._lines[field.related_model].get(value)
        if isinstance(field, FileField) and value:
            return self._file(value)
        return value

    def _file(self, stored: str) -> str:
        """Named by its content, so that it is kept once and can be checked."""
        with default_storage.open(stored) as file:
            content = file.read()
        name = f"files/{hashlib.sha256(content).hexdigest()}{PurePosixPath(stored).suffix}"
        (self._folder / "files").mkdir(exist_ok=True)
        (self._folder / name).write_bytes(content)
        return name
