from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from goldstd.collect.imports import answers
from goldstd.collect.imports.json_files import FIELD_ADVICE
from goldstd.core.options import add_flags, filled
from goldstd.files.names import SKIP_ADVICE
from goldstd.management.base import GoldstdCommand
from goldstd.studies.changes import set_people


class Command(GoldstdCommand):
    help = "Import answers: a table of item,participant,task,keyword, Label Studio or COCO."
    hints = {
        SKIP_ADVICE: "To skip them, add --skip-unknown.",
        FIELD_ADVICE: "Use --field NAME.",
        answers.NEW_PEOPLE_ADVICE: "Use --new-people.",
        answers.SERVER_ADVICE: "Use --server NUMBER.",
        answers.LANGUAGE_ADVICE: "For another language, repeat import_items with --language CODE.",
        answers.SCRIPT_ADVICE: "To keep it, add --other-script.",
    }

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        add_flags(parser, answers.AnswersImport)
        parser.add_argument("--people-per-item", type=int, help="how many answers an image needs")

    def handle(self, *args: Any, study: str, file: Path, **options: Any) -> None:
        found = self.settled_study(study, besides=answers.answers_job)
        with file.open("rb") as stream:
            given = filled(answers.AnswersImport, options, file=File(stream))
            if options["people_per_item"] is not None:
                set_people(found, options["people_per_item"])
            job = answers.start_answers_import(found, given)
        self.stdout.write(self.wait_for(job)["summary"])
        if usual := answers.fitting_people(found):
            self.stderr.write(f"To score them as they are, repeat with --people-per-item {usual}.")
