from argparse import ArgumentParser
from typing import Any

from goldstd.corpus import tasks
from goldstd.corpus.options import PAPERS_SPLIT
from goldstd.corpus.tasks import start_split
from goldstd.management.base import GoldstdCommand


class Command(GoldstdCommand):
    help = "Split all of a study's items again, keeping those with the same picture together."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "ratio",
            nargs="?",
            default=PAPERS_SPLIT,
            metavar="[TRAIN:]DEV:TEST",
            help=f"default: the paper's {PAPERS_SPLIT}",
        )
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *args: Any, study: str, ratio: str, seed: int, **options: Any) -> None:
        job = start_split(self.settled_study(study, besides=tasks.split_items), ratio, seed)
        self.stdout.write(self.wait_for(job)["summary"])
