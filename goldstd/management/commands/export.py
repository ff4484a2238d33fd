from pathlib import Path

from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.publish.exports.files import check_destination, deliver
from goldstd.publish.exports.formats import ExportRequest
from goldstd.publish.exports.jobs import export_file, start_export

_WHERE = "A file; for inputs, trec and imagefolder, a folder or a name ending in .zip."


class Command(GoldstdCommand):
    help = "Export a study's golds, answers, runs or inputs, or the whole of it as a bundle."

    def run(self, study: str, given: ExportRequest, *, out: Path = option(help=_WHERE)) -> None:
        check_destination(out, given.folder_format)
        job = start_export(self.settled_study(study), given)
        if (result := self.wait_for(job)).get("empty"):
            self.stderr.write(result["summary"])
        with export_file(job).open() as export:
            deliver(export, out, given.folder_format)
        # Not on standard output, which may be where the export itself went.
        self.stderr.write(f"Wrote {out}.")
