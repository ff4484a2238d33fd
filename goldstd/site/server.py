"""The production web server."""

import multiprocessing
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.urls import set_script_prefix
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from goldstd.errors import Refusal
from goldstd.site.home import remember_address, replace_address
from goldstd.site.processes import web_application
from goldstd.site.tunnel import quick_tunnel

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
