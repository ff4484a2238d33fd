"""Imports and exports done in the test's own process."""

import csv
import io
import itertools
import json
import tempfile
import zipfile
from pathlib import Path

import pytest
from django.core.files.base import ContentFile

from goldstd.collect.imports.answers import import_answers
from goldstd.core.errors import Refusal
from goldstd.items.storage import store_image
from goldstd.jobs.execution import execute
from goldstd.models import Answer, Study
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import write_export
from goldstd.publish.restoring import start_restoring
from goldstd.reports.build import build_report
from goldstd.reports.choices import Choices
from goldstd.results.reading import read_evidence
from goldstd.runs.importing import import_run
from tests import factories

FIXTURE = Path(__file__).parents[1] / "fixtures" / "bundle-1.zip"
_copies = itertools.count()


def quiet(stage, done, total):
    pass


def add_item(study, key, picture=None, **fields):
    """With its image stored as an import stores it."""
    image = store_image(study, factories.jpeg(picture or key, (24, 21)), f"{key}.jpg")
    return study.items.create(
        key=key, **image | {"text": "A dog ran.", "key_is_given": True} | fields
    )


def _stream(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def answers_in(study, content, name="answers.csv", **options):
    return import_answers(study, _stream(content), name, quiet, **options)


def run_in(study, content, system="mine", name="run.csv", **options):
    return import_run(study, _stream(content), name, quiet, system=system, **options)


def stored_answers(study):
    answers = Answer.objects.filter(ballot__study=study).order_by("ballot__item", "pk")
    return list(answers.values_list("ballot__item__key", "participant__platform_id", "keywords"))


def exported(study, format_name, progress=quiet, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "export")
        write_export(study, ExportRequest(format_name, **options), path, progress)
        return path.read_bytes()


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def json_lines(content):
    return [json.loads(line) for line in content.splitlines()]


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def restored(bundle, name=None, owner=None):
    name = f"copy-{next(_copies)}" if name is None else name
    job = start_restoring(ContentFile(bundle, "study.zip"), name, owner)
    execute(job.pk)
    job.refresh_from_db()
    if job.error:
        raise Refusal(job.error)
    return Study.objects.get(name=job.result["study"])


def report(study, gold, **choices):
    return build_report(read_evidence(study, Choices(gold, **choices))).as_json()


def assert_german_summary(summary):
    """Of the study in German that test_bundle_fixture.py describes. People gave 15 votes."""
    figures = ("coverage", "people_rejected", "judge_rejected")
    assert {row["system"]: [row[name] for name in figures] for row in summary["systems"]} == {
        "eins": pytest.approx([11 / 15, 0 / 6, 0 / 8]),
        "zwei": pytest.approx([5 / 15, 4 / 6, 3 / 8]),
    }
    assert (summary["language"], summary["judge"]["name"]) == ("de", "ohne_katzen")
