"""The options that `evaluate` and `score` share, and how both print. It needs no database."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from goldstd.core.errors import Refusal
from goldstd.core.options import add_flags, filled
from goldstd.management.plain import PlainCommand
from goldstd.reports.choices import GOLD_NAMES, Choices, Scoring, Summarising
from goldstd.reports.render.exhibits import FORMS, summary_charts
from goldstd.reports.render.output import FORMATS, analyses_needed, cautions, files, printed
from goldstd.reports.render.summary import printed_summary, summary_files, summary_name
from goldstd.reports.render.wording import saved_name
from goldstd.reports.types import Report
from goldstd.reports.verdict import Summary

_ADVICE = {
    "answers": "--gold caption or --gold alt scores against the items' own texts, with no answers.",
    "ticks": "In the study, `open_task STUDY context` asks people to tick. It costs less with "
    "`--sample N`, and `judge STUDY` for the other images.",
    "sample": "In the study, `open_task STUDY context --sample N` enlarges the sample to N images.",
    "top-up": "In the study, `top_up STUDY` asks people about the words that nobody was shown.",
}


def summarising_in(options: dict[str, Any]) -> Summarising:
    for name in ("average", "matching", "rule", "by", "baseline", "analysis", "pair", "table"):
        if options[name]:
            raise Refusal(f"--{name} needs --gold. Without it, you get the summary.")
    if options["format"] == "items":
        raise Refusal("--format items needs --gold.")
    return filled(Summarising, options, k=",".join(options["k"]))


def chosen_in(options: dict[str, Any]) -> Choices:
    if options["most_rejected"] is not None:
        raise Refusal("--most-rejected belongs to the summary. Leave out --gold.")
    analyses = [*(options["analysis"] or ()), *analyses_needed(options["format"], options["table"])]
    return filled(Scoring, options, k=",".join(options["k"]), analysis=analyses).choices()


class ScoringCommand(PlainCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add_flags(parser, Scoring, without=("gold", "k", "pair", "provisional"))
        add_flags(parser, Summarising, without=("split", "k", "provisional", "where", "system"))
        add = parser.add_argument
        add("--gold", choices=GOLD_NAMES, help="score against this gold (default: the summary)")
        cutoffs = "such as 5,10 (default: the study's)"
        add("--k", nargs="+", default=[], action="extend", help=cutoffs)
        add("--pair", nargs=2, default=[], metavar="NAME", help="set two systems head to head")
        add("--out", type=Path, metavar="FOLDER", help="save every table and chart there")
        add("--format", choices=FORMATS, default="table", help="default: table")
        tables = "agreement, intervals-10, reference, growth, fairness or all"
        table = f"print this table, such as {tables}; may be repeated"
        add("--table", action="append", default=[], metavar="NAME", help=table)

    def print_summary(self, summary: Summary, options: dict[str, Any]) -> None:
        # Neither a CSV file nor a list of files has a place for the verdict.
        verdict = [summary.verdict] if options["out"] or options["format"] == "csv" else []
        is_drawn = summary.missing == "ticks" and summary.sample is not None
        self.tell(*verdict, *summary.warnings, None if is_drawn else _ADVICE.get(summary.missing))
        if summary.outcome == "trade-off":
            self.stderr.write("To settle it, say how much you can bear: --most-rejected PERCENT.")
        if folder := options["out"]:
            from goldstd.reports.render.drawing import draw

            saved = [*summary_files(summary).items()]
            saved += [(f"summary.{f}", draw(c, f)) for c in summary_charts(summary) for f in FORMS]
            self.save(folder, ((summary_name(summary, name), data) for name, data in saved))
        else:
            self.stdout.write(printed_summary(summary, options["format"]), ending="")

    def print_report(self, report: Report, options: dict[str, Any]) -> None:
        self.tell(*cautions(report))
        if folder := options["out"]:
            # Loading matplotlib takes a second.
            from goldstd.reports.render.drawing import draw

            writers = files(report, draw).items()
            self.save(folder, ((saved_name(report, name), write()) for name, write in writers))
        else:
            self.stdout.write(printed(report, options["format"], options["table"]), ending="")

    def save(self, folder: Path, contents: Iterable[tuple[str, bytes]]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents:
            (folder / name).write_bytes(content)
            self.stdout.write(str(folder / name))
