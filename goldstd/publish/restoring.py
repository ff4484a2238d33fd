"""Restoring a bundle that anyone may have written, so that its study appears whole or not at all.

A job needs a study, so one is made first, with no owner and under a name that nobody can type. It
gets its real name and owner in the last step. After a failure it is emptied, and kept for a while
only to hold the job's error.
"""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import IO, Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError
from django.db.models import F, FileField, Model, Q, QuerySet
from django.utils import timezone

from goldstd.collect.assignments import settle
from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Conflict, Refusal, check_storable, is_storable
from goldstd.core.options import option
from goldstd.core.wording import counted
from goldstd.files.folders import MAX_UNPACKED_BYTES, MAX_ZIP_BYTES, ZipFolder
from goldstd.files.scratch import delete_folder
from goldstd.golds.edits import check_suits
from goldstd.items.images import MAX_IMAGE_BYTES
from goldstd.items.storage import store_image
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.uploads import enqueue_with_file, file_name, uploaded
from goldstd.models import Answer, Assignment, Ballot, Item, Job, Study, Task
from goldstd.publish.bundle_format import FORMAT, STUDY, TABLES, VERSION, Table, in_version
from goldstd.publish.version_file import language_in, too_new
from goldstd.reports.voting import Rule
from goldstd.web.access import administrator, study_name

# Two hyphens in a row never come out of `study_name`.
_UNFINISHED = "restoring--"
MAX_FILE_BYTES = 500_000_000
_MAX_HEADER_BYTES = 1_000_000
_MAX_LINE_BYTES = 4_000_000
_HEADER = re.compile(r"([^/]+/)?bundle\.json")
_FILE_NAME = re.compile(r"files/([0-9a-f]{64})(\.[A-Za-z0-9]{1,8})?")
_KEEP_FAILURES = timedelta(hours=1)

Ids = dict[type[Model], list[int]]
"""For each table that has been read, the id that each of its lines got."""


class Bundle:
    """Opening one reads only its list of files and its header, so that is quick."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        self._zip = ZipFolder(stream, name)
        advice = "`goldstd export STUDY --format bundle` makes one."
        not_a_bundle = Refusal(f"{name} is not a goldstd bundle, or is cut short. {advice}")
        # Some browsers unpack a download, and zipping it again puts it all in a folder.
        headers = list(filter(_HEADER.fullmatch, self._zip.names()))
        if len(headers) != 1:
            raise not_a_bundle
        self._top = headers[0].removesuffix("bundle.json")
        with self.blaming("bundle.json"):
            header = _parsed(self._zip.read(headers[0], _MAX_HEADER_BYTES))
        if header.get("format") != FORMAT or type(header.get("version")) is not int:
            raise not_a_bundle
        if header["version"] > VERSION:
            raise too_new(name, f"version {header['version']}", VERSION)
        language = language_in(header, name)
        self._version: int = header["version"]
        expected = {table.name for table in TABLES if in_version(table.name, self._version)}
        with self.blaming("bundle.json"):
            self.study = _checked_row(header.get("study"), self._fields(STUDY))
            self.study |= {"language_tag": language.tag, "normaliser": language.version}
            self.sizes: dict[str, int] = header.get("tables", {})
            if not isinstance(self.sizes, dict) or set(self.sizes) != expected:
                raise Refusal("it does not list the tables of its version")
            if not all(type(size) is int and 0 <= size < 10**9 for size in self.sizes.values()):
                raise Refusal("a table's number of rows is not a count")
        self.sizes = {table.name: self.sizes.get(table.name, 0) for table in TABLES}

    @contextmanager
    def blaming(self, where: str) -> Iterator[None]:
        try:
            yield
        except Damaged:
            raise
        except Refusal as refusal:
            raise Damaged(
                f"{self.name} is damaged, so nothing was imported. Export it again. "
                f"({where}: {str(refusal).rstrip('.')}.)"
            ) from None

    def rows(self, table: Table) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row with the number of its line."""
        if not in_version(table.name, self._version):
            return
        fields, number, path = self._fields(table), 0, table.path
        with self.blaming(path), self._zip.open(self._find(path), MAX_UNPACKED_BYTES) as file:
            for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
                if number > self.sizes[table.name]:
                    break
                with self.blaming(f"{table.path}, line {number}"):
                    row = _checked_row(_parsed(line), fields)
                yield number, row
            if number != self.sizes[table.name]:
                raise Refusal(f"it should have {self.sizes[table.name]:,} rows")

    def file(self, name: str, max_bytes: int) -> bytes:
        if not (named := _FILE_NAME.fullmatch(name)):
            raise Refusal("a file is not named by its checksum")
        content = self._zip.read(self._find(name), max_bytes)
        if hashlib.sha256(content).hexdigest() != named[1]:
            raise Refusal(f"{name} does not match its checksum")
        return content

    def _fields(self, table: Table) -> list[Any]:
        return [f for f in table.fields if in_version(f"{table.name}.{f.name}", self._version)]

    def _find(self, name: str) -> str:
        if not (found := self._zip.find(name, self._top)):
            raise Refusal(f"{name} is missing")
        return found


