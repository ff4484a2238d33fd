from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from goldstd.exchange.exports.delivery import check_destination, deliver
from goldstd.exchange.exports.formats import NAMES
from goldstd.exchange.exports.request import ExportRequest
from goldstd.exchange.exports.stored import open_export
from goldstd.exchange.jobs import start_export
from goldstd.management.base import GoldstdCommand
from goldstd.models import CaptionMode


class Command(GoldstdCommand):
    help = "Export a study's golds, answers, runs or inputs, or the whole of it as a bundle."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--format", required=True, choices=NAMES)
        parser.add_argument(
            "--out",
            required=True,
            type=Path,
            help="a file; for inputs, trec and imagefolder, a folder or a name ending in .zip",
        )
        parser.add_argument(
            "--caption",
            choices=CaptionMode.values,
            default=CaptionMode.SEEN.value,
            help="whether `inputs` has the captions (default: seen)",
        )
        parser.add_argument(
            "--provisional",
            action="store_true",
            help="also give golds that are still short of answers, marked as not complete",
        )

    def handle(self, *args: Any, study: str, out: Path, **options: Any) -> None:
        request = ExportRequest(options["format"], options["caption"], options["provisional"])
        check_destination(request, out)
        job = start_export(self.settled_study(study), request)
        if (result := self.wait_for(job)).get("empty"):
            self.stderr.write(result["summary"])
        with open_export(job) as export:
            deliver(export, request, out)
        # Not on standard output, which may be where the export itself went.
        self.stderr.write(f"Wrote {out}.")
