from argparse import ArgumentParser
from typing import Any

from goldstd.core.wording import counted
from goldstd.management.base import GoldstdCommand
from goldstd.runs import labels
from goldstd.runs.current import in_table_order


class Command(GoldstdCommand):
    help = "List a study's runs, or rename, hide, show or delete some. RUN is a label or a system."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        one = parser.add_mutually_exclusive_group()
        one.add_argument("--rename", nargs=2, metavar=("SYSTEM", "NAME"), help="with all its runs")
        for option, does in {
            "--hide": "leave it out of tables, default pools and significance tests",
            "--show": "bring a hidden run back",
            "--delete": "for good, unless a pool or a frozen version rests on it",
        }.items():
            one.add_argument(option, nargs="+", action="extend", metavar="RUN", help=does)

    def handle(self, *args: Any, **options: Any) -> None:
        study = self.settled_study(options["study"])
        if options["rename"]:
            old, new = options["rename"]
            labels.rename(study, labels.runs_named(study, [old])[0].system, new)
        elif options["delete"]:
            labels.delete(study, labels.runs_named(study, options["delete"]))
        elif names := options["hide"] or options["show"]:
            runs = labels.runs_named(study, names)
            labels.set_hidden(study, runs, hidden=bool(options["hide"]))
        for run in in_table_order(study.runs.order_by("pk")):
            state = counted(run.covered, "item") if run.state == run.State.DONE else run.state
            hidden = ", hidden" if run.hidden else ""
            self.stdout.write(f"{run}: {state}, caption {run.caption}{hidden}")