class Damaged(Refusal):
    """Says where in the bundle."""


def _checked_row(row: Any, fields: list[Any]) -> dict[str, Any]:
    if odd := {field.name for field in fields} ^ set(row if isinstance(row, dict) else ()):
        raise Refusal(f"the field {min(odd)[:40]!a} is missing or unknown")
    return {field.name: _checked_value(field, row[field.name]) for field in fields}


def _parsed(text: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise Refusal("not one whole JSON object")


_DEEPEST = 100
_TYPES: dict[str, list[type]] = {"Boolean": [bool], "Float": [float, int], "JSON": [list, dict]}
"""By the kind of field. Any other holds a text, or a whole number."""


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _are_neighbours(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict)
        and isinstance(each.get("sha256"), str)
        and isinstance(each.get("weight"), float | int)
        and _are_words(each.get("words"))
        for each in value
    )


_SHAPES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(["doubts", "refused", "choices"], _are_words),
    **dict.fromkeys(["words", "keywords", "typed", "shown_words", "former_labels"], _are_words),
    **dict.fromkeys(["cutoffs", "wrong_choices"], lambda value: isinstance(value, list)),
    "neighbours": _are_neighbours,
    "fits": lambda value: isinstance(value, dict) and set(map(type, value.values())) <= {bool},
}
"""By a JSON field's name. Any other holds an object."""


def _checked_value(field: Any, value: Any) -> Any:
    if value is None and field.null:
        return None
    kind = field.get_internal_type().removesuffix("Field")
    types = _TYPES.get(kind, [int if field.is_relation or "Integer" in kind else str])
    shape = _SHAPES.get(field.name, lambda value: isinstance(value, dict))
    if type(value) not in types or (kind == "JSON" and not shape(value)):
        raise Refusal(f"{field.name} holds the wrong kind of value")
    if not _is_storable(value):
        raise Refusal(f"{field.name} holds a value that cannot be stored")
    choices = [choice for choice, _ in field.flatchoices]
    if choices and value not in choices and not (field.blank and value == ""):
        raise Refusal(f"{field.name} is none of {', '.join(sorted(choices))}")
    try:
        field.run_validators(value)
    except ValidationError as error:
        raise Refusal(f"{field.name}: {error.messages[0].rstrip('.')}") from None
    if kind != "DateTime":
        return value
    with suppress(ValueError, OverflowError):
        if (time := datetime.fromisoformat(value)).tzinfo:
            return time.astimezone(UTC)
    raise Refusal(f"{field.name} is not a time with its zone")


def _is_storable(value: Any, depth: int = 0) -> bool:
    if isinstance(value, str):
        return is_storable(value)
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < _DEEPEST and all(_is_storable(part, depth + 1) for part in parts)
    return not isinstance(value, float) or math.isfinite(value)


@dataclass(frozen=True)
class BundleFile:
    file: File[bytes] = option(label="Bundle")
    name: str = option(
        "",
        "Give one if the original study is here too. Left empty, it keeps its old title.",
        label="New title",
        longest=60,
    )


