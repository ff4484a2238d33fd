from goldstd.items import splits
from goldstd.items.options import NewSplit
from goldstd.management.base import GoldstdCommand


class Command(GoldstdCommand):
    help = "Split all of a study's items again, keeping those with the same picture together."

    def run(self, study: str, given: NewSplit) -> None:
        found = self.settled_study(study, besides=splits.split_items)
        job = splits.start_split(found, given.ratio, given.seed)
        self.stdout.write(self.wait_for(job)["summary"])
