"""The default spread of `plan`, and how often the images that it gives find the difference.

    python -m benchmarks.plan CAPTIONS RUNS [--studies 400]

CAPTIONS is COCO's captions_val2017.json, whose five descriptions of a photo stand for five
people's keywords. RUNS is a table of item, system, rank and keyword. The default comes from three
model-labelled runs of five words on 79 photos.

A simulated study draws those photos again, with each run's coverage moved so that the true
difference is the one planned for. It is tested as the verdict tests it: every pair on both figures,
with Holm's correction.
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq

from annotator.text import conveyed, normalise
from annotator.text.extraction import alt_keywords
from evaluation.shares import LEVEL, Share, Tested, differences
from evaluation.tally import Floats, Integers
from goldstd.reports.spread import COCO

WORDS, REJECTED = 5, 0.2
Tests = dict[tuple[str, int, int], Tested]


def coco_counts(captions: Path, runs: Path) -> tuple[list[str], Integers, Integers]:
    """The systems, the votes that each conveys on each photo, and each photo's votes."""
    typed = defaultdict(list)
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for each in json.loads(captions.read_bytes())["annotations"]:
        typed[str(each["image_id"])].append(alt_keywords(each["caption"]))
    for row in csv.DictReader(runs.read_text().splitlines()):
        found[row["system"]][row["item"]] |= conveyed(normalise(row["keyword"]))
    votes = {
        item: Counter(word for one in five[:5] for word in one) for item, five in typed.items()
    }
    covered = [[sum(votes[i][word] for word in own[i]) for i in votes] for own in found.values()]
    return list(found), np.array(covered), np.array([each.total() for each in votes.values()])


def run_tests(covered: Integers, votes: Integers, lots: Generator, worse: float = 0) -> Tests:
    """By figure and pair. Each system has a share of rejected words `worse` than the last's."""
    rates = REJECTED + worse * np.arange(len(covered))
    everywhere, shown = votes > 0, np.full(len(votes), WORDS)
    figures = {
        "coverage": [Share(own, votes, everywhere) for own in covered],
        "rejected": [Share(lots.binomial(shown, rate), shown, everywhere) for rate in rates],
    }
    pairs = list(combinations(range(len(covered)), 2))
    return differences({(f, a, b): (s[a], s[b]) for f, s in figures.items() for a, b in pairs})


def moved(covered: Integers, votes: Integers, coverage: float) -> Floats:
    """A run with the same ups and downs from photo to photo, and this coverage in all."""

    def by(step: float) -> Floats:
        return np.clip(covered + step * votes, 0, votes)

    return by(brentq(lambda step: by(step).sum() / votes.sum() - coverage, -1, 1))


def power(
    covered: Integers,
    votes: Integers,
    leads: Sequence[float],
    pilot: int,
    studies: int,
    worse: float = 0,
) -> tuple[float, float]:
    """The median number of images planned, and how often the first system's lead is found.

    `leads` are its points over each other system, and the plan is for the first of them. With a
    `pilot` of so many images, each study is planned from a pilot of its own.
    """
    lots, levels = np.random.default_rng(0), [0.5 + (leads[0] / 2 - x) / 100 for x in [0, *leads]]
    world = np.array([moved(own, votes, x) for own, x in zip(covered, levels, strict=True)])

    def study(images: int) -> Tests:
        drawn = lots.integers(len(votes), size=images)
        # Rounded up or down by lot, which keeps the mean.
        rounded = (world[:, drawn] + lots.random((len(world), images))).astype(np.int64)
        return run_tests(rounded, votes[drawn], lots, worse)

    sizes, found = [], 0
    for _ in range(studies):
        spread = replace(COCO, systems=len(world))
        if pilot:
            own, *others = study(pilot).values()
            settled = sum(test.holm < LEVEL for test in others)
            spread = replace(spread, value=own.spread, images=pilot, settled=settled)
        sizes.append(spread.images_for(leads[0]))
        found += study(sizes[-1])["coverage", 0, 1].holm < LEVEL
    return float(np.median(sizes)), found / studies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--studies", type=int, default=400)
    given = parser.parse_args()
    names, covered, votes = coco_counts(given.captions, given.runs)
    tests = run_tests(covered, votes, np.random.default_rng(0))
    pairs = list(combinations(range(len(names)), 2))
    spreads = [100 * tests["coverage", a, b].spread for a, b in pairs]
    for (a, b), spread in zip(pairs, spreads, strict=True):
        print(f"{names[a]} and {names[b]}: a spread of {spread:.1f} points")
    print(f"Root mean square, on {len(votes)} photos: {np.sqrt(np.mean(np.square(spreads))):.1f}\n")

    print("| runs | leads | rejected gap | default images | found | after a pilot of 30 | found |")
    print("|---|---|---|---|---|---|---|")
    cases: list[tuple[Sequence[int], Sequence[float], float]]
    cases = [(pair, [points], 0) for pair in pairs for points in (5, 10, 20)]
    cases += [((1, 2), [3], 0), ((1, 2), [30], 0), ((1, 2), [5], 0.3)]
    cases += [((0, 1, 2), leads, 0) for leads in ([5, 0], [10, 5], [20, 20], [10, 30])]
    cases += [((0, 1, 2), [10, 30], 0.3), ((0, 1, 2, 0, 2), [10, 0, 5, 5], 0)]
    for systems, leads, worse in cases:
        cells = [
            ", ".join(names[n] for n in systems),
            ", ".join(map(str, leads)),
            f"{100 * worse:g}",
        ]
        for pilot in (0, 30):
            images, found = power(covered[list(systems)], votes, leads, pilot, given.studies, worse)
            cells += [f"{images:,.0f}", f"{found:.0%}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
