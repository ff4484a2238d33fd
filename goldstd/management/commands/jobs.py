from argparse import ArgumentParser
from typing import Any

from goldstd.core.errors import Refusal
from goldstd.jobs import queue, unsettled
from goldstd.management.base import GoldstdCommand
from goldstd.web.access import find_study


class Command(GoldstdCommand):
    help = "List a study's jobs, or finish, stop or keep one of them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        add = parser.add_mutually_exclusive_group().add_argument
        add("--finish", type=int, metavar="ID", help="do the rest of it, and wait")
        add("--stop", type=int, metavar="ID", help="give it up")
        add("--keep", type=int, metavar="ID", help="go on with what a stopped job had done")

    def handle(self, *args: Any, study: str, **options: Any) -> None:
        jobs = find_study(study).jobs.filter(parent=None, routine=False).order_by("pk")
        chosen = options["finish"] or options["stop"] or options["keep"]
        if not chosen:
            for each in jobs:
                state = "stopped part-way" if each.unsettled and each.finished else each.state
                self.stdout.write(f"{each.pk}\t{state}\t{each.title}")
        elif not (job := jobs.filter(pk=chosen).first()):
            raise Refusal(f"This study has no job {chosen}.")
        elif options["stop"]:
            queue.stop(job)
        elif options["keep"]:
            unsettled.keep(job)
        else:
            if job.error:
                queue.retry(job)
            self.stdout.write(self.wait_for(jobs.get(pk=job.pk)).get("summary", "Done."))
