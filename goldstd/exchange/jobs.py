"""Former names, until their last callers have moved."""

from typing import Any

from goldstd.collect.undoing import start_undoing  # noqa: F401
from goldstd.exchange.imports import runs


def start_run_import(study: Any, file: Any, **options: Any) -> Any:
    return runs.start_run_import(study, runs.RunImport(file=file, **options))
