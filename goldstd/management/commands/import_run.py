from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from goldstd.core.options import add_flags, filled
from goldstd.files.names import SKIP_ADVICE
from goldstd.management.base import GoldstdCommand
from goldstd.runs.importing import RunImport, run_job, start_run_import


class Command(GoldstdCommand):
    help = "Import another system's keywords: a table of item,rank,keyword, replies, or TREC."
    hints = {SKIP_ADVICE: "To skip them, add --skip-unknown."}

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        add_flags(parser, RunImport)
        parser.add_argument("--clean", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, study: str, file: Path, **options: Any) -> None:
        found = self.settled_study(study, besides=run_job)
        with file.open("rb") as stream:
            job = start_run_import(found, filled(RunImport, options, file=File(stream)))
        self.stdout.write(self.wait_for(job)["summary"])
