"""Writing a bundle: the whole study in one zip."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import FileField, Model, Q

from goldstd.files.folders import MAX_ZIP_BYTES
from goldstd.golds.derive import WITHDRAWN, anyone_left, unused_edits, unused_words
from goldstd.models import Run, Study, Task
from goldstd.publish.bundle_format import FORMAT, STUDY, TABLES, VERSION, Table
from goldstd.publish.exports.files import write_card, write_text, zip_folder
from goldstd.publish.exports.source import Source
from goldstd.publish.versions import counts_a_leaver, read_version

_ABOUT = (
    "A whole goldstd study: items, runs, ballots, answers, edits and frozen versions. Restore it "
    "with `goldstd import_bundle FILE`. People appear only under pseudonyms, and it holds no "
    "link, completion code or withdrawn answer. It is a private copy: it has the original image "
    "files with their metadata, those that were held back, and people's replies to questions."
)


def write_bundle(source: Source, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        _pack(source, Path(folder))
        write_card(source, Path(folder), [_ABOUT])
        zip_folder(Path(folder), path)
    if path.stat().st_size > MAX_ZIP_BYTES:
        source.warnings.append(
            f"This bundle is larger than the {MAX_ZIP_BYTES // 10**9} GB that can be imported. "
            "To move or back up this study, copy the whole installation."
        )


def _pack(source: Source, folder: Path) -> None:
    going_in, taught = _going_in(source), _taught_by_leavers(source.study)
    lines: dict[type[Model], dict[int, int]] = {}

    def records(table: Table) -> Iterator[dict[str, Any]]:
        rows = table.rows(source.study).filter(going_in.get(table.name, Q()))
        rows, fields = rows.order_by(table.people_by or "pk", "pk"), table.fields
        ids = rows.values_list("pk", flat=True)
        lines[table.model] = {pk: line for line, pk in enumerate(ids, start=1)}
        for done, row in enumerate(rows.values(*table.carried.split()).iterator(200)):
            if done % 200 == 0:
                source.progress(f"Writing {table.name}", done, len(ids))
            if table.name == "outputs" and row["run"] in taught:
                row["neighbours"] = []
            yield {field.name: packed(table, field, row[field.name]) for field in fields}

    def packed(table: Table, field: Any, value: Any) -> Any:
        if isinstance(value, datetime):
            time = value.astimezone(UTC)
            return f"{time.date()}T00:00:00+00:00" if table.people_by else time.isoformat()
        if field.is_relation:
            # A run may use a model that belongs to another study.
            return lines[field.related_model].get(value)
        return _packed_file(value, folder) if isinstance(field, FileField) and value else value

    for table in TABLES:
        rows = (json.dumps(record, ensure_ascii=False, sort_keys=True) for record in records(table))
        write_text(folder / table.path, "".join(row + "\n" for row in rows))
    [study] = records(STUDY)
    header = {
        "format": FORMAT,
        "version": VERSION,
        **source.language,
        "study": study,
        "tables": {table.name: len(lines[table.model]) for table in TABLES},
    }
    write_text(folder / "bundle.json", json.dumps(header, ensure_ascii=False, indent=2) + "\n")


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
        "question_replies": ~Q(participant__in=WITHDRAWN),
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
        merged = read_version(version).merged if anyone_left(study) else {}
        if counts_a_leaver(version) or unused_words(study, merged, study.items.all()):
            source.warnings.append(
                f"Left out the version {version}, which may have the words of someone who has "
                "withdrawn or been erased. Freeze a new one."
            )
        else:
            yield version.pk


def _packed_file(stored: str, folder: Path) -> str:
    """Named by its content, so that it is kept once and can be checked."""
    with default_storage.open(stored) as file:
        content = file.read()
    name = f"files/{hashlib.sha256(content).hexdigest()}{PurePosixPath(stored).suffix}"
    (folder / "files").mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return name
