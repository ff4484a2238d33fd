from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from goldstd.access import find_study
from goldstd.exchange.jobs import start_answers_import
from goldstd.management.base import GoldstdCommand


class Command(GoldstdCommand):
    help = "Import answers: a CSV of item,participant,task,keyword, or Label Studio's JSON export."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--simulated", action="store_true", help="a program made them: mark them as such"
        )
        parser.add_argument(
            "--skip-unknown", action="store_true", help="skip items that are not in the study"
        )
        parser.add_argument(
            "--field",
            default="",
            help="the Label Studio field with the keywords, if it has several",
        )

    def handle(self, *args: Any, study: str, file: Path, **options: Any) -> None:
        chosen = {name: options[name] for name in ("simulated", "skip_unknown", "field")}
        with file.open("rb") as stream:
            job = start_answers_import(find_study(study), File(stream), **chosen)
        self.stdout.write(self.wait_for(job)["summary"])
