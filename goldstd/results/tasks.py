"""Celery tasks. Importing these modules declares their kinds of job."""

from goldstd.results import charts, reports  # noqa: F401
