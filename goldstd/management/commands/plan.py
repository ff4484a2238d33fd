from typing import Any

from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.core.wording import counted
from goldstd.jobs import derived
from goldstd.management.base import GoldstdCommand
from goldstd.models import Answer, Judge, Study
from goldstd.recruit import planning
from goldstd.recruit.people import review
from goldstd.studies.sizing import Goal, Planner


class Command(GoldstdCommand):
    help = (
        "Print the images and money that find a difference in coverage, or what a budget can show. "
        "With a study alone, print the places that its tasks still need, and their cost."
    )

    def execute(self, *args: Any, **options: Any) -> Any:
        self.needs_database = bool(options["name"])
        return super().execute(*args, **options)

    def run(self, given: Goal, *, name: str = option("", positional=True, metavar="STUDY")) -> None:
        study = self.settled_study(name) if name else None
        timed = Answer.objects.filter(ballot__study=study, seconds__isnull=False)
        if study and not given.seconds and timed.exists():
            derived.fresh(study, review, self.wait_for)
        if given.difference is not None or given.budget:
            size = Planner(study, given, self.wait_for).answer(given.difference, given.budget)
            self.stdout.write("\n".join([*size.sentences, "", "This assumes:", *size.assumed]))
        elif study:
            self.print_places(study, given)
        else:
            raise Refusal("Give --difference POINTS, --budget AMOUNT or a study.")

    def print_places(self, study: Study, given: Goal) -> None:
        estimates = planning.estimates(study, given)
        for each in estimates:
            self.stdout.write(
                f"{each.part}: {counted(each.places, 'place')} of {each.minutes} min "
                f"({each.seconds:.0f} s an image{', a guess' if each.is_guess else ''}) "
                f"at {each.reward:,} each: {each.total:,}"
            )
        self.stdout.write(
            f"In total {sum(each.total for each in estimates):,}, "
            f"at {given.hourly:.2f} an hour and with a fee of {given.fee.normalize():f}%."
        )
        if Judge.current(study):
            planner = Planner(study, given, self.wait_for)
            self.stdout.write("".join(planner.with_judge(planner.images)))