def start_restoring(file: File[bytes], name: str, owner: User | None) -> Job:
    """What the header alone shows to be wrong is refused at once. A repeat joins the first."""
    old_name = Bundle(file, file_name(file)).study["name"]
    if not (new_name := study_name(name or old_name)):
        raise Refusal("A study's name needs at least one letter or digit.")
    if Study.objects.filter(name=new_name).exists():
        raise _taken(new_name)
    options: dict[str, Any] = {"study_name": new_name, "owner": owner and owner.pk}
    if name and name != old_name:
        # Under its old title, a copy could not be told from its original.
        check_storable(name, "The name")
        options["title"] = name[:200]
    _forget_failures()
    # The same study for the same request, so that a repeat finds what the first try left.
    digest = hashlib.sha256(f"{options['owner']} {new_name} ".encode())
    for chunk in file.chunks():
        digest.update(chunk)
    hidden = _UNFINISHED + digest.hexdigest()[:32]
    study = Study.objects.get_or_create(name=hidden, defaults={"title": "Being restored"})[0]
    return enqueue_with_file(bundle_job, study, file, MAX_ZIP_BYTES, key="restore", **options)


def restoring_jobs(owner: User) -> QuerySet[Job]:
    return Job.objects.filter(kind=bundle_job.name, arguments__owner=owner.pk)


@job_kind("exchange.bundle", "Restoring a study")
def bundle_job(
    job: Job, path: str, name: str, study_name: str, owner: int | None, title: str = ""
) -> dict[str, Any]:
    study = job.study
    with uploaded(job, path, name) as stream:
        bundle = Bundle(stream, name)
        if _is_unfinished(study):
            _empty(study)  # A worker may have died half way.
            try:
                unpack(bundle, study, progress_of(job))
                names = {"name": study_name, "title": title or bundle.study["title"]}
                _reveal(study, bundle.study | names, owner)
            except Exception:
                _empty(study)
                raise
    sizes = [counted(bundle.sizes[f"{noun}s"], noun) for noun in ("item", "run", "answer")]
    summary = f"Restored {study_name}: {', '.join(sizes)}."
    cautions = []
    if bundle.sizes["links"]:
        cautions.append(
            "A bundle holds no link codes and no platform ids, so its links are revoked. Pay "
            "people from the original study. If you collect more here, keep earlier participants "
            "out, since they would not be recognised."
        )
    return {"summary": summary, "warnings": cautions, "study": study_name}


def discard(study: Study) -> None:
    """Remove a study whose restoring failed, with its job."""
    if _is_unfinished(study):
        _empty(study)
        delete_folder(study.folder)
        study.delete()


def _is_unfinished(study: Study) -> bool:
    return Study.objects.filter(pk=study.pk, name__startswith=_UNFINISHED).exists()


def _reveal(study: Study, settings: dict[str, Any], owner_id: int | None) -> None:
    owner = User.objects.filter(pk=owner_id or 0).first() or administrator()
    try:
        with study_transaction(study.pk):
            Study.objects.filter(pk=study.pk).update(owner=owner, **settings)
    except IntegrityError:
        raise _taken(settings["name"]) from None


def _taken(name: str) -> Conflict:
    return Conflict(f"The name “{name}” is taken. Give the restored study another.")


def _empty(study: Study) -> None:
    for table in reversed(TABLES):
        for ids in batches(table.rows(study).values_list("pk", flat=True)):
            with study_transaction(study.pk):
                table.model._default_manager.filter(pk__in=ids).delete()
    for folder in ("images", *(table.name for table in TABLES)):
        delete_folder(f"{study.folder}/{folder}")


def _forget_failures() -> None:
    long_ago = timezone.now() - _KEEP_FAILURES
    recent = Job.objects.filter(Q(finished=None) | Q(finished__gte=long_ago))
    old = Study.objects.filter(name__startswith=_UNFINISHED, created__lt=long_ago)
    for study in list(old.exclude(jobs__in=recent)):
        discard(study)


def unpack(bundle: Bundle, study: Study, progress: Progress) -> None:
    ids: Ids = {}
    for table in TABLES:
        _restore_table(bundle, study, table, ids, progress)
    with bundle.blaming("tables"):
        _check_together(study, simulated=bundle.study["simulated"])
    for ballots in batches(ids[Ballot], 100):
        progress("Counting answers", 0, 0)
        with study_transaction(study.pk):
            settle(ballots)
    for items in batches(study.items.exclude(duplicate_of=None).only("study", "duplicate_of")):
        with study_transaction(study.pk):
            for item in items:
                item.ballots.update(picture=item.picture_id)


