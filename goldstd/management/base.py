"""What every command has in common."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import OperationalError
from tqdm import tqdm

from goldstd.core.errors import Refusal
from goldstd.files.scratch import clear_abandoned
from goldstd.jobs.columns import asks_for_columns
from goldstd.jobs.queue import Kind, living_workers
from goldstd.jobs.unsettled import Unsettled, unsettled_jobs
from goldstd.management.plain import PlainCommand
from goldstd.models import Job, Study
from goldstd.site.backup import check_not_half_restored
from goldstd.site.home import prepare_database
from goldstd.site.supervisor import work_here
from goldstd.web.access import find_study


class GoldstdCommand(PlainCommand):
    """Prepares a new home by itself."""

    needs_database = True

    @contextmanager
    def prepared(self) -> Iterator[None]:
        try:
            if self.needs_database:
                check_not_half_restored()
                clear_abandoned()
                prepare_database(settings.GOLDSTD_HOME)
            yield
        except Unsettled as refusal:
            command, job = f"goldstd jobs {refusal.job.study.name}", refusal.job.pk
            how = f"Repeat its command or run `{command} --finish {job}`; `--keep {job}` keeps it."
            raise CommandError(f"{refusal} {how}") from None
        except (OperationalError, sqlite3.Error) as error:
            raise CommandError(f"The database cannot be used: {error}") from None

    @contextmanager
    def progress_bar(self) -> Iterator[Callable[[str, int, int], None]]:
        """A bar in a terminal. Anywhere else, a line for each stage and each tenth of it."""
        last_line = None

        def show(stage: str, done: int, total: int) -> None:
            nonlocal last_line
            if not bar.disable:
                bar.desc, bar.n, bar.total = stage, done, total or None
                bar.refresh()
                return
            line = f"{stage}: {10 * (10 * done // total)}%" if total else f"{stage}…"
            if line != last_line:
                self.stderr.write(last_line := line)

        shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
        with tqdm(leave=False, disable=None, bar_format=shape) as bar:
            yield show

    def settled_study(self, name: str, besides: Kind | None = None) -> Study:
        """The study, once the changes that are under way have ended (rule 14).

        One whose command was killed has no worker, and would otherwise be under way for ever.
        """
        study = find_study(name)
        changes = unsettled_jobs(study).exclude(kind=besides.name if besides else "")
        while job := changes.filter(finished=None).first():
            self.stderr.write(f"“{job.title}” is unfinished. Waiting for it first.")
            self._watch(job, own_workers=1)
            self.stderr.write(job.error or job.result.get("summary", "It is done."))
        study.refresh_from_db()
        return study

    def wait_for(self, job: Job, *, own_workers: int = 1) -> dict[str, Any]:
        """Show a job's progress, and return its result. With no worker alive, do it here."""
        self._watch(job, own_workers)
        if job.state == Job.State.FAILED:
            hint = " Choose each with --column FIELD=HEADING." if asks_for_columns(job) else ""
            raise Refusal(job.error + hint)
        self.tell(*job.result.get("warnings", []))
        result: dict[str, Any] = job.result
        return result

    def _watch(self, job: Job, own_workers: int) -> None:
        try:
            with self.progress_bar() as progress:
                while not job.finished and living_workers().exists():
                    progress(job.stage or job.title, job.done, job.total)
                    time.sleep(0.1)
                    job.refresh_from_db()
                if not job.finished:
                    work_here(job, progress, helpers=own_workers - 1)
        except Job.DoesNotExist:
            raise Refusal(f"The study was deleted during “{job.title}”.") from None
        except KeyboardInterrupt:
            self.stderr.write(
                f"“{job.title}” is unfinished, and goes on whenever a worker runs. Repeat the "
                f"command to finish it, or run `goldstd jobs {job.study.name} --stop {job.pk}`."
            )
            raise
