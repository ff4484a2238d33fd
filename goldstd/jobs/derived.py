"""What a job works out and pages read, so that no page computes (rule 10).

Reports, each gold's list of items, keyword counts and figures on participants all live so.
A page reads the last build as it stands, and a stale one is built again in the background.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import Any

from django.db.models import F
from django.utils import timezone

from goldstd.core.database import study_transaction
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import Kind, enqueue, key_of, living_workers
from goldstd.models import Derived, Job, Study

KEPT_PER_STUDY = 120
# Answers share the cores. While they can arrive, a build rests this many times as long as it took.
REST, LEAST_REST_SECONDS = 4, 3
REST_AFTER_FAILURE = timedelta(minutes=1)

Builder = Callable[..., dict[str, Any]]


@dataclass(frozen=True)
class Latest:
    build: Derived | None
    up_to_date: bool
    job: Job | None = None
    """The one that is building it, or that has just failed to. There is one if `build` is None."""

    @property
    def no_worker(self) -> bool:
        return self.job is not None and not living_workers().exists()


def derived_kind(name: str, title: str) -> Callable[[Builder], Kind]:
    """Declare `builder(build, progress, **arguments)`, which reads `build.study`.

    It returns the build's `data`. When that changes its shape, a migration discards the builds.
    """

    def declare(builder: Builder) -> Kind:
        @wraps(builder)
        def work(job: Job, **arguments: Any) -> None:
            study, began, builds = job.study, time.monotonic(), job.study.derived.only("study")
            builds.filter(key=job.key, built=None).delete()
            # The study was read before its answers, so one that lands meanwhile leaves this stale.
            build = study.derived.create(key=job.key, revision=study.revision)
            data = builder(build, progress_of(job), **arguments)
            with study_transaction(study.pk, changes_results=False):
                # If `forget` has deleted the row meanwhile, nothing is stored.
                seconds = time.monotonic() - began
                builds.filter(pk=build.pk).update(built=timezone.now(), seconds=seconds, data=data)
                builds.filter(key=job.key, pk__lt=build.pk).delete()
            oldest = builds.order_by("-pk").values_list("pk", flat=True)[KEPT_PER_STUDY:]
            builds.filter(pk__in=list(oldest)).delete()

        return job_kind(name, title, routine=True)(work)

    return declare


def last_build(study: Study, kind: Kind, **arguments: Any) -> Derived | None:
    return study.derived.filter(key=key_of(kind, arguments)).exclude(built=None).last()


def refresh(study: Study, kind: Kind, **arguments: Any) -> Job:
    return enqueue(kind, study, key=key_of(kind, arguments), **arguments)


def read(study: Study, kind: Kind, **arguments: Any) -> Latest:
    """The last build. If it is stale or missing, another is queued in due course."""
    # The job first: if it ends in between, its build is there to be read.
    job = study.jobs.filter(key=key_of(kind, arguments)).order_by("-pk").first()
    build = last_build(study, kind, **arguments)
    if build and build.revision >= study.revision:
        return Latest(build, up_to_date=True)
    # A job that has just failed is not queued again, or a page that reloads would never stop.
    if job and (
        not job.finished or (job.error and timezone.now() < job.finished + REST_AFTER_FAILURE)
    ):
        return Latest(build, False, job)
    if build and _is_resting(study, build):
        return Latest(build, False)
    return Latest(build, False, refresh(study, kind, **arguments))


def fresh(study: Study, kind: Kind, wait_for: Callable[[Job], object], **arguments: Any) -> Derived:
    """A build of all that `study` held when it was read."""
    # The first job may be a twin that had begun reading before the latest change.
    while not (build := last_build(study, kind, **arguments)) or build.revision < study.revision:
        wait_for(refresh(study, kind, **arguments))
    return build


def forget(study: Study) -> None:
    """Delete every build, and spoil those under way. Call it in the study's transaction."""
    study.derived.only("study").delete()


def _is_resting(study: Study, build: Derived) -> bool:
    rest = timedelta(seconds=max(LEAST_REST_SECONDS, REST * build.seconds))
    if not build.built or timezone.now() - build.built > rest:
        return False
    return study.ballots.filter(offered=True, answered__lt=F("seats")).exists()
