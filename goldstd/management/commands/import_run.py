from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from goldstd.access import find_study
from goldstd.exchange.tasks import run_job
from goldstd.exchange.uploads import enqueue_with_file
from goldstd.management.base import GoldstdCommand
from goldstd.models import CaptionMode
from goldstd.runs.labels import check_system_name


class Command(GoldstdCommand):
    help = "Import another system's keywords: a CSV of item,rank,keyword, or a TREC run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "name", help="the system's name; for a file of several systems, one of them or `all`"
        )
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--caption",
            choices=CaptionMode.values,
            default="",
            help="whether the system saw the captions (default: as the file says, or else seen)",
        )
        parser.add_argument(
            "--skip-unknown", action="store_true", help="skip items that are not in the study"
        )

    def handle(self, *args: Any, study: str, name: str, file: Path, **options: Any) -> None:
        chosen = {option: options[option] for option in ("caption", "skip_unknown")}
        chosen["system"] = check_system_name(name)
        with file.open("rb") as stream:
            job = enqueue_with_file(run_job, find_study(study), File(stream), **chosen)
        self.stdout.write(self.wait_for(job)["summary"])
