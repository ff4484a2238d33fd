"""How well ESA agrees with people on the relatedness of word pairs, and what a build costs.

python -m benchmarks.knowledge PAIRS... [--corpus ARTICLES]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scipy.stats import spearmanr

from annotator.knowledge import Knowledge, build_knowledge, load_knowledge
from annotator.text import normalise


def correlation(knowledge: Knowledge, pairs: Path) -> float:
    """Spearman's rho over every pair; one with an unknown word counts as unrelated."""
    rows = [line.split() for line in pairs.read_text(encoding="utf-8").splitlines()]
    ours = [knowledge.relatedness([normalise(a)], [normalise(b)])[0, 0] for a, b, _ in rows]
    return float(spearmanr(ours, [float(rating) for _, _, rating in rows]).statistic)


def timed_build(corpus: Path, folder: Path) -> str:
    start = time.perf_counter()
    build_knowledge(corpus, folder)
    seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_SELF)
    size = sum(path.stat().st_size for path in folder.iterdir())
    return (
        f"built in {seconds:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU), "
        f"peak memory {usage.ru_maxrss / 1024:.0f} MB, {size / 2**20:.0f} MB on disk"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, nargs="*", help="lines of: word, word, rating")
    parser.add_argument("--corpus", type=Path, help="also build this and join it with the default")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "knowledge")
        if arguments.corpus:
            # A process of its own, so that the peak memory is the build's alone.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                cost = pool.submit(timed_build, arguments.corpus, folder).result()
            print(f"{arguments.corpus.name}: {cost}")
        bases = {"default": load_knowledge()}
        if arguments.corpus:
            bases |= {"corpus alone": Knowledge(folder), "joined": load_knowledge(folder)}
        for name, knowledge in bases.items():
            for pairs in arguments.pairs:
                print(f"{name:13} {pairs.name:18} {correlation(knowledge, pairs):.3f}")


if __name__ == "__main__":
    main()
