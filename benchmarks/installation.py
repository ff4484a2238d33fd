"""A real installation in a scratch folder, driven through the `goldstd` command.

The benchmarks and the tests share it.
"""

import itertools
import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar
from urllib.parse import urlsplit

import requests

T = TypeVar("T")
MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
PASSWORD = "a long pass phrase"
# Without bytecode, each of many processes would compile the whole app again.
_NOT_INHERITED = ("DJANGO_ALLOW_ASYNC_UNSAFE", "DJANGO_SETTINGS_MODULE", "PYTHONDONTWRITEBYTECODE")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(condition: Callable[[], T], seconds: float = 120) -> T:
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


class Installation:
    """Uses PostgreSQL and Redis if the environment names them, in databases of its own.

    `GOLDSTD_TEST_PYTHON` may name another Python to run it with.
    """

    redis_databases = itertools.cycle(range(1, 16))

    def __init__(self, folder: Path, **environment: str) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.home = self.folder / "home"
        self.log = self.folder / "processes.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.program = [os.environ.get("GOLDSTD_TEST_PYTHON", sys.executable), str(MANAGE)]
        self.processes: list[subprocess.Popen[bytes]] = []
        self.env = {k: v for k, v in os.environ.items() if k not in _NOT_INHERITED}
        if broker := self.env.get("CELERY_BROKER_URL"):
            self.env["CELERY_BROKER_URL"] = with_path(broker, str(next(self.redis_databases)))
        self.env |= {"GOLDSTD_HOME": str(self.home), "GOLDSTD_URL": self.url, **environment}
        self.database = ""
        if server := self.env.get("DATABASE_URL"):
            self.database = f"goldstd_{uuid.uuid4().hex}"
            administer(f"CREATE DATABASE {self.database}")
            self.env["DATABASE_URL"] = with_path(server, self.database)

    def run(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run a command to its end."""
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.env,
            capture_output=True,
            text=True,
            timeout=1800,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def python(self, code: str) -> str:
        """What this code prints, run with the models imported."""
        return self.run("shell", "--verbosity=0", "-c", code).stdout.strip()

    def open_task(self, study: str, task: str, *options: object) -> str:
        """The link to hand out."""
        return self.run("open_task", study, task, *options).stdout.split()[-1]

    def start(self, *arguments: object) -> subprocess.Popen[bytes]:
        """Start a command in a process group of its own."""
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.program, *map(str, arguments)],
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, *options: object, command: str = "serve") -> subprocess.Popen[bytes]:
        self.log.touch()
        earlier = self.log.read_text().count("goldstd is at")
        server = self.start(command, "--port", self.port, *options)

        def ready() -> bool:
            assert server.poll() is None, self.log.read_text()
            return self.log.read_text().count("goldstd is at") > earlier

        eventually(ready, seconds=600)
        requests.get(f"http://127.0.0.1:{self.port}/healthz", timeout=300).raise_for_status()
        return server

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        """SIGKILL a command and all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def sign_up_link(self) -> str:
        return str(re.findall(r"http\S+/sign-up/\S+", self.log.read_text())[-1])

    def researcher(self) -> requests.Session:
        """Create the first researcher, and return their logged-in session."""
        session, link = requests.Session(), self.sign_up_link()
        session.trust_env = False
        session.get(link)
        form = {"username": "researcher", "password1": PASSWORD, "password2": PASSWORD}
        session.headers["X-CSRFToken"] = str(session.cookies["goldstd_csrf"])
        session.post(link, form).raise_for_status()
        session.headers["X-CSRFToken"] = str(session.cookies["goldstd_csrf"])
        return session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for process in self.processes:
            self.kill(process)
        if self.database:
            administer(f"DROP DATABASE {self.database} WITH (FORCE)")


def with_path(url: str, path: str) -> str:
    return urlsplit(url)._replace(path=path).geturl()


def administer(statement: str) -> None:
    import psycopg

    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as connection:
        connection.execute(statement.encode())
