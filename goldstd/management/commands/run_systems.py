import os
from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from annotator.systems import get_system
from goldstd.core.errors import Refusal
from goldstd.core.options import add_flags, filled
from goldstd.core.wording import counted
from goldstd.management.base import GoldstdCommand
from goldstd.models import Study
from goldstd.runs.functions import run_function
from goldstd.runs.planning import Plan, outcome
from goldstd.runs.replies import checked_try, try_prompts
from goldstd.runs.request import VLM, RunOptions, RunRequest, checked
from goldstd.runs.tasks import run_model_here, start_runs
from goldstd.site.supervisor import DEFAULT_WORKERS
from goldstd.web.access import find_study


class Command(GoldstdCommand):
    help = "Run systems on a study's items, and wait for them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add_flags(parser, RunOptions)
        add("--models-from", metavar="STUDY", help="Use the models learnt in another study.")
        add(
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="A setting, for each chosen system that has it. Repeat prompt=TEXT for several.",
        )
        add("--function", metavar="MODULE:NAME", help="Your own, from a document to ranked words.")
        add("--try", action="store_true", help="Print vlm's replies for five images; make no run.")

    def handle(self, *args: Any, **options: Any) -> None:
        study = self.settled_study(options["study"])
        settings = settings_in(options["set"])
        prompts = [{"prompt": value} for name, value in settings if name == "prompt"]
        request = RunRequest(
            **vars(filled(RunOptions, options)),
            parameters=dict(settings),
            models_from=options["models_from"] and find_study(options["models_from"]).pk,
            prompts=prompts if len(prompts) > 1 else [],
        )
        if options["function"] is not None:
            if options["try"] or request != RunRequest(name=request.name):
                raise Refusal("--function takes only --name. Run other systems separately.")
            self._run_function(study, options["function"], request.name)
        elif options["try"]:
            self._try(study, checked_try(study, request))
        else:
            self._run(study, checked(study, request))

    def _run(self, study: Study, request: RunRequest) -> None:
        if VLM in request.systems:
            let_participants_come_first()
            with self.progress_bar() as progress:
                result = run_model_here(study, replace(request, systems=[VLM]), progress)
            self._print(study, result, result["warnings"])
            if not (others := [name for name in request.systems if name != VLM]):
                return
            theirs = {setting for name in others for setting in get_system(name).parameters}
            parameters = {name: v for name, v in request.parameters.items() if name in theirs}
            request = replace(request, systems=others, parameters=parameters, prompts=[])
        result = self.wait_for(start_runs(study, request), own_workers=DEFAULT_WORKERS)
        self._print(study, result, [])

    def _run_function(self, study: Study, spec: str, name: str) -> None:
        let_participants_come_first()
        last_item = study.items.order_by("-pk").values_list("pk", flat=True).first()
        with self.progress_bar() as progress:
            runs = run_function(study, spec, name, progress)
        result = outcome(study, runs, Plan(last_item or 0))
        self._print(study, result, result["warnings"])

    def _try(self, study: Study, request: RunRequest) -> None:
        with self.progress_bar() as progress:
            result = try_prompts(study, request, progress)
        for row in result["replies"]:
            self.stdout.write(f"{row['system']} on {row['item']}")
            if row["error"]:
                self.stdout.write(f"  failed: {row['error']!r}")
            else:
                self.stdout.write(f"  reply: {row['reply']!r}")
                self.stdout.write(f"  keywords: {', '.join(row['keywords'])}")
        for row in result["forecast"]:
            cost = f"A run of {row['system']} would send {counted(row['requests'], 'request')}"
            if None not in (tokens := (row["prompt_tokens"], row["reply_tokens"])):
                cost += ", with about {:,} tokens in and {:,} out".format(*tokens)
            self.stderr.write(f"{cost}.")
        for line in (result["summary"], *result["warnings"]):
            self.stderr.write(line)

    def _print(self, study: Study, result: dict[str, Any], warnings: list[str]) -> None:
        for warning in warnings:
            self.stderr.write(warning)
        for run in study.runs.filter(label__in=result["runs"]).order_by("pk"):
            learnt = f", learnt from {run.learnt_from}" if run.learnt_from else ""
            items = counted(run.covered, "item")
            self.stdout.write(f"{run.label}: {items}, caption {run.caption}{learnt}")


def settings_in(typed: list[str]) -> list[list[str]]:
    if bare := [setting for setting in typed if "=" not in setting]:
        raise Refusal(f"Write a setting as NAME=VALUE, not “{bare[0]}”.")
    return [setting.split("=", 1) for setting in typed]


def let_participants_come_first() -> None:
    """As a worker does."""
    if hasattr(os, "nice"):
        os.nice(max(0, 5 - os.nice(0)))
