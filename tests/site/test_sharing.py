"""`serve --share`, with a stand-in for cloudflared. The real tunnel is never started."""

import json
import signal
import sys
from pathlib import Path

import psutil
import pytest
import requests
import yaml

from goldstd.core.errors import Refusal
from goldstd.site import server as tunnel
from tests.installation import eventually

HOST = "four-plain-english-words.trycloudflare.com"
# cloudflared logs to standard error, and names other addresses before the tunnel's.
BANNER = f"""\
INF Thank you for trying Cloudflare Tunnel. (https://www.cloudflare.com/website-terms/)
INF Requesting new quick Tunnel on trycloudflare.com...
INF |  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |
INF |  https://{HOST}                                        |
"""
CONNECTED = BANNER + "INF Registered tunnel connection connIndex=0 protocol=http2\n"
BLOCKED = BANNER + "ERR Unable to establish connection with Cloudflare edge\n"
FAILURE = 'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": timeout\n'


def stand_in(folder, says, then="time.sleep(600)"):
    """A PATH on which it is the only program."""
    program = folder / "cloudflared"
    program.write_text(
        f"#!{sys.executable}\n"
        "import json, os, pathlib, sys, time\n"
        f"pathlib.Path({str(folder / 'started')!r})"
        ".write_text(json.dumps([os.getpid(), sys.argv[1:]]))\n"
        f"sys.stderr.write({says!r}); sys.stderr.flush()\n"
        f"{then}\n"
    )
    program.chmod(0o755)
    return str(folder)


def started(folder):
    return json.loads((folder / "started").read_text())


def test_a_shared_site_answers_at_the_tunnels_address_until_it_stops(installation, tmp_path):
    site = installation
    del site.env["GOLDSTD_URL"]
    site.env["PATH"] = stand_in(tmp_path, CONNECTED)
    server = site.serve("--share", "--no-worker")
    pid, arguments = started(tmp_path)
    assert (arguments[0], arguments[-2:]) == ("tunnel", ["--url", site.url])
    flags = dict(zip(arguments[1::2], arguments[2::2], strict=True))
    assert flags["--protocol"] == "http2"
    assert yaml.safe_load(Path(flags["--config"]).read_text()) == {"no-autoupdate": True}
    said = site.log.read_text()
    assert f"goldstd is at https://{HOST}/" in said
    assert "lasts only while" in said
    address = "from django.conf import settings; print(settings.GOLDSTD_URL)"
    assert site.python(address) == f"https://{HOST}"

    # What the tunnel would pass on. Every request here goes to the site's own port.
    def send(method, path, scheme="https", **options):
        headers = {"Host": HOST, "X-Forwarded-Proto": scheme, "Origin": f"https://{HOST}"}
        return requests.request(
            method, site.url + path, headers=headers, allow_redirects=False, **options
        )

    path = site.sign_up_link().removeprefix(f"https://{HOST}")
    token = send("GET", path).cookies["goldstd_csrf"]
    form = {"username": "me", "csrfmiddlewaretoken": token}
    form |= dict.fromkeys(("password1", "password2"), "a long pass phrase")
    assert send("POST", path, data=form, cookies={"goldstd_csrf": token}).status_code == 302

    assert "Secure" in send("GET", "/login/").headers["Set-Cookie"]
    assert send("GET", "/login/", "http").headers["Location"] == f"https://{HOST}/login/"

    # The tunnel refuses large uploads, so the laptop itself can log in without it.
    assert f"Upload more at {site.url}/" in said
    with requests.Session() as laptop:
        laptop.get(f"{site.url}/login/", allow_redirects=False)
        form = {"username": "me", "password": "a long pass phrase"}
        headers = {"X-CSRFToken": laptop.cookies["goldstd_csrf"], "Origin": site.url}
        laptop.post(f"{site.url}/login/", form, headers=headers, allow_redirects=False)
        assert "Log out" in laptop.get(site.url, allow_redirects=False).text

    server.send_signal(signal.SIGTERM)
    server.wait()
    assert not psutil.pid_exists(pid)
    assert site.python(address) == site.url


@pytest.mark.parametrize(
    ("says", "then", "reason"),
    [
        (FAILURE, "sys.exit(1)", "failed to request"),
        (BLOCKED, "sys.exit(1)", "Unable to establish connection"),
        ("", "time.sleep(600)", "could not open a tunnel"),
    ],
)
def test_a_tunnel_that_does_not_start_says_why(tmp_path, monkeypatch, says, then, reason):
    monkeypatch.setenv("PATH", stand_in(tmp_path, says, then))
    monkeypatch.setattr(tunnel, "SECONDS_TO_START", 60 if says else 0.2)
    with pytest.raises(Refusal, match=reason), tunnel.quick_tunnel("http://127.0.0.1:1"):
        pass


def test_without_cloudflared_it_says_where_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refusal, match="on the PATH"), tunnel.quick_tunnel("http://127.0.0.1:1"):
        pass


def test_a_tunnel_that_dies_is_reported(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PATH", stand_in(tmp_path, CONNECTED))
    with tunnel.quick_tunnel("http://127.0.0.1:1"):
        psutil.Process(started(tmp_path)[0]).kill()
        assert eventually(lambda: "no longer works" in caplog.text)
