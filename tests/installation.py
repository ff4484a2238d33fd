"""A real installation: its own home and database, driven through the `goldstd` command."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import requests

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
PASSWORD = "a long pass phrase"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


class Installation:
    """Uses PostgreSQL and Redis if the environment names them, in a database of its own."""

    def __init__(self, folder, **environment):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "processes.log"
        self.processes = []
        self.env = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
        self.env |= {"GOLDSTD_HOME": str(self.home), "GOLDSTD_URL": self.url, **environment}
        self.folder.mkdir(parents=True, exist_ok=True)
        self.database = None
        if server := self.env.get("DATABASE_URL"):
            self.database = f"goldstd_{uuid.uuid4().hex}"
            self._administer(f"CREATE DATABASE {self.database}")
            self.env["DATABASE_URL"] = urlsplit(server)._replace(path=self.database).geturl()

    def _administer(self, statement):
        import psycopg

        with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as connection:
            connection.execute(statement)

    def run(self, *arguments, check=True):
        """Run a command to its end."""
        command = [sys.executable, MANAGE, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=900)
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def python(self, code):
        """What this code prints, run with the models imported."""
        return self.run("shell", "--verbosity=0", "-c", code).stdout.strip()

    def start(self, *arguments):
        """Start a command in a process group of its own."""
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [sys.executable, MANAGE, *map(str, arguments)],
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, *options, command="serve"):
        server = self.start(command, "--port", self.port, *options)

        def ready():
            assert server.poll() is None, self.log.read_text()
            with suppress(requests.ConnectionError):
                return requests.get(f"http://127.0.0.1:{self.port}/healthz", timeout=60).ok

        eventually(ready, seconds=600)
        return server

    def kill(self, process):
        """SIGKILL a command and all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def sign_up(self, page, username="researcher"):
        """Create the first researcher in a browser page, which is then logged in."""
        page.goto(re.findall(r"http\S+/sign-up/\S+", self.log.read_text())[-1])
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.get_by_role("button", name="Log out").wait_for()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            self.kill(process)
        if self.database:
            self._administer(f"DROP DATABASE {self.database} WITH (FORCE)")
