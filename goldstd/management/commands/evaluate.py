from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from goldstd.core.errors import Refusal
from goldstd.jobs import derived
from goldstd.management.base import GoldstdCommand
from goldstd.management.scoring import ScoringCommand, chosen_in, summarising_in
from goldstd.models import Study
from goldstd.reports.choices import Choices
from goldstd.results.browsing import ImageQuery, select
from goldstd.results.image import compare, comparison_files
from goldstd.results.tasks import build_summary, fresh_report, summary_arguments, summary_in


class Command(ScoringCommand, GoldstdCommand):
    help = "Say which system is better, or with --gold, score each against that gold standard."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        super().add_arguments(parser)
        add = parser.add_argument
        add("--provisional", action="store_true", help="also score items that still lack answers")
        add("--image", metavar="ID", help="with --out, save just this item's words and picture")

    def handle(self, *args: Any, **options: Any) -> None:
        study = self.settled_study(options["study"])
        if options["image"]:
            self.save_image(study, options)
        elif options["gold"]:
            self.print_report(fresh_report(study, chosen_in(options), self.wait_for), options)
        else:
            arguments = summary_arguments(study, summarising_in(options))
            build = derived.fresh(study, build_summary, self.wait_for, **arguments)
            self.print_summary(summary_in(study, build), options)

    def save_image(self, study: Study, options: dict[str, Any]) -> None:
        if not options["gold"]:
            raise Refusal("--image needs --gold.")
        choices = chosen_in(options)
        usual = Choices(choices.gold, choices.split, cutoffs=choices.cutoffs[:1])
        if not options["out"] or replace(choices, systems=()) != usual:
            raise Refusal("--image needs --out, and takes only --gold, --system and one --k.")
        if not (item := study.items.filter(key=options["image"]).first()):
            raise Refusal(f"{study.name} has no item “{options['image']}”.")
        query = ImageQuery(choices.gold, str(min(choices.cutoffs, default="")))
        selection = select(study, query, choices.systems)
        while (compared := compare(study, item, selection)).job:
            self.wait_for(compared.job)
        self.save(options["out"], comparison_files(study, compared).items())
