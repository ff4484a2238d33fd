"""Celery tasks."""

from goldstd.golds.stored import rebuild
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.models import Job
from goldstd.results.compare.index import index_of_gold, index_of_run
from goldstd.results.compare.tables import index_table, scores_table


@job_kind("compare.score", "Scoring the images", routine=True)
def score_items(job: Job, gold: str) -> None:
    from goldstd.results.compare.sheets import build  # Participants' pages have no use for numpy.

    rebuild(job.study, scores_table(gold), lambda: build(job.study, gold, progress_of(job)))


@job_kind("compare.index_gold", "Building the search index", routine=True)
def index_gold(job: Job, gold: str) -> None:
    rebuild(job.study, index_table(gold), lambda: index_of_gold(job.study, gold))


@job_kind("compare.index_run", "Building the search index", routine=True)
def index_run(job: Job, run: int) -> None:
    rebuild(job.study, index_table(run), lambda: index_of_run(job.study, run))
