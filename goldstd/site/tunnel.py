"""A public address for as long as `serve` runs, from cloudflared's quick tunnel."""

import logging
import queue
import re
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from goldstd.errors import Refusal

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
        try:
            address = addresses.get(timeout=SECONDS_TO_START)
        except queue.Empty:
            address = ""
        if not address:
            raise Refusal(f"cloudflared could not open a tunnel.\n{''.join(last_lines)}".strip())
        in_use.set()
        yield address
    finally:
        in_use.clear()
        # Asked politely, it would wait half a minute for open connections.
        tunnel.kill()
        tunnel.wait()
