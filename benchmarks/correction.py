"""Simulate the corrected estimate and the verdict that rests on it, for correction.md."""

import argparse
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evaluation.shares import Share
from evaluation.tally import Flags
from goldstd.reports.choices import Choices
from goldstd.reports.evidence import Evidence, ItemEvidence, JudgedImage, JudgeEvidence, RunEvidence
from goldstd.reports.summary import summarise

IMAGES, SAMPLES, RATES = 600, (30, 60, 120), (0.02, 0.1, 0.3)
# For each of two systems, the chances that the judge rejects a false word, and a true one.
JUDGES = {
    "good": [(0.95, 0.05)] * 2,
    "lenient": [(0.4, 0.01)] * 2,
    "random": [(0.5, 0.5)] * 2,
    "favouring": [(0.3, 0.0), (0.95, 0.15)],
    "blind spot": [(1.0, 0.0)] * 2,
}
BLIND = 0.05
# The fewest and most words of an image, and the correlation between two of its words.
WORDS = {"independent": (5, 5, 0.0), "correlated": (1, 10, 0.3), "clustered": (10, 10, 0.7)}


class Study(NamedTuple):
    """Each is systems by images by words. People check the first images."""

    given: Flags
    false: Flags
    rejected: Flags
    """By the judge."""

    def share(self, system: int, sample: int, *, judged: bool = True) -> Share:
        words, false, rejected = (each[system].sum(axis=1) for each in self)
        sampled = np.arange(len(words)) < sample
        judge = Share(rejected, words, np.ones_like(sampled)) if judged else None
        return Share(false * sampled, words * sampled, sampled, judge)


def studies(
    rng: Generator, count: int, judge: str | float, words: str, rate: float, images: int = IMAGES
) -> Iterator[Study]:
    """Of two equal systems. A judge is named, or is the share of words on which it is right."""
    fewest, most, correlation = WORDS[words]
    shape = (count, 2, images, most)
    given = np.arange(most) < rng.integers(fewest, most + 1, (*shape[:3], 1))
    chance = np.full((*shape[:3], 1), rate)
    if correlation:
        weight = 1 / correlation - 1
        chance = rng.beta(rate * weight, (1 - rate) * weight, chance.shape)
    false = given & (rng.random(shape, dtype=np.float32) < chance)
    skills = JUDGES[judge] if isinstance(judge, str) else [(judge, 1 - judge)] * 2
    catches, slanders = np.array(skills).T[..., None, None]
    rejected = given & (rng.random(shape, dtype=np.float32) < np.where(false, catches, slanders))
    if judge == "blind spot":
        # It never errs, but for accepting all of the first system's words on its worst images.
        # Ties go by lot, or the first images would be no random sample.
        badness = false[:, 0].sum(axis=2) + rng.random((count, images))
        worst = np.argsort(-badness, axis=1)[:, : round(BLIND * images)]
        rejected[np.arange(count)[:, None], 0, worst] = False
    return map(Study, given, false, rejected)


def held(shares: list[Share], rate: float) -> float:
    """The share of intervals that hold the rate."""
    low, high = np.array([share.interval for share in shares]).T
    assert (low < high).all()
    return float(np.mean((low <= rate) & (rate <= high)))


def width(shares: list[Share]) -> float:
    return float(np.diff(np.array([share.interval for share in shares])).mean())


def golds(study: Study, sample: int) -> list[Evidence]:
    """The systems cover the same, so any difference in rejected words makes a winner."""
    judged, ticked = {}, []
    for n in range(study.given.shape[1]):
        ranked = {
            s: [f"{s}{w}" for w in range(study.given[i, n].sum())] for i, s in enumerate("ab")
        }
        shown, given = [*ranked["a"], *ranked["b"]], study.given[:, n]
        fits = dict(zip(shown, (~study.rejected[:, n][given]).tolist(), strict=True))
        judged[str(n)] = JudgedImage(ranked, fits)
        if n < sample:
            false = {word for word, f in zip(shown, study.false[:, n][given], strict=True) if f}
            ticked.append(ItemEvidence(str(n), set(), {}, ranked, set(shown), false))
    typed = [ItemEvidence("0", set(), {"a0": 1, "b0": 1}, ticked[0].ranked)]
    runs = {system: RunEvidence(system, system) for system in "ab"}
    drawn, judge = {item.key for item in ticked}, JudgeEvidence("simulated", judged)
    return [
        Evidence("s", Choices("intuition", cutoffs=(10,)), typed, runs),
        Evidence("s", Choices("context", cutoffs=(10,)), ticked, runs, sample=drawn, judge=judge),
    ]


def has_winner(study: Study, sample: int) -> bool:
    typed, ticked = golds(study, sample)
    return bool(summarise(typed, ticked, lambda word, _: {word}).best)


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{100 * c:.1f}" if isinstance(c, float) else str(c) for c in cells), "|")


def print_intervals(rng: Generator, count: int) -> None:
    for judge, words in product(["none", *JUDGES], WORDS):
        cells = []
        for rate in RATES:
            found = list(studies(rng, count, judge if judge in JUDGES else 0.5, words, rate))
            for sample in SAMPLES:
                shares = [study.share(0, sample, judged=judge in JUDGES) for study in found]
                cells.append(held(shares, rate))
        print_row(judge, words, *cells)


def print_verdicts(rng: Generator, count: int) -> None:
    for judge in JUDGES:
        cells = []
        for rate in (RATES[0], RATES[-1]):
            found = list(studies(rng, count, judge, "correlated", rate, images=300))
            cells += [np.mean([has_winner(study, sample) for study in found]) for sample in SAMPLES]
        print_row(judge, *cells)


def print_widths(rng: Generator, count: int) -> None:
    for words, right in product(("independent", "correlated"), (0.95, 0.9, 0.8)):
        found = list(studies(rng, count, right, words, 0.3))
        everyone = width([study.share(0, IMAGES, judged=False) for study in found])
        alone = width([study.share(0, 200, judged=False) for study in found])
        shares = [study.share(0, 200) for study in found]
        enough = int(np.median([share.sample_enough() for share in shares]))
        ratios = [f"{each / everyone:.2f}" for each in (width(shares), alone)]
        print_row(words, f"{right:.0%}", *ratios, held(shares, 0.3), enough)


TABLES = {
    "intervals": print_intervals,
    "verdicts": print_verdicts,
    "widths": print_widths,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1, help="the method was tuned on 0")
    options = parser.parse_args()
    TABLES[options.table](np.random.default_rng(options.seed), options.studies)


if __name__ == "__main__":
    main()
