"""The options that `evaluate` and `score` share, and how both print. It needs no database."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from goldstd.core.options import add_flags, filled
from goldstd.reports.choices import Choices, Scoring
from goldstd.reports.render.output import FORMATS, analyses_needed, cautions, files, printed
from goldstd.reports.render.wording import saved_name
from goldstd.reports.types import Report


def add_scoring_options(parser: ArgumentParser) -> None:
    add_flags(parser, Scoring, without=("k", "pair", "provisional"))
    add = parser.add_argument
    add("--k", nargs="+", default=[], action="extend", help="such as 5,10 (default: the study's)")
    add("--pair", nargs=2, default=[], metavar="NAME", help="set two systems head to head")
    add("--out", type=Path, metavar="FOLDER", help="save every table and chart there")
    add("--format", choices=FORMATS, default="table", help="default: table")
    add(
        "--table",
        action="append",
        default=[],
        metavar="NAME",
        help="print this table, such as agreement, intervals-10, reference, growth, fairness "
        "or all; may be repeated",
    )


def chosen_in(options: dict[str, Any]) -> Choices:
    analyses = [*(options["analysis"] or ()), *analyses_needed(options["format"], options["table"])]
    return filled(Scoring, options, k=",".join(options["k"]), analysis=analyses).choices()


def print_report(command: BaseCommand, report: Report, options: dict[str, Any]) -> None:
    for caution in cautions(report):
        command.stderr.write(caution)
    if folder := options["out"]:
        # Loading matplotlib takes a second.
        from goldstd.reports.render.drawing import draw

        writers = files(report, draw).items()
        save(command, folder, ((saved_name(report, name), write()) for name, write in writers))
    else:
        command.stdout.write(printed(report, options["format"], options["table"]), ending="")


def save(command: BaseCommand, folder: Path, contents: Iterable[tuple[str, bytes]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents:
        (folder / name).write_bytes(content)
        command.stdout.write(str(folder / name))
