from argparse import ArgumentParser
from typing import Any

from goldstd.core.options import add_flags, filled
from goldstd.core.wording import counted
from goldstd.jobs import derived
from goldstd.management.base import GoldstdCommand
from goldstd.models import Answer
from goldstd.recruit import planning
from goldstd.recruit.people import review


class Command(GoldstdCommand):
    help = "Print the places that both tasks and a top-up still need, and what they will cost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        add_flags(parser, planning.CostTerms)

    def handle(self, *args: Any, **options: Any) -> None:
        study = self.settled_study(options["study"])
        terms = filled(planning.CostTerms, options)
        timed = Answer.objects.filter(ballot__study=study, seconds__isnull=False)
        if not terms.seconds and timed.exists():
            derived.fresh(study, review, self.wait_for)
        estimates = planning.estimates(study, terms)
        for each in estimates:
            self.stdout.write(
                f"{each.part}: {counted(each.places, 'place')} of {each.minutes} min "
                f"({each.seconds:.0f} s an image{', a guess' if each.is_guess else ''}) "
                f"at {each.reward:,} each: {each.total:,}"
            )
        self.stdout.write(
            f"In total {sum(each.total for each in estimates):,}, "
            f"at {terms.hourly:.2f} an hour and with a fee of {terms.fee.normalize():f}%."
        )
