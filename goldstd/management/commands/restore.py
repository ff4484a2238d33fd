from pathlib import Path

from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.models import Answer, Study
from goldstd.site.backup import restore


class Command(GoldstdCommand):
    help = "Restore a backup into a new installation that is not running."
    needs_database = False  # One that was half restored could not be prepared.

    def run(self, *, path: Path = option(help="A backup's zip.", positional=True)) -> None:
        restore(path)
        studies, answers = Study.objects.count(), Answer.objects.count()
        self.stdout.write(f"Restored. Studies: {studies:,}. Answers: {answers:,}.")
        self.stdout.write(
            "Every share link, sign-up link and API token starts revoked, so make new ones. "
            "Give each endpoint its key again. "
            "Repeat any erasure that came after the backup, and any later withdrawal, held-back "
            "image, removed member, or revoked link or invitation for participants."
        )
