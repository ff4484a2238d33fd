"""Declares this folder's kinds of job."""

from goldstd.collect import undoing  # noqa: F401
from goldstd.exchange import publishing_tasks  # noqa: F401
from goldstd.exchange.imports import answers, runs  # noqa: F401
