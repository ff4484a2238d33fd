"""`vlm` against a bare client, on an endpoint that answers in a second; and the crowd meanwhile.

    python -m benchmarks.endpoint [--concurrency 8]

The endpoint is a stand-in on loopback. The bare client and the command are each timed as a whole
process. The crowd is twenty scripted people, who each answer twice a second.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import requests

from benchmarks.crowd import ThroughPages, all_at_once
from benchmarks.installation import Installation, eventually
from benchmarks.load import p95
from benchmarks.model_server import ModelServer, completion
from benchmarks.photos import timed, write_photos

ITEMS, PEOPLE, TARGET = 180, 20, 1.3
ISSUE_TOKEN = (
    "from goldstd.web.tokens import issue_token; print(issue_token(User.objects.get(), 'b'))"
)
BARE_CLIENT = """
import base64, pathlib, sys, urllib3
from concurrent.futures import ThreadPoolExecutor

client = urllib3.PoolManager(maxsize=64)

def ask(path):
    url = "data:image/jpeg;base64," + base64.b64encode(path.read_bytes()).decode()
    content = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "Words?"}]
    request = {"model": "bare", "messages": [{"role": "user", "content": content}]}
    client.request("POST", sys.argv[1] + "/chat/completions", json=request)

with ThreadPoolExecutor(int(sys.argv[3])) as threads:
    list(threads.map(ask, pathlib.Path(sys.argv[2]).glob("*/*.jpg")))
"""


def by_command(site: Installation, study: str, settings: dict[str, object]) -> None:
    options = [f"--set={name}={value}" for name, value in settings.items()]
    site.run("run_systems", study, "--system=vlm", *options)


def by_api(site: Installation, session: requests.Session, settings: dict[str, object]) -> None:
    study = f"{site.url}/api/v1/studies/photos"
    job = session.post(f"{study}/runs/", json={"systems": ["vlm"], "parameters": settings}).json()
    eventually(lambda: session.get(f"{study}/jobs/{job['id']}/").json()["finished"])


def crowd(site: Installation, study: str, meanwhile: Callable[[], object]) -> str:
    link = site.open_task(study, "intuition", "--images", ITEMS * 5 // PEOPLE)
    people = [ThroughPages(link, f"p{n}", pause=0.5) for n in range(PEOPLE)]
    with ThreadPoolExecutor(1) as thread:
        other_work = thread.submit(meanwhile)
        all_at_once(people)
        other_work.result()
    median = statistics.median(seconds for person in people for seconds in person.cycles)
    return f"median {1000 * median:.0f} ms, p95 {1000 * p95(people):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concurrency", type=int, default=8)
    at_once = parser.parse_args().concurrency
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer() as server,
        Installation(Path(scratch, "site"), GOLDSTD_ENDPOINTS=server.url) as site,
    ):
        server.answer = lambda _: completion("dog, ball, grass", seconds=1)
        write_photos(photos := Path(scratch, "photos"), ITEMS, (640, 480))
        site.serve()
        session = site.researcher()
        session.headers["Authorization"] = f"Bearer {site.python(ISSUE_TOKEN)}"
        for study in ("photos", "quiet"):
            site.run("import_items", study, photos)
        settings = {"endpoint": server.url, "concurrency": at_once}
        bare = [sys.executable, "-c", BARE_CLIENT, server.url, str(photos), str(at_once)]
        ways: dict[str, Callable[[], object]] = {
            "a bare client": partial(subprocess.run, bare, check=True),
            "the command": partial(by_command, site, "photos", settings | {"model": "a"}),
            "the API": partial(by_api, site, session, settings | {"model": "b"}),
        }
        print(f"| {ITEMS} items, {at_once} at once | seconds | ratio (target {TARGET}) |")
        print("|---|---|---|")
        least = 0.0
        for way, work in ways.items():
            server.received.clear()
            seconds = timed(work)[0]
            least = least or seconds
            assert (len(server.received), server.most_at_once) == (ITEMS, at_once)
            print(f"| {way} | {seconds:.1f} | {seconds / least:.2f} |", flush=True)
        print("\nFrom an answer to the next image, alone:", crowd(site, "quiet", lambda: None))
        run = partial(by_command, site, "photos", settings | {"model": "c"})
        print("During a run on the same study:", crowd(site, "photos", run))


if __name__ == "__main__":
    main()
