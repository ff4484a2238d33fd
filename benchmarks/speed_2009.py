"""Time and peak memory of the seven systems of 2009 on a manifest's pages.

python -m benchmarks.speed_2009 ITEMS.jsonl [--workers 2] [--knowledge FOLDER]

The time covers starting the workers and loading the knowledge base, but not building it.
"""

import argparse
import json
import multiprocessing
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from annotator.document import Document
from annotator.knowledge import load_knowledge
from annotator.systems import get_system
from annotator.systems.base import Setup
from annotator.text import candidates

SYSTEMS = ("tfidf", "doctitle", "lex", "sem", "sal", "pic", "combined")


def annotate(documents: list[Document], folder: Path | None) -> tuple[dict[str, float], float]:
    """The CPU seconds of each stage, and this process's peak memory in MB."""
    setup = Setup(load_knowledge(folder))
    seconds = {"start": time.process_time()}
    for document in documents:
        candidates(document)
    seconds["tagging"] = time.process_time() - sum(seconds.values())
    for name in SYSTEMS:
        for document in documents:
            get_system(name).rank(document, setup)
        seconds[name] = time.process_time() - sum(seconds.values())
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--knowledge", type=Path)
    arguments = parser.parse_args()

    with arguments.items.open(encoding="utf-8") as lines:
        documents = [
            Document(item["title"], item["text"], item["caption"], item["paragraphs_before_image"])
            for item in map(json.loads, lines)
        ]
    load_knowledge(arguments.knowledge)
    shares = [documents[worker :: arguments.workers] for worker in range(arguments.workers)]

    start = time.perf_counter()
    with ProcessPoolExecutor(arguments.workers, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(partial(annotate, folder=arguments.knowledge), shares))
    elapsed = time.perf_counter() - start

    cpu: Counter[str] = Counter()
    for seconds, _ in results:
        cpu.update(seconds)
    for stage, spent in cpu.items():
        print(f"{stage:9} {spent:5.1f} s of CPU")
    print(
        f"{len(documents)} pages on {arguments.workers} workers: {elapsed:.1f} s "
        f"({cpu.total():.1f} s of CPU), at most {max(peak for _, peak in results):.0f} MB a worker"
    )


if __name__ == "__main__":
    main()
