"""What every command has in common."""

import time
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError
from tqdm import tqdm

from goldstd.errors import Refusal
from goldstd.jobs.upkeep import living_workers
from goldstd.models import Job
from goldstd.site.crew import DEFAULT_WORKERS, workers
from goldstd.site.home import prepare_database


class GoldstdCommand(BaseCommand):
    """Prepares a new home by itself, and turns a refusal into a message and exit status 1."""

    # The checks import every view, which only `serve` needs.
    requires_system_checks: Any = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    needs_database = True

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stderr.style_func = None  # Progress and warnings are not errors, so not red.
        try:
            if self.needs_database:
                prepare_database(settings.GOLDSTD_HOME)
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from None
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise CommandError(f"{where}{error.strerror or error}") from None

    def wait_for(self, job: Job, *, own_workers: int = 1) -> dict[str, Any]:
        """Show a job's progress, and return its result. Starts workers if none is alive."""
        with ExitStack() as stack:
            bar = stack.enter_context(tqdm(desc=job.title, leave=False, disable=None, unit=""))
            started = False
            while not job.finished:
                if not started and not living_workers().exists():
                    stack.enter_context(workers(min(own_workers, DEFAULT_WORKERS)))
                    started = True
                time.sleep(0.1)
                stage = job.stage
                job.refresh_from_db()
                if bar.disable and job.stage != stage and not job.finished:
                    self.stderr.write(f"{job.stage}…")
                bar.desc, bar.n, bar.total = job.stage or job.title, job.done, job.total or None
                bar.refresh()
        if job.state == Job.State.FAILED:
            raise Refusal(job.error)
        for warning in job.result.get("warnings", []):
            self.stderr.write(warning)
        result: dict[str, Any] = job.result
        return result
