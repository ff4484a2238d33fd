"""Celery tasks."""

from dataclasses import dataclass
from typing import Any

from goldstd.errors import Conflict
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue
from goldstd.models import Gold, Job, Study
from goldstd.options import option
from goldstd.results.choices import OPTIONS, Choices
from goldstd.results.versions.freezing import check_can_freeze, freeze
from goldstd.results.versions.stored import clean_name


@dataclass(frozen=True)
class NewVersion:
    name: str = option(longest=60, positional=True)
    split: str = option("test", label="Scores on", choices=OPTIONS["split"])
    average: str = option("micro", choices=OPTIONS["average"])


def start_freezing(study: Study, name: str, split: str = "test", average: str = "micro") -> Job:
    """All splits' golds are frozen, and the scores on one."""
    Choices(Gold.ALT, split, average)  # It refuses what cannot be scored.
    name, scoring = clean_name(name), {"split": split, "average": average}
    # A job that was killed may have stored its version already. Asking again finishes that job.
    job = study.jobs.filter(key=f"freeze:{name}", finished=None).first()
    if not job:
        check_can_freeze(study, name)
        job = enqueue(freeze_version, study, key=f"freeze:{name}", name=name, scoring=scoring)
    if job.arguments["scoring"] != scoring:
        raise Conflict(
            f"“{name}” is being frozen with another split or average. Choose another name."
        )
    return job


@job_kind("versions.freeze", "Freezing a version")
def freeze_version(job: Job, name: str, scoring: dict[str, str]) -> dict[str, Any]:
    study = job.study
    # A worker may have died between storing the version and finishing the job.
    version = study.versions.filter(name=name, frozen__gte=job.created).first()
    version = version or freeze(study, name, scoring, progress_of(job))
    golds = version.summary["golds"]
    reports = {Gold(gold).label: golds[gold]["report"] for gold in Gold.values}
    return {
        "summary": f"Version “{name}” is frozen.",
        "version": name,
        "sha256": version.sha256,
        "warnings": [
            f"Answers for {gold} are still being collected. It holds only the finished images."
            for gold, report in reports.items()
            if report and report["collecting"]
        ]
        + [
            f"Run {run} is unfinished, so the version does not hold it."
            for run in version.summary.get("unfinished_runs", ())
        ],
    }
