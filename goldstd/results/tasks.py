"""Celery tasks. Importing these modules declares their kinds of job."""

from goldstd.results import charts, reports  # noqa: F401
from goldstd.results.versions import tasks as version_tasks  # noqa: F401
