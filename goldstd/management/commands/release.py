from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from goldstd.management.base import GoldstdCommand
from goldstd.publish.exports.files import check_destination, deliver
from goldstd.publish.freezing import start_freezing
from goldstd.publish.releases.details import add_release_flags, details_in
from goldstd.publish.releases.jobs import start_release, zip_to_serve
from goldstd.publish.versions import clean_name, find_version
from goldstd.web.access import find_study


class Command(GoldstdCommand):
    help = "Write a frozen version as a folder that others can browse, cite and score against."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--out", required=True, type=Path, help="a folder, or a name ending in .zip")
        add("--freeze", action="store_true", help="freeze the version first, if there is none")
        add_release_flags(parser)

    def handle(self, *args: Any, name: str, out: Path, **options: Any) -> None:
        study, details = find_study(options["study"]), details_in(options)
        check_destination(out, "release")
        if options["freeze"] and not study.versions.filter(name=clean_name(name)).exists():
            self.wait_for(start_freezing(self.settled_study(options["study"]), name))
        job = start_release(find_version(study, name), details)
        self.wait_for(job)
        with zip_to_serve(job).open() as made:
            deliver(made, out, "release")
        opening = f" Open {out / 'index.html'}." if out.is_dir() else ""
        self.stdout.write(f"Wrote {out}.{opening}")
