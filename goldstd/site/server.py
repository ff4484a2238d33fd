"""The web server, and the public address that a tunnel gives it."""

import logging
import multiprocessing
import os
import queue
import re
import shutil
import socket
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.urls import set_script_prefix
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from goldstd.core.errors import Refusal
from goldstd.site.home import remember_address, replace_address
from goldstd.site.processes import web_application

logger = logging.getLogger(__name__)

SECONDS_TO_START = 60
# Its errors name api.trycloudflare.com, which is not a tunnel.
_ADDRESS = re.compile(r"https://(?!api\.)[a-z0-9-]+\.trycloudflare\.com")


@contextmanager
def quick_tunnel(local_address: str) -> Iterator[str]:
    """The address that leads to the local one during the block."""
    program = shutil.which("cloudflared")
    if not program:
        raise Refusal(
            "--share needs Cloudflare's program `cloudflared` on the PATH. It is free, and needs "
            "no account: https://github.com/cloudflare/cloudflared"
        )
    # The rules in a user's own config.yml would answer 404 for the tunnel.
    config = Path(settings.GOLDSTD_HOME, "cloudflared.yml")
    config.write_text("no-autoupdate: true\n")
    # Its usual protocol needs UDP, which many universities block.
    tunnel = subprocess.Popen(
        [program, "tunnel", "--config", config, "--protocol", "http2", "--url", local_address],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    addresses: queue.Queue[str] = queue.Queue()
    last_lines: deque[str] = deque(maxlen=5)
    in_use = threading.Event()

    def follow(output: Iterable[str]) -> None:
        # To the end, or cloudflared would block once the pipe is full.
        named = ""
        for line in output:
            last_lines.append(line)
            if found := _ADDRESS.search(line):
                named = named or found[0]
            # It names the address before it has a connection, which it may never get.
            if "Registered tunnel connection" in line:
                addresses.put(named)
        addresses.put("")
        if in_use.is_set():
            logger.warning("cloudflared has stopped, so the shared address no longer works.")

    threading.Thread(target=follow, args=[tunnel.stdout], daemon=True).start()
    try:
        address = ""
        with suppress(queue.Empty):
            address = addresses.get(timeout=SECONDS_TO_START)
        if not address:
            raise Refusal(f"cloudflared could not open a tunnel.\n{''.join(last_lines)}".strip())
        in_use.set()
        yield address
    finally:
        in_use.clear()
        # Asked politely, it would wait half a minute for open connections.
        tunnel.kill()
        tunnel.wait()


# More than one, so that a slow upload or download keeps nobody else waiting.
THREADS = 4
_TO_REACH = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def claimed_address(host: str, port: int, *, share: bool = False) -> Iterator[None]:
    """Check that the port is free, and settle the address in links.

    That is a tunnel's if the site is shared, else the public one, else the port's.
    """
    _check_free(host, port)
    local = own_address(host, port)
    if not share:
        if not os.environ.get("GOLDSTD_URL"):
            _use_address(local)
        yield
        return
    with quick_tunnel(local) as shared:
        _use_address(shared)
        try:
            yield
        finally:
            replace_address(settings.GOLDSTD_HOME, shared, local)


def own_address(host: str, port: int) -> str:
    host = _TO_REACH.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _use_address(address: str) -> None:
    # In the environment too, for the processes that this one starts.
    settings.GOLDSTD_URL = os.environ["GOLDSTD_URL"] = address
    set_script_prefix("/")
    remember_address(settings.GOLDSTD_HOME, address)


def _check_free(host: str, port: int) -> None:
    if not 0 < port < 65536:
        raise Refusal(f"There is no port {port}. Choose one from 1 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Granian would share the port with another Granian, in silence.
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refusal(
            f"Cannot listen on {host}, port {port}: {reason}. "
            "Stop what is using it, or choose another with --port."
        ) from None


def serve(host: str, port: int, processes: int, once_listening: Callable[[], None]) -> None:
    """Until Ctrl-C or SIGTERM."""

    def wait_for_the_port() -> None:
        while True:
            with suppress(OSError), socket.create_connection((_TO_REACH.get(host, host), port)):
                break
            time.sleep(0.05)
        once_listening()

    threading.Thread(target=wait_for_the_port, daemon=True).start()
    multiprocessing.set_start_method("spawn", force=True)
    Granian(
        "goldstd",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=processes,
        blocking_threads=THREADS,
        websockets=False,
        backlog=4096,
        respawn_failed_workers=True,
        respawn_interval=0.5,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
    ).serve(target_loader=web_application)
