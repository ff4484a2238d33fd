from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from goldstd.core.errors import Refusal
from goldstd.management.base import GoldstdCommand
from goldstd.publish.restoring import discard, start_restoring
from goldstd.web.access import find_researcher


class Command(GoldstdCommand):
    help = "Restore a study from the bundle that `export --format bundle` made."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument(
            "--name", default="", help="a new name and title (default: the old ones)"
        )
        parser.add_argument("--owner", help="a researcher's username (default: the first one)")

    def handle(self, *args: Any, path: Path, name: str, owner: str | None, **options: Any) -> None:
        with path.open("rb") as stream:
            job = start_restoring(File(stream), name, find_researcher(owner) if owner else None)
        try:
            self.stdout.write(self.wait_for(job)["summary"])
        except Refusal:
            discard(job.study)
            raise
