"""Celery tasks."""

import time
from datetime import timedelta
from typing import Any

from django.utils import timezone

from goldstd.database import study_transaction
from goldstd.jobs.execution import job_kind
from goldstd.models import Job
from goldstd.results.choices import Choices

# Importing them declares their kinds of job.
from goldstd.results.compare import tasks as compare_tasks  # noqa: F401
from goldstd.results.versions import tasks as version_tasks  # noqa: F401

KEPT_PER_STUDY = 60
LEAST_REST_SECONDS = 3
# Answers share the cores, so refreshing dashboards gets a fifth of a worker's time at most.
REST_PER_SECOND_WORKED = 4


@job_kind("results.evaluate", "Evaluating", routine=True)
def evaluate(job: Job, **fields: Any) -> dict[str, Any]:
    from goldstd.results.report import build_report  # The web process has no use for numpy.

    # The study was read before its answers, so one that lands meanwhile leaves this stale.
    study, choices, began = job.study, Choices.from_json(fields), time.monotonic()
    report = build_report(study, choices)
    now = timezone.now()
    rest = max(LEAST_REST_SECONDS, REST_PER_SECOND_WORKED * (time.monotonic() - began))
    with study_transaction(study.pk, changes_results=False):
        study.evaluations.update_or_create(
            key=choices.key,
            defaults={
                "revision": study.revision,
                "computed": now,
                "rest_until": now + timedelta(seconds=rest),
                "report": report,
            },
        )
        newest_first = study.evaluations.order_by("-computed").values_list("pk", flat=True)
        study.evaluations.filter(pk__in=list(newest_first[KEPT_PER_STUDY:])).delete()
    return {"summary": "The results are up to date."}
