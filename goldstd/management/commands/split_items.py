from argparse import ArgumentParser
from typing import Any

from goldstd.core.options import add_flags, filled
from goldstd.items import tasks
from goldstd.items.options import NewSplit
from goldstd.management.base import GoldstdCommand


class Command(GoldstdCommand):
    help = "Split all of a study's items again, keeping those with the same picture together."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        add_flags(parser, NewSplit)

    def handle(self, *args: Any, study: str, **options: Any) -> None:
        given = filled(NewSplit, options)
        found = self.settled_study(study, besides=tasks.split_items)
        self.stdout.write(
            self.wait_for(tasks.start_split(found, given.ratio, given.seed))["summary"]
        )
