from goldstd.core.wording import counted
from goldstd.jobs import derived
from goldstd.management.base import GoldstdCommand
from goldstd.models import Answer
from goldstd.recruit import planning
from goldstd.recruit.people import review


class Command(GoldstdCommand):
    help = "Print the places that both tasks and a top-up still need, and what they will cost."

    def run(self, study: str, given: planning.CostTerms) -> None:
        found = self.settled_study(study)
        timed = Answer.objects.filter(ballot__study=found, seconds__isnull=False)
        if not given.seconds and timed.exists():
            derived.fresh(found, review, self.wait_for)
        estimates = planning.estimates(found, given)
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
