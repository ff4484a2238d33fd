from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.knowledge import KnowledgeError, build_knowledge
from goldstd.core.errors import Refusal
from goldstd.management.base import GoldstdCommand
from goldstd.runs.request import knowledge_folder


class Command(GoldstdCommand):
    help = "Build a knowledge base from a Wikipedia dump or JSON Lines (title, text)."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("source", type=Path)
        parser.add_argument(
            "--frequencies",
            type=Path,
            metavar="FILE",
            help="a list of document counts to take idf from, such as the BNC's",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["name"].lower()
        try:
            with self.progress_bar() as progress:
                build_knowledge(
                    options["source"], knowledge_folder(name), progress, options["frequencies"]
                )
        except KnowledgeError as error:
            raise Refusal(str(error)) from None
        self.stdout.write(f"Built. Use it with: goldstd run_systems STUDY --knowledge {name}")
