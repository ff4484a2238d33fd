from goldstd.collect.imports.undoing import answer_imports, start_undoing
from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.core.wording import counted
from goldstd.management.base import GoldstdCommand


class Command(GoldstdCommand):
    help = "Exclude the answers that an import added. With no number, list the imports."

    def run(
        self,
        study: str,
        *,
        number: int | None = option(None, "The import's, from the list.", positional=True),
        redo: bool = option(False, "Count its answers again."),
    ) -> None:
        sources = answer_imports(self.settled_study(study))
        if number is None and not redo:
            for row in sources.values("pk", "name", "created", "added", "undone"):
                self.stdout.write(
                    f"{row['pk']}: {row['name']}, {row['created']:%Y-%m-%d %H:%M} UTC, "
                    f"{counted(row['added'], 'answer')}, {row['undone']:,} undone"
                )
        elif source := sources.filter(pk=number or 0).first():
            self.stdout.write(self.wait_for(start_undoing(source, redo=redo))["summary"])
        else:
            raise Refusal(f"Give an import's number. `goldstd undo_import {study}` lists them.")
