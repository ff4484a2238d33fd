from collections.abc import Sequence

from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.runs import pools


class Command(GoldstdCommand):
    help = "Open a further round of the context task, on the words that nobody has been shown."

    def run(self, study: str, *, run: Sequence[str] = option((), "Else the current runs.")) -> None:
        found = self.settled_study(study)
        runs = pools.runs_labelled(found, run) if run else None
        self.stdout.write(self.wait_for(pools.top_up(found, runs))["summary"])
