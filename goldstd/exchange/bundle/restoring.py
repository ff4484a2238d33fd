"""Restoring a bundle so that its study appears whole, or not at all.

A job needs a study, so one is made first, with no owner and under a name that nobody can type. It
gets its real name and owner in the last step. After a failure it is emptied, and kept for a while
only to hold the job's error.
"""

import hashlib
import re
from array import array
from datetime import timedelta
from pathlib import PurePosixPath
from typing import IO, Any

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError
from django.db.models import F, FileField, Model, Q
from django.utils import timezone

from annotator.text import NORMALISER_VERSION
from goldstd.access import study_name
from goldstd.collect.seats import settle
from goldstd.corpus.images import MAX_IMAGE_BYTES
from goldstd.corpus.storage import store_image
from goldstd.database import batches, in_pages, study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.exchange.bundle.reading import Bundle
from goldstd.exchange.bundle.tables import TABLES, Table
from goldstd.files import delete_folder
from goldstd.golds.rules import check_suits
from goldstd.golds.voting import Rule
from goldstd.jobs.execution import Progress
from goldstd.models import Answer, Assignment, Item, Job, Study, Task
from goldstd.wording import counted

# Two hyphens in a row never come out of `study_name`.
_UNFINISHED = "restoring--"
MAX_FILE_BYTES = 500_000_000
_KEEP_FAILURES = timedelta(hours=1)


def free_name(bundle: Bundle, wanted: str) -> str:
    name = study_name(wanted or bundle.study["name"])
    if not name:
        raise Refusal("A study's name needs at least one letter or digit.")
    if Study.objects.filter(name=name).exists():
        raise _taken(name)
    return name


def unfinished_study(file: File[Any], study_name: str, owner: int | None) -> Study:
    """The same one for the same request, so that a repeat finds what the first try left."""
    _forget_failures()
    digest = hashlib.sha256(f"{owner} {study_name} ".encode())
    for chunk in file.chunks():
        digest.update(chunk)
    name = _UNFINISHED + digest.hexdigest()[:32]
    return Study.objects.get_or_create(name=name, defaults={"title": "Being restored"})[0]


def restore(
    study: Study,
    stream: IO[bytes],
    file_name: str,
    progress: Progress,
    *,
    study_name: str,
    owner: int | None,
    title: str = "",
) -> dict[str, Any]:
    bundle = Bundle(stream, file_name)
    if _is_unfinished(study):
        _empty(study)  # A worker may have died half way.
        try:
            unpack(bundle, study, progress)
            names = {"name": study_name, "title": title or bundle.study["title"]}
            _reveal(study, bundle.study | names, owner)
        except Exception:
            _empty(study)
            raise
    sizes = [counted(bundle.sizes[f"{noun}s"], noun) for noun in ("item", "run", "answer")]
    summary = f"Restored {study_name}: {', '.join(sizes)}."
    return {"summary": summary, "warnings": _cautions(bundle), "study": study_name}


def discard(study: Study) -> None:
    """Remove a study whose restoring failed, with its job."""
    if _is_unfinished(study):
        _empty(study)
        delete_folder(study.folder)
        study.delete()


def _is_unfinished(study: Study) -> bool:
    return Study.objects.filter(pk=study.pk, name__startswith=_UNFINISHED).exists()


def _reveal(study: Study, settings: dict[str, Any], owner_id: int | None) -> None:
    owner = User.objects.filter(pk=owner_id or 0).first() or User.objects.order_by("pk").first()
    try:
        with study_transaction(study.pk):
            Study.objects.filter(pk=study.pk).update(owner=owner, **settings)
    except IntegrityError:
        raise _taken(settings["name"]) from None


def _taken(name: str) -> Conflict:
    return Conflict(f"The name “{name}” is taken. Give the restored study another.")


def _empty(study: Study) -> None:
    for table in reversed(TABLES):
        for page in in_pages(table.rows(study).only("pk")):
            with study_transaction(study.pk):
                table.model._default_manager.filter(pk__in=[row.pk for row in page]).delete()
    for folder in ("images", *(table.name for table in TABLES)):
        delete_folder(f"{study.folder}/{folder}")


def _forget_failures() -> None:
    long_ago = timezone.now() - _KEEP_FAILURES
    recent = Job.objects.filter(Q(finished=None) | Q(finished__gte=long_ago))
    old = Study.objects.filter(name__startswith=_UNFINISHED, created__lt=long_ago)
    for study in list(old.exclude(jobs__in=recent)):
        discard(study)


def _cautions(bundle: Bundle) -> list[str]:
    cautions = []
    if bundle.sizes["links"]:
        cautions.append(
            "A bundle holds no link codes and no platform ids, so its links are revoked. Pay "
            "people from the original study. If you collect more here, keep earlier participants "
            "out, since they would not be recognised."
        )
    if bundle.normaliser != NORMALISER_VERSION:
        cautions.append(
            "This bundle was made with another version of the keyword normaliser, so its scores "
            "may differ a little here. Its frozen versions are unchanged."
        )
    return cautions


