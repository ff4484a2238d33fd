from io import BytesIO
from pathlib import Path

from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.files.scratch import write_whole
from goldstd.management.base import GoldstdCommand
from goldstd.publish.freezing import NewVersion, start_freezing
from goldstd.publish.versions import clean_name, file_name, version_bytes

_WHERE = "A file or folder to save a copy in."


class Command(GoldstdCommand):
    help = "Freeze a named version of a study's golds and scores, and print its SHA-256 checksum."

    def run(
        self, study: str, given: NewVersion, *, out: Path | None = option(None, _WHERE)
    ) -> None:
        found = self.settled_study(study)
        # Asked first, because a name can be frozen only once.
        if out and not out.parent.is_dir():
            raise Refusal(f"There is no folder {out.parent} to save it in.")
        # A worker may have finished the job of a command that was killed before it saved its copy.
        scoring = {"split": given.split, "average": given.average}
        version = found.versions.filter(name=clean_name(given.name)).first()
        if out and version and scoring.items() <= version.summary.items():
            self.stderr.write(
                f"“{version}” was frozen on {version.frozen:%Y-%m-%d at %H:%M} UTC, and never "
                "changes. This is a copy of it."
            )
        else:
            job = start_freezing(found, given.name, **scoring)
            version = found.versions.get(name=self.wait_for(job)["version"])
        if out:
            out = out / file_name(version) if out.is_dir() else out
            write_whole(BytesIO(version_bytes(version)), out)
        self.stdout.write(f"{version.sha256}  {out or file_name(version)}")
