import os
import signal
import socket

import psutil
import pytest

from tests.installation import eventually
from tests.site import helpers
from tests.site.helpers import SEVEN, answering, crowd, import_study, query


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
@pytest.mark.parametrize(
    "stop",
    [
        pytest.param(lambda pid: os.killpg(pid, signal.SIGINT), id="ctrl-c"),
        pytest.param(lambda pid: os.kill(pid, signal.SIGTERM), id="sigterm"),
        pytest.param(lambda pid: os.kill(pid, signal.SIGKILL), id="parent killed"),
    ],
)
def test_stopping_serve_stops_everything_that_it_started(installation, stop):
    server = installation.serve()
    started = psutil.Process(server.pid).children(recursive=True)
    assert len(started) >= 3  # A web process and two workers.
    stop(server.pid)
    server.wait(timeout=60)
    eventually(lambda: not alive(started), seconds=30)
    assert "Traceback" not in installation.log.read_text()


def test_serve_prints_its_links_only_once_it_listens(installation):
    installation.start("serve", "--port", installation.port, "--no-worker")
    eventually(lambda: "http" in installation.log.read_text())
    socket.create_connection(("127.0.0.1", installation.port)).close()


def test_a_busy_port_gets_a_clear_message(live):
    # As another goldstd would hold it: open to sharing.
    with socket.create_server(("127.0.0.1", live.port), reuse_port=True):
        refused = live.run("serve", "--port", live.port, check=False)
    assert refused.returncode == 1
    assert f"port {live.port}: Address already in use" in refused.stderr


def test_a_command_prepares_a_new_home_and_refuses_without_a_traceback(new_installation):
    refused = new_installation.run("run_systems", "nothing", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "There is no study called “nothing”" in refused.stderr


def test_two_web_processes_and_two_workers_keep_rules_one_two_and_nine(live):
    site = live
    for name in ("alone", "s"):
        import_study(site, name, 50)
    worker = site.start("worker")
    eventually(lambda: query(site, "Worker.objects.count()") == 1)
    site.run("run_systems", "alone", *SEVEN)
    site.kill(worker)

    site.env["PYTHONHASHSEED"] = "7"
    site.serve("--processes=2", "--workers=2")
    people = crowd(site.open_task("s", "intuition"), 20)
    with answering(people):
        site.run("run_systems", "s", *SEVEN)
    assert helpers.statuses(site, "s") == [["counted"] * 5] * 50
    helpers.assert_nothing_lost_or_doubled(site, "s", people)
    assert helpers.keywords(site, "s") == helpers.keywords(site, "alone")
