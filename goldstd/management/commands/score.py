from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from goldstd.core.errors import Question, Refusal
from goldstd.core.options import add_flags, filled
from goldstd.files.names import SKIP_ADVICE
from goldstd.management.scoring import ScoringCommand, chosen_in, summarising_in
from goldstd.publish.releases.reading import Opened
from goldstd.publish.scoring import RunOptions, report_for, runs_of_file, summary_of


class Command(ScoringCommand):
    help = "Score a run against a release, beside the runs in it. It needs no study or database."
    hints = {SKIP_ADVICE: "To skip them, add --skip-unknown."}

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("release", type=Path, help="its folder or zip, or the file of a frozen version")
        add("run", type=Path, nargs="+", help="a table of item,rank,keyword, or a TREC run")
        super().add_arguments(parser)
        add_flags(parser, RunOptions)
        add("--clean", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        given = None if options["gold"] else summarising_in(options)
        choices = given.choices() if given else chosen_in(options)
        release, new = Opened(options["release"]), []
        how = filled(RunOptions, options)
        for file in options["run"]:
            try:
                runs, warnings = runs_of_file(release.frozen, file, choices.gold, how)
            except Question as question:
                raise Refusal(f"{question} Choose each with --column FIELD=HEADING.") from None
            new += runs
            self.tell(*warnings)
        if given:
            self.tell(*release.warnings)
            self.print_summary(summary_of(release.frozen, given, new), options)
        else:
            self.print_report(report_for(release, choices, new), options)