def unpack(bundle: Bundle, study: Study, progress: Progress) -> None:
    ids: dict[type[Model], array[int]] = {}
    for table in TABLES:
        _TableReader(bundle, study, table, ids).restore(progress)
    with bundle.blaming("tables"):
        _check_together(study, simulated=bundle.study["simulated"])
    done = 0
    for page in in_pages(study.ballots.only("study"), 100):
        progress("Counting answers", done, bundle.sizes["ballots"])
        with study_transaction(study.pk):
            settle(ballot.pk for ballot in page)
        done += len(page)
    for page_of_items in in_pages(
        study.items.exclude(duplicate_of=None).only("study", "duplicate_of")
    ):
        with study_transaction(study.pk):
            for item in page_of_items:
                item.ballots.update(picture=item.picture_id)
    study.touch()


class _TableReader:
    def __init__(
        self, bundle: Bundle, study: Study, table: Table, ids: "dict[type[Model], array[int]]"
    ) -> None:
        """`ids` holds, for each table read so far, the id that each of its lines got."""
        self._bundle, self._study, self._table, self._ids = bundle, study, table, ids
        self._relations = [field for field in table.fields if field.is_relation]
        self._files = [field for field in table.fields if isinstance(field, FileField)]
        # A row may refer to a later one of its own table: (line, field, the line referred to).
        self._own_references: list[tuple[int, str, int]] = []
        ids[table.model] = array("q")

    def restore(self, progress: Progress) -> None:
        table, manager = self._table, self._table.model._default_manager
        ids, total = self._ids[table.model], self._bundle.sizes[table.name]

        def built(line: int, row: dict[str, Any]) -> Model:
            progress(f"Restoring {table.name}", line, total)
            with self._bundle.blaming(f"{table.path}, line {line}"):
                return table.model(**self._values(line, row))

        try:
            for batch in batches((built(*row) for row in self._bundle.rows(table)), 100):
                with study_transaction(self._study.pk):
                    ids.extend(row.pk for row in manager.bulk_create(batch))
        except (IntegrityError, DataError):
            with self._bundle.blaming(table.path):
                raise Refusal("a row is repeated, or contradicts itself") from None
        for line, name, target in self._own_references:
            with self._bundle.blaming(f"{table.path}, line {line}"):
                manager.filter(pk=ids[line - 1]).update(**{name: self._id(table.model, target)})

    def _values(self, line: int, row: dict[str, Any]) -> dict[str, Any]:
        for field in self._relations:
            if (target := row.pop(field.name, None)) is None:
                continue
            if field.related_model is self._table.model:
                self._own_references.append((line, field.attname, target))
            else:
                row[field.attname] = self._id(field.related_model, target)
        if self._table.model is Item:
            # The copies that people see are made afresh, so that rule 3 holds whoever made the zip.
            image = self._bundle.file(row["image"], MAX_IMAGE_BYTES)
            kept = {name: row[name] for name in ("image_name", "doubts") if name in row}
            row |= store_image(self._study, image, row["image"]) | kept
        else:
            row |= {
                file.name: self._stored(row[file.name])
                for file in self._files
                if row.get(file.name) or not file.blank
            }
        if self._table.study == "study":
            row["study_id"] = self._study.pk
        return row | self._table.restored(row)

    def _id(self, model: type[Model], line: int) -> int:
        if not 1 <= line <= len(self._ids[model]):
            raise Refusal(f"it refers to a {model._meta.verbose_name} that is not in the bundle")
        return self._ids[model][line - 1]

    def _stored(self, name: str) -> str:
        content = ContentFile(self._bundle.file(name, MAX_FILE_BYTES))
        path = f"{self._study.folder}/{self._table.name}/{PurePosixPath(name).name}"
        return default_storage.save(path, content)


def _check_together(study: Study, *, simulated: bool) -> None:
    """What the rest of goldstd takes for granted, and no database constraint says."""
    answers = Answer.objects.filter(ballot__study=study)
    in_force = answers.filter(participant__undone_for=None)
    theirs = Q(ballot=F("assignment__ballot"), participant=F("assignment__participant"))
    assignments = Assignment.objects.filter(ballot__study=study)
    impossible = {
        "an answer is not its assignment's": answers.exclude(theirs),
        "simulated and real answers are mixed": in_force.exclude(simulated=simulated),
        "an assignment is not of its ballot's task": assignments.exclude(task=F("ballot__task")),
        "an assignment's secret is malformed": assignments.exclude(secret__regex="^[0-9a-f]{24}$"),
        "a ballot has no seats": study.ballots.filter(seats=0),
        "a ballot has no words": study.ballots.filter(
            Q(offered=True) | Q(task=Task.INTUITION), words__isnull=True
        ),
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
