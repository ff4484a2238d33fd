from argparse import ArgumentParser
from typing import Any

from goldstd.collect.imports.undoing import answer_imports, start_undoing
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.management.base import GoldstdCommand


class Command(GoldstdCommand):
    help = "Exclude the answers that an import added. With no number, list the imports."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("number", nargs="?", type=int, help="the import's, from the list")
        parser.add_argument("--redo", action="store_true", help="count its answers again")

    def handle(self, *args: Any, number: int | None, redo: bool, **options: Any) -> None:
        study = self.settled_study(options["study"])
        sources = answer_imports(study)
        if number is None and not redo:
            for row in sources.values("pk", "name", "created", "added", "undone"):
                self.stdout.write(
                    f"{row['pk']}: {row['name']}, {row['created']:%Y-%m-%d %H:%M} UTC, "
                    f"{counted(row['added'], 'answer')}, {row['undone']:,} undone"
                )
        elif source := sources.filter(pk=number or 0).first():
            self.stdout.write(self.wait_for(start_undoing(source, redo=redo))["summary"])
        else:
            raise Refusal(
                f"Give an import's number. `goldstd undo_import {study.name}` lists them."
            )
