from collections.abc import Sequence

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from goldstd.core.options import option
from goldstd.jobs import queue, unsettled
from goldstd.jobs.columns import choose_columns
from goldstd.models import Job, Study
from goldstd.web.routes import Routes

api = Routes("jobs")


@api("GET jobs/")
def list_jobs(study: Study) -> QuerySet[Job]:
    """The study's jobs, newest first."""
    return study.jobs.filter(parent=None).order_by("-pk")


@api("GET jobs/<int:pk>/")
def get_job(study: Study, pk: int) -> Job:
    """A job's state, progress and result."""
    return get_object_or_404(list_jobs(study), pk=pk)


@api("POST jobs/<int:pk>/retry/")
def retry_job(study: Study, pk: int) -> Job:
    """Queue a failed job again."""
    queue.retry(get_job(study, pk))
    return get_job(study, pk)


@api("POST jobs/<int:pk>/stop/", status=200)
def stop_job(study: Study, pk: int) -> Job:
    """Give up an unfinished job."""
    queue.stop(get_job(study, pk))
    return get_job(study, pk)


@api("POST jobs/<int:pk>/keep/", status=200)
def keep_job(study: Study, pk: int) -> Job:
    """Go on with the part that a stopped job did."""
    unsettled.keep(get_job(study, pk))
    return get_job(study, pk)


@api("POST jobs/<int:pk>/columns/")
def give_columns(
    study: Study,
    pk: int,
    *,
    column: Sequence[str] = option(least=1, most=2000, longest=2000, rows=2),
) -> Job:
    """Go on with an import whose `result` has a table's `headings`. This gives a new job."""
    return choose_columns(get_job(study, pk), column)
