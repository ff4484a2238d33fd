from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from goldstd.exchange.imports.answers import fitting_people
from goldstd.exchange.imports.identities import NEW_PEOPLE_ADVICE, SERVER_ADVICE
from goldstd.exchange.imports.item_names import SKIP_ADVICE
from goldstd.exchange.imports.label_studio import FIELD_ADVICE
from goldstd.exchange.jobs import start_answers_import
from goldstd.exchange.tasks import answers_job
from goldstd.management.base import GoldstdCommand
from goldstd.studies.changes import set_people


class Command(GoldstdCommand):
    help = "Import answers: a table of item,participant,task,keyword, Label Studio or COCO."
    hints = {
        SKIP_ADVICE: "To skip them, add --skip-unknown.",
        FIELD_ADVICE: "Use --field NAME.",
        NEW_PEOPLE_ADVICE: "Use --new-people.",
        SERVER_ADVICE: "Use --server NUMBER.",
    }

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
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="FIELD=HEADING",
            help="such as participant=WorkerId; repeat it, also for several keyword columns",
        )
        parser.add_argument("--server", type=int, help="which Label Studio server, counting from 1")
        parser.add_argument(
            "--new-people", action="store_true", help="in a restored study, unknown ids are new"
        )
        parser.add_argument("--people-per-item", type=int, help="how many answers an image needs")

    def handle(self, *args: Any, study: str, file: Path, **options: Any) -> None:
        names = ("simulated", "skip_unknown", "field", "column", "new_people", "server")
        chosen = {name: options[name] for name in names}
        found = self.settled_study(study, besides=answers_job)
        with file.open("rb") as stream:
            if options["people_per_item"] is not None:
                set_people(found, options["people_per_item"])
            job = start_answers_import(found, File(stream), **chosen)
        self.stdout.write(self.wait_for(job)["summary"])
        if usual := fitting_people(found):
            self.stderr.write(f"To score them as they are, repeat with --people-per-item {usual}.")
