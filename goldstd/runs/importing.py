"""Importing other systems' runs. A file's runs appear whole and together, or not at all."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any, cast

from django.core.files import File
from django.utils import timezone

from annotator.document import WordClasses
from goldstd.collect.imports.layouts import ItemFinder
from goldstd.core.database import batches, study_transaction
from goldstd.core.options import columns_option, option
from goldstd.core.wording import counted
from goldstd.files.findings import Findings
from goldstd.files.names import LONGEST_NAME, check_system_name
from goldstd.files.runs import EVERY_SYSTEM, FIELDS, ItemWords, RunName, read_run, read_runs
from goldstd.files.tables import check_columns
from goldstd.files.text import MAX_TEXT_BYTES
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.uploads import enqueue_with_file, uploaded
from goldstd.models import Job, Output, Run, Study
from goldstd.runs.annotating import close
from goldstd.runs.labels import check_distinct, create_run


@dataclass(frozen=True)
class RunImport:
    name: str = option(
        help=f"For a file of several systems, one of their names, or “{EVERY_SYSTEM}”.",
        label="System's name",
        longest=LONGEST_NAME,
        positional=True,
    )
    file: File[bytes] = option(
        help="A table (CSV, Excel, JSON Lines or Parquet), or a TREC run.", positional=True
    )
    caption: str = option(
        "",
        "Only a run made without captions is scored against them.",
        label="Captions",
        choices={
            "": "As the file says, or else seen",
            "seen": "Seen by the system",
            "withheld": "Withheld from the system",
        },
    )
    skip_unknown: bool = option(False, label="Skip items that are not in this study")
    other_script: bool = option(False, label="Accept another script")
    columns: Sequence[str] = columns_option("item=Photo")


def start_run_import(study: Study, given: RunImport) -> Job:
    check_columns(given.columns, FIELDS)
    options = {name: value for name, value in vars(given).items() if name not in ("name", "file")}
    system = check_system_name(given.name)
    return enqueue_with_file(run_job, study, given.file, MAX_TEXT_BYTES, system=system, **options)


@job_kind("exchange.run", "Importing a run", changes_study=True, page="exchange-imported")
def run_job(job: Job, path: str, name: str, **options: Any) -> dict[str, Any]:
    options.pop("clean", None)  # An old queued job may hold it.
    with uploaded(job, path, name) as stream:
        return import_run(job.study, stream, name, progress_of(job), **options)


def import_run(
    study: Study, stream: IO[bytes], name: str, progress: Progress, *, system: str, **options: Any
) -> dict[str, Any]:
    """`system` and the `caption` among `RunImport`'s options name the run, or choose it."""
    asked, findings = RunImport(system, File(stream), **options), Findings(name, progress)
    items = ItemFinder(study, skip_unknown=asked.skip_unknown)
    words, classes = (
        read_run(stream, findings, asked.columns),
        cast(WordClasses, study.word_classes),
    )
    runs, kept, given = read_runs(
        words, items, findings, system, asked.caption, classes, study.language, asked.other_script
    )
    check_distinct(study, sorted({name.system for name in runs}))
    earlier = list(study.runs.filter(state=Run.State.DONE).order_by("asked_for"))
    made: list[Run] = []
    counts = {"given": given, "added": 0, "already_there": 0, "skipped": findings.skipped}
    try:
        for run_name, outputs in sorted(runs.items()):
            fingerprint = _fingerprint(study, run_name, outputs)
            run = create_run(study, fingerprint=fingerprint, **run_name._asdict())
            made.append(run)
            counts["already_there" if run in earlier else "added"] += kept[run_name]
            for batch in batches(outputs if run.state != Run.State.DONE else []):
                progress(f"Storing {run}", len(made) - 1, len(runs))
                with study_transaction(study.pk, changes_results=False):
                    new = [Output(run=run, **output._asdict()) for output in batch]
                    Output.objects.bulk_create(new, ignore_conflicts=True)
        with study_transaction(study.pk):
            for run in made:
                close(run, 0)
                study.runs.filter(pk=run.pk).update(hidden=False, asked_for=timezone.now())
    finally:
        study.runs.filter(pk__in=[run.pk for run in made], state=Run.State.RUNNING).delete()

    told = [f"{run} was already there." if run in earlier else _imported(run) for run in made]
    if findings.skipped:
        told.append(f"Skipped: {counted(findings.skipped, 'keyword')}.")
    warnings = findings.warnings()
    warnings += [each for run in made if run.covered for each in _cautions(study, run, earlier)]
    labels = [run.label for run in made]
    return {"summary": " ".join(told), "warnings": warnings, "runs": labels, **counts}


def _imported(run: Run) -> str:
    if not run.covered:
        return f"No reply of {run} was understood, so it has failed and is not scored."
    failed = f" It failed on {counted(run.failures, 'other')}." if run.failures else ""
    return f"Imported {run}, caption {run.caption}, for {counted(run.covered, 'item')}.{failed}"


def _fingerprint(study: Study, name: RunName, outputs: list[ItemWords]) -> str:
    """By items' ids and not row numbers, so that it holds in a restored bundle too."""
    keys = dict(study.items.values_list("pk", "key"))
    digest = hashlib.sha256(json.dumps(name).encode())
    for item_id, words, _, error in outputs:
        digest.update(json.dumps([keys.get(item_id), error or words]).encode())
    return digest.hexdigest()


def _cautions(study: Study, run: Run, earlier: Iterable[Run]) -> Iterator[str]:
    name = (run.system, run.caption, run.learnt_from)
    rivals = [r for r in earlier if (r.system, r.caption, r.learnt_from) == name and not r.hidden]
    if rivals and rivals[-1] != run:
        yield f"{run} now stands for {run.system} in the scores, in place of {rivals[-1]}."
    if not run.outputs.exclude(words=[]).exists():
        yield f"{run} has no keyword for any item. Is the keyword column empty?"
    tested = study.items.filter(split="test")
    if missed := tested.exclude(pk__in=run.outputs.filter(error="").values("item")).count():
        yield (
            f"{run} does not cover {missed:,} of the test split's "
            f"{counted(tested.count(), 'item')}. It is scored on those that it covers."
        )
