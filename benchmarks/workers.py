"""The seven systems of 2009 through `run_systems`, on one worker process and on two.

python -m benchmarks.workers MANIFEST
"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.installation import Installation, eventually

SYSTEMS = ("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    manifest = parser.parse_args().manifest
    chosen = [f"--system={name}" for name in SYSTEMS]
    with tempfile.TemporaryDirectory() as scratch, Installation(Path(scratch)) as site:
        site.run("import_items", "s", manifest)
        site.run("run_systems", "s", "--system=doctitle", "--name=builds the knowledge base")
        seconds = []
        for count in (1, 2):
            workers = [site.start("worker") for _ in range(count)]
            eventually(lambda n=count: site.python("print(Worker.objects.count())") == str(n))  # type: ignore[misc]
            began = time.perf_counter()
            # Another seed makes new runs.
            site.run("run_systems", "s", *chosen, f"--seed={count}")
            seconds.append(time.perf_counter() - began)
            processes = [child for w in workers for child in psutil.Process(w.pid).children()]
            print(
                f"{count} worker(s): {seconds[-1]:.1f} s, {max(map(peak, processes)):.0f} MB each"
            )
            for worker in workers:
                worker.terminate()
                worker.wait()
        print(f"Two are {seconds[0] / seconds[1]:.2f} times as fast as one.")


def peak(process: psutil.Process) -> float:
    """The most megabytes that it has had resident, as Linux tells."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


if __name__ == "__main__":
    main()