def _restore_table(
    bundle: Bundle, study: Study, table: Table, ids: Ids, progress: Progress
) -> None:
    manager, ids[table.model] = table.model._default_manager, []
    relations = [field for field in table.fields if field.is_relation]
    # A row may refer to a later one of its own table: (line, field, the line referred to).
    own_references: list[tuple[int, str, int]] = []

    def built(line: int, row: dict[str, Any]) -> Model:
        progress(f"Restoring {table.name}", line, bundle.sizes[table.name])
        with bundle.blaming(f"{table.path}, line {line}"):
            for field in relations:
                if (target := row.pop(field.name, None)) is None:
                    continue
                if field.related_model is table.model:
                    own_references.append((line, field.attname, target))
                else:
                    row[field.attname] = _id_of(ids, field.related_model, target)
            row |= _stored_files(bundle, study, table, row)
        if table.study == "study":
            row["study_id"] = study.pk
        return table.model(**row | table.restored(row))

    try:
        for batch in batches((built(*row) for row in bundle.rows(table)), 100):
            with study_transaction(study.pk):
                ids[table.model] += [row.pk for row in manager.bulk_create(batch)]
    except (IntegrityError, DataError):
        with bundle.blaming(table.path):
            raise Refusal("a row is repeated, or contradicts itself") from None
    for line, name, target in own_references:
        with bundle.blaming(f"{table.path}, line {line}"):
            row = manager.filter(pk=ids[table.model][line - 1])
            row.update(**{name: _id_of(ids, table.model, target)})


def _id_of(ids: Ids, model: type[Model], line: int) -> int:
    if not 1 <= line <= len(ids[model]):
        raise Refusal(f"it refers to a {model._meta.verbose_name} that is not in the bundle")
    return ids[model][line - 1]


def _stored_files(
    bundle: Bundle, study: Study, table: Table, row: dict[str, Any]
) -> dict[str, Any]:
    if table.model is Item:
        # The copies that people see are made afresh, so that rule 3 holds whoever made the zip.
        image = bundle.file(row["image"], MAX_IMAGE_BYTES)
        kept = {name: row[name] for name in ("image_name", "doubts") if name in row}
        return store_image(study, image, row["image"]) | kept
    stored, folder = {}, f"{study.folder}/{table.name}/"
    for field in table.fields:
        if isinstance(field, FileField) and ((name := row.get(field.name, "")) or not field.blank):
            content = ContentFile(bundle.file(name, MAX_FILE_BYTES))
            stored[field.name] = default_storage.save(folder + PurePosixPath(name).name, content)
    return stored


def _check_together(study: Study, *, simulated: bool) -> None:
    """What the rest of goldstd takes for granted, and no database constraint says."""
    answers = Answer.objects.filter(ballot__study=study)
    in_force = answers.filter(participant__undone_for=None)
    theirs = Q(ballot=F("assignment__ballot"), participant=F("assignment__participant"))
    assignments = Assignment.objects.filter(ballot__study=study)
    needs_words = Q(offered=True) | Q(task=Task.INTUITION)
    impossible = {
        "an answer is not its assignment's": answers.exclude(theirs),
        "simulated and real answers are mixed": in_force.exclude(simulated=simulated),
        "an assignment is not of its ballot's task": assignments.exclude(task=F("ballot__task")),
        "an assignment's secret is malformed": assignments.exclude(secret__regex="^[0-9a-f]{24}$"),
        "a ballot has no seats": study.ballots.filter(seats=0),
        "a ballot has no words": study.ballots.filter(needs_words, words__isnull=True),
        "an item has no id": study.items.filter(key=""),
        "a version's name is malformed": study.versions.exclude(name__regex=r"^\w[\w.-]*$"),
    }
    for problem, rows in impossible.items():
        if rows.exists():
            raise Refusal(problem)
    for system, label in study.runs.values_list("system", "label"):
        if not system or not re.fullmatch(re.escape(system) + "-[0-9]{1,9}", label):
            raise Refusal("a run's label is not its system's name and a number")
    for task, rule in study.gold_rules.values_list("task", "rule"):
        check_suits(Rule.parse(rule), task)
