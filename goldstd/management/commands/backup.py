from pathlib import Path

from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.site.backup import back_up


class Command(GoldstdCommand):
    help = "Copy the whole installation into a zip. Collection can go on meanwhile."
    needs_database = False  # It changes nothing, so it neither creates nor migrates one.

    def run(self, *, path: Path = option(help="The zip to create.", positional=True)) -> None:
        back_up(path)
        self.stdout.write(f"Backed up to {path} ({path.stat().st_size / 1e6:,.1f} MB)")
