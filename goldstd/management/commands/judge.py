from argparse import ArgumentParser
from typing import Any

from goldstd.core.errors import Refusal
from goldstd.core.options import options_of
from goldstd.core.wording import listed
from goldstd.management.base import GoldstdCommand
from goldstd.management.commands.run_systems import let_participants_come_first, settings_in
from goldstd.runs import judging
from goldstd.runs.functions import judge_with
from goldstd.web.forms import read

_SETTINGS = [each.key for each in options_of(judging.JudgeOptions)]


class Command(GoldstdCommand):
    help = "Have a model tick the current runs' words. With no endpoint, it runs on this machine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        add = parser.add_mutually_exclusive_group().add_argument
        add("--set", action="append", metavar="NAME=VALUE", help=f"Of {listed(_SETTINGS)}.")
        add("--function", metavar="MODULE:NAME", help="NAME(document, words) gives those that fit.")

    def handle(self, *args: Any, **options: Any) -> None:
        """In this process, whose key no job may hold (rule 17)."""
        study = self.settled_study(options["study"])
        given = dict(settings_in(options["set"] or []))
        if unknown := [name for name in given if name not in _SETTINGS]:
            raise Refusal(f"A judge has no setting “{unknown[0]}”. It has {listed(_SETTINGS)}.")
        let_participants_come_first()
        with self.progress_bar() as progress:
            if options["function"] is not None:
                judge = judge_with(study, options["function"], progress, self.stderr.write)
            else:
                settings = judging.settings_of(study, read(judging.JudgeOptions, given))
                judge = judging.begin_model(study, settings)
                self.stderr.write(judging.foretold(judge, judging.left(judge)))
                judging.ask_model(judge, progress)
        result = judging.close(judge)
        self.stdout.write(result["summary"])
        self.tell(*result["warnings"])
