"""A real installation, with a researcher in a browser."""

import atexit
import itertools
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from functools import cache

from django.conf import settings
from django.db import connection

from benchmarks import installation
from benchmarks.installation import PASSWORD, eventually, free_port
from tests.commands import run_command

__all__ = ["PASSWORD", "Installation", "LiveInstallation", "eventually", "free_port"]
_PROCESS = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PROCESSES = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))


class Installation(installation.Installation):
    # Tests that run side by side would otherwise take each other's messages.
    redis_databases = itertools.cycle(range(_PROCESSES + _PROCESS, 16, _PROCESSES))

    def migrated(self):
        """With the tables that its first command would take seconds to make."""
        template = _migrated_once()
        if self.database:
            installation.administer(f"DROP DATABASE {self.database}")
            installation.administer(f"CREATE DATABASE {self.database} TEMPLATE {template.database}")
        else:
            self.home.mkdir(mode=0o700)
            shutil.copy(template.home / "db.sqlite3", self.home)
        return self

    def sign_up(self, page, username="researcher"):
        """Create the first researcher in a browser page, which is then logged in."""
        page.goto(self.sign_up_link())
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.get_by_role("button", name="Log out").wait_for()

    @contextmanager
    def locked(self):
        """Another program is in the middle of a write to every study."""
        address = self.env.get("DATABASE_URL") or f"sqlite:///{self.home / 'db.sqlite3'}"
        if address.startswith("sqlite"):
            database = sqlite3.connect(address.removeprefix("sqlite:///"))
        else:
            import psycopg

            database = psycopg.connect(address)
        with closing(database):
            database.execute("UPDATE goldstd_study SET revision = revision + 1")
            yield


class LiveInstallation(Installation):
    """On the test's own database and files. Only `serve` and `start` launch a process."""

    def __init__(self, folder):
        super().__init__(folder, DATABASE_URL="", CELERY_BROKER_URL=settings.CELERY_BROKER_URL)
        self.home, name = settings.GOLDSTD_HOME, connection.settings_dict["NAME"]
        self.env["GOLDSTD_HOME"] = str(self.home)
        if connection.vendor == "sqlite":
            self.env["DATABASE_URL"] = f"sqlite:///{name}"
        else:
            self.env["DATABASE_URL"] = installation.with_path(os.environ["DATABASE_URL"], name)

    def run(self, *arguments, check=True):
        return run_command(*arguments, check=check)


@cache
def _migrated_once():
    site = Installation(tempfile.mkdtemp(prefix="goldstd-test-"))
    atexit.register(shutil.rmtree, site.folder)
    atexit.register(site.__exit__)
    site.run("migrate")
    return site
