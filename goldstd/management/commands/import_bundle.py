from pathlib import Path

from django.core.files import File

from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.publish.restoring import discard, start_restoring
from goldstd.web.access import find_researcher


class Command(GoldstdCommand):
    help = "Restore a study from the bundle that `export --format bundle` made."

    def run(
        self,
        *,
        path: Path = option(positional=True),
        name: str = option("", "A new name and title; else the old ones."),
        owner: str = option("", "A researcher's username; else the first one."),
    ) -> None:
        with path.open("rb") as stream:
            job = start_restoring(File(stream), name, find_researcher(owner) if owner else None)
        try:
            self.stdout.write(self.wait_for(job)["summary"])
        except Refusal:
            discard(job.study)
            raise
