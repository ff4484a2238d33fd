"""Answers a second, beside Potato on the same job; and 500 people arriving at once.

    python -m benchmarks.load [--potato PYTHON SCRIPT] [--language TAG]

PYTHON has potato-annotation installed, and SCRIPT is the load script for it. With a language,
people type thousands of its inflected words, so compare `--language es` with `--language en`.
"""

import argparse
import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import requests
from wordfreq import top_n_list

from annotator.text import normalise
from benchmarks import synthetic
from benchmarks.crowd import WORDS, Scripted, ThroughApi, ThroughPages, acknowledged, all_at_once
from benchmarks.installation import Installation, eventually

PEOPLE, IMAGES, EACH = 20, 180, 45
RUSH, RUSH_SECONDS = 500, 10
TASKS = ("intuition", "context")
WAYS: dict[str, type[Scripted]] = {"api": ThroughApi, "pages": ThroughPages}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--potato", nargs=2, metavar=("PYTHON", "SCRIPT"))
    parser.add_argument("--language", metavar="TAG")
    arguments = parser.parse_args()
    potato, language = arguments.potato, arguments.language or "en"
    words = inflected_words(language) if arguments.language else WORDS[:40]
    peer = {task: time_potato(potato, task) for task in TASKS} if potato else {}
    with tempfile.TemporaryDirectory() as scratch, Installation(Path(scratch)) as site:
        site.serve()
        researcher = site.researcher()
        print("| task | through | answers a second | p95 ms | Potato | times Potato |")
        print("|---|---|---|---|---|---|")
        for way, kind in WAYS.items():
            make_study(site, way, language)
            for task in TASKS:
                link = site.open_task(way, task, "--images", EACH)
                people = [kind(link, f"{task}{n}", words=words) for n in range(PEOPLE)]
                with watching(researcher, f"{site.url}/studies/{way}/results/?gold={task}"):
                    seconds = all_at_once(people)
                check_five_each(site, way, task, people)
                rate = IMAGES * 5 / seconds
                beside = f"{peer[task]:.1f} | {rate / peer[task]:.1f}" if peer else "- | -"
                print(f"| {task} | {way} | {rate:.0f} | {p95(people) * 1000:.0f} | {beside} |")
        rush(site, language, words)


def inflected_words(language: str) -> list[str]:
    """One for each keyword, so that no answer repeats itself."""
    forms = {normalise(word, language): word for word in top_n_list(language, 20_000)}
    return [word for keyword, word in forms.items() if word.isalpha() and keyword != word]


def time_potato(command: Sequence[str], task: str) -> float:
    printed = subprocess.run([*command, task], capture_output=True, text=True, check=True).stdout
    return float(json.loads(printed.splitlines()[-1])["per_second"])


def make_study(site: Installation, name: str, language: str = "en") -> None:
    items = synthetic.write_items(site.folder / "items", IMAGES)
    site.run("import_items", name, items, "--language", language)
    for system in (0, 1):
        run = synthetic.write_run(site.folder / "run.csv", IMAGES, system)
        site.run("import_run", name, f"system{system}", run)
    if language == "en":
        site.run("evaluate", name, "--gold", "alt")


@contextmanager
def watching(researcher: requests.Session, dashboard: str) -> Iterator[None]:
    """A researcher who reloads the dashboard every second, which keeps a worker refreshing it."""
    leaving = threading.Event()

    def watch() -> None:
        while not leaving.wait(1):
            researcher.get(dashboard).raise_for_status()

    eventually(lambda: "data-reload" not in researcher.get(dashboard).text)
    with ThreadPoolExecutor(1) as thread:
        watcher = thread.submit(watch)
        try:
            yield
        finally:
            leaving.set()
        watcher.result()


def rush(site: Installation, language: str, words: Sequence[str]) -> None:
    make_study(site, "rush", language)
    link = site.open_task("rush", "intuition", "--images", 2)
    people = [ThroughPages(link, f"p{n}", words=words) for n in range(RUSH)]

    def arrive(place: int) -> None:
        time.sleep(max(0, began + place * RUSH_SECONDS / RUSH - time.perf_counter()))
        people[place].take_part()

    began = time.perf_counter()
    with ThreadPoolExecutor(RUSH) as threads:
        list(threads.map(arrive, range(RUSH)))
    seconds = time.perf_counter() - began
    check_five_each(site, "rush", "intuition", people)
    print(
        f"\n{RUSH} people arrived within {RUSH_SECONDS} s and were done after {seconds:.1f} s, "
        f"with no error and five answers on every image (p95 {p95(people) * 1000:.0f} ms)."
    )


def check_five_each(site: Installation, study: str, task: str, people: Sequence[Scripted]) -> None:
    ballots = f"Ballot.objects.filter(study__name={study!r}, task={task!r})"
    counts = json.loads(site.python(f"print([b.answers.count() for b in {ballots}])"))
    assert counts == [5] * IMAGES, counts
    assert len(acknowledged(people)) == 5 * IMAGES


def p95(people: Sequence[Scripted]) -> float:
    cycles = sorted(seconds for person in people for seconds in person.cycles)
    return cycles[int(0.95 * (len(cycles) - 1))]


if __name__ == "__main__":
    main()
