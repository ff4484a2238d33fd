from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from goldstd.core.options import add_flags, filled
from goldstd.management.base import GoldstdCommand
from goldstd.publish.exports.files import check_destination, deliver
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import export_file, start_export


class Command(GoldstdCommand):
    help = "Export a study's golds, answers, runs or inputs, or the whole of it as a bundle."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        where = "a file; for inputs, trec and imagefolder, a folder or a name ending in .zip"
        parser.add_argument("--out", required=True, type=Path, help=where)
        add_flags(parser, ExportRequest)

    def handle(self, *args: Any, study: str, out: Path, **options: Any) -> None:
        request = filled(ExportRequest, options)
        check_destination(out, request.folder_format)
        job = start_export(self.settled_study(study), request)
        if (result := self.wait_for(job)).get("empty"):
            self.stderr.write(result["summary"])
        with export_file(job).open() as export:
            deliver(export, out, request.folder_format)
        # Not on standard output, which may be where the export itself went.
        self.stderr.write(f"Wrote {out}.")
