"""Filling an empty study from a bundle."""

import re
from array import array
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError
from django.db.models import F, FileField, Model, Q

from goldstd.collect.seats import settle
from goldstd.corpus.images import MAX_IMAGE_BYTES
from goldstd.corpus.storage import store_image
from goldstd.database import batches, in_pages, study_transaction
from goldstd.errors import Refusal
from goldstd.exchange.bundle.reading import Bundle
from goldstd.exchange.bundle.tables import TABLES, Table
from goldstd.golds.rules import check_suits
from goldstd.golds.voting import Rule
from goldstd.models import Answer, Assignment, Item, Study, Task

MAX_FILE_BYTES = 500_000_000


def unpack(bundle: Bundle, study: Study, progress: Callable[[str, int, int], None]) -> None:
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

    def restore(self, progress: Callable[[str, int, int], None]) -> None:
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
