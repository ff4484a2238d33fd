from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from goldstd.exchange.imports.item_names import SKIP_ADVICE
from goldstd.exchange.jobs import start_run_import
from goldstd.exchange.tasks import run_job
from goldstd.management.base import GoldstdCommand
from goldstd.models import CaptionMode


class Command(GoldstdCommand):
    help = "Import another system's keywords: a table of item,rank,keyword, replies, or TREC."
    hints = {SKIP_ADVICE: "To skip them, add --skip-unknown."}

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
        parser.add_argument("--clean", action="store_true", help=SUPPRESS)
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="FIELD=HEADING",
            help="such as item=Photo; repeat it, also for several keyword columns",
        )

    def handle(self, *args: Any, study: str, file: Path, **options: Any) -> None:
        chosen = {n: options[n] for n in ("name", "caption", "skip_unknown", "column")}
        found = self.settled_study(study, besides=run_job)
        with file.open("rb") as stream:
            job = start_run_import(found, File(stream), **chosen)
        self.stdout.write(self.wait_for(job)["summary"])
