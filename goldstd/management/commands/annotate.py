import json
import textwrap
from argparse import ArgumentParser
from typing import Any

from goldstd.core.errors import Refusal
from goldstd.management.base import GoldstdCommand
from goldstd.models import Study
from goldstd.runs.one_page import annotate_page


class Command(GoldstdCommand):
    help = "Print the systems' keywords for one saved page or web address, with no study."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("page")
        add("--system", action="append", metavar="NAME", help="default: the 2009 paper's seven")
        add("--format", choices=["table", "json"], default="table")
        add("--top", type=int, default=20, metavar="K", help="keywords per system (default: 20)")
        add("--word-classes", choices=Study.WordClasses.values, default="nouns")

    def handle(self, *args: Any, **given: Any) -> None:
        if given["top"] < 1:
            raise Refusal("--top must be 1 or more.")
        with self.progress_bar() as show:
            found = annotate_page(given["page"], given["system"], given["word_classes"], show)
        found["keywords"] = {name: top[: given["top"]] for name, top in found["keywords"].items()}
        if given["format"] == "json":
            self.stdout.write(json.dumps(found, indent=2))
            return
        for name in ("title", "image", "caption"):
            self._write_row(name, (found[name] or "")[:500])
        self.stdout.write()
        for name, words in found["keywords"].items():
            self._write_row(name, ", ".join(words))

    def _write_row(self, name: str, value: str) -> None:
        lines = textwrap.wrap(value or "(none)", 88, break_long_words=False, break_on_hyphens=False)
        self.stdout.write(f"{name:10}" + f"\n{'':10}".join(lines))
