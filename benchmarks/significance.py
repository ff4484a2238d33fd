"""How often the significance tests find a difference, in simulated studies (rule 16).

python -m benchmarks.significance [--studies 1000] [--items 25 180]
python -m benchmarks.significance --verdicts --items 12 40 200
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import sparse, stats
from scipy.interpolate import CubicSpline

from evaluation.randomisation import TIE, randomisation_tests, swapped_differences
from evaluation.scores import AVERAGES, METRICS, Average, from_counts, per_image, weighted
from evaluation.tally import Flags, Floats, Integers, Tally
from goldstd.reports.choices import Choices
from goldstd.reports.evidence import Evidence, ItemEvidence, RunEvidence
from goldstd.reports.summary import summarise
from goldstd.reports.verdict import with_verdict

LEVEL = 0.05
SWAPS = 999
FREQUENCY = 1 / np.arange(3, 303)
"""Of each of 300 words, in golds and among a run's guesses: a few are common, most are rare."""

Study = Callable[[Generator, int], tuple[Tally, Tally]]
"""Draws two runs on so many items."""


def _golds(rng: Generator, items: int) -> tuple[Flags, Floats]:
    """Golds of about 4 to 18 words, and how easy each item is for every run."""
    chance = rng.uniform(4, 18, (items, 1)) * FREQUENCY / FREQUENCY.sum()
    return rng.random(chance.shape) < chance, rng.uniform(0.3, 1.7, (items, 1))


def _words(rng: Generator, golds: Flags, ease: Floats, length: int, skill: float) -> Integers:
    """Lists drawn by frequency, in which skill is the log of a correct word's advantage."""
    wait = rng.standard_exponential(golds.shape) / FREQUENCY
    wait *= np.where(golds, np.exp(-skill * ease), 1)
    return np.argpartition(wait, length)[:, :length]


def _tally(golds: Flags, words: Integers) -> Tally:
    item, place = np.indices(words.shape).reshape(2, -1)
    word = words.ravel()
    gold_words = sparse.csr_array(golds).astype(np.float64)
    return Tally(np.ones(len(golds), bool), gold_words, item, place + 1, word, golds[item, word])


def two_runs(first: tuple[int, float], second: tuple[int, float]) -> Study:
    """Independent runs, each of a length and a skill."""

    def draw(rng: Generator, items: int) -> tuple[Tally, Tally]:
        golds, ease = _golds(rng, items)
        ours, theirs = (_tally(golds, _words(rng, golds, ease, *run)) for run in (first, second))
        return ours, theirs

    return draw


def one_of(length: int, skill: float) -> Study:
    """A run of so many words and one of them at random, so that their precision is the same."""

    def draw(rng: Generator, items: int) -> tuple[Tally, Tally]:
        golds, ease = _golds(rng, items)
        words = _words(rng, golds, ease, length, skill)
        one = np.take_along_axis(words, rng.integers(length, size=(items, 1)), axis=1)
        return _tally(golds, words), _tally(golds, one)

    return draw


def mean_scores(study: Study, items: int, studies: int = 300) -> Floats:
    """Runs by averages by metrics."""
    rng, once = np.random.default_rng(1), np.ones((1, items))
    scores = [
        [[weighted(run, average, once)[0] for average in AVERAGES] for run in study(rng, items)]
        for _ in range(studies)
    ]
    return np.array(scores).mean(axis=0)  # type: ignore[no-any-return]


def rates(study: Study, items: int, average: Average, studies: int) -> Floats:
    """The share of p < 0.05 for each metric: by our test, by plain swaps, and by the t-test."""
    rng = np.random.default_rng(0)
    ours, plain, differences = [], [], []
    for seed in range(studies):
        runs = dict(zip("ab", study(rng, items), strict=True))
        tests = randomisation_tests(runs, average, swaps=SWAPS, seed=seed)["a", "b"]
        ours.append([tests[metric].p or 1 for metric in METRICS])
        plain.append(_plain(rng, runs, average))
        differences.append(per_image(runs["a"]) - per_image(runs["b"]))
    # What `t_tests` gives, for all the studies in one call.
    t_test = stats.ttest_1samp(differences, 0, axis=1).pvalue
    return (np.array([ours, plain, t_test]) < LEVEL).mean(axis=1)  # type: ignore[no-any-return]


def _plain_differences(runs: dict[str, Tally], average: Average, swapped: Floats) -> Floats:
    """The difference in the average after each swap, with no studentising."""
    if average == "word":
        return swapped_differences(runs, [("a", "b")], "word")(swapped)[0]  # type: ignore[no-any-return]
    a, b = (
        run.counts if average == "micro" else per_image(run) / len(run) for run in runs.values()
    )
    moved = swapped @ (b - a)
    first, second = a.sum(axis=0) + moved, b.sum(axis=0) - moved
    return from_counts(first) - from_counts(second) if average == "micro" else first - second


def _plain(rng: Generator, runs: dict[str, Tally], average: Average) -> list[float]:
    swapped = rng.integers(2, size=(SWAPS + 1, len(runs["a"])), dtype=bool).astype(np.float64)
    swapped[0] = 0
    sizes = np.abs(_plain_differences(runs, average, swapped))
    return list((sizes >= sizes[0] - TIE).mean(axis=0))


def rows(items: int, studies: int) -> Iterator[tuple[str, Average, str, Floats]]:
    measure = partial(rates, items=items, studies=studies)
    for name, study in [
        ("alike", two_runs((10, 1), (10, 1))),
        ("really better", two_runs((10, 1.5), (10, 1))),
    ]:
        for average in AVERAGES:
            for metric, found in zip(METRICS, measure(study, average=average).T, strict=True):
                yield name, average, metric, found

    for name, study in [
        ("1 of 20, weak", one_of(20, -1)),
        ("1 of 20, middling", one_of(20, 0.5)),
        ("1 of 5, strong", one_of(5, 7)),
        ("1 against 20, really better", two_runs((1, 2), (20, 1))),
    ]:
        for average in AVERAGES[:2]:
            yield name, average, "precision", measure(study, average=average)[:, 0]

    # For each measure in turn, the short run gets the skill at which it ties with the long one.
    skills = np.arange(-0.5, 5)
    means = np.array([mean_scores(two_runs((5, skill), (20, 0.3)), items) for skill in skills])
    for a, average in enumerate(AVERAGES):
        for m, metric in enumerate(METRICS):
            lead = CubicSpline(skills, means[:, 0, a, m] - means[:, 1, a, m])
            skill = lead.roots(extrapolate=False)[0]
            found = measure(two_runs((5, skill), (20, 0.3)), average=average)
            yield "5 against 20, tied", average, metric, found[:, m]


def simulated_golds(rng: Generator, items: int, skills: Sequence[float]) -> list[Evidence]:
    """Both golds of a study of ten-word lists, with a system for each skill.

    A typed keyword has 1 to 5 votes. People reject untyped words, at a rate of each image's own.
    """
    golds, ease = _golds(rng, items)
    votes = rng.integers(1, 6, golds.shape)
    false = ~golds & (rng.random(golds.shape) < rng.uniform(0, 0.5, (items, 1)))
    lists = {f"s{n}": _words(rng, golds, ease, 10, skill) for n, skill in enumerate(skills)}
    typed, ticked = [], []
    for n in range(items):
        ranked = {system: [str(word) for word in words[n]] for system, words in lists.items()}
        given = {str(word): int(votes[n, word]) for word in np.flatnonzero(golds[n])}
        shown = set[str]().union(*ranked.values())
        rejected = {word for word in shown if false[n, int(word)]}
        typed.append(ItemEvidence(str(n), given.keys(), given, ranked))
        ticked.append(ItemEvidence(str(n), shown - rejected, {}, ranked, shown, rejected))
    runs = {system: RunEvidence(system, system) for system in lists}
    return [
        Evidence("simulated", Choices(gold, cutoffs=(10,)), its, runs)
        for gold, its in (("intuition", typed), ("context", ticked))
    ]


def named_best(items: int, skills: Sequence[float], studies: int) -> Floats:
    """The share of studies that name a best system: on both figures, and on coverage alone."""
    rng, named = np.random.default_rng(0), []
    for _ in range(studies):
        typed, ticked = simulated_golds(rng, items, skills)
        summary = summarise(typed, ticked, lambda word, _: {word})
        settled = with_verdict(replace(summary, most_rejected=100, best=[]), typed, ticked)
        named.append([bool(summary.best), bool(settled.best)])
    return np.mean(named, axis=0)  # type: ignore[no-any-return]


def print_verdicts(sizes: Sequence[int], studies: int) -> None:
    print("| images | systems | names a best | on coverage alone |\n|---|---|---|---|")
    cases = {"2 equal": [1.0] * 2, "7 equal": [1.0] * 7, "2, one really better": [1.5, 1.0]}
    for name, skills in cases.items():
        for items in sizes:
            both, coverage = named_best(items, skills, studies)
            print(f"| {items} | {name} | {both:.1%} | {coverage:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--items", type=int, nargs="+", default=[25, 180])
    parser.add_argument("--verdicts", action="store_true", help="simulate the summary's verdict")
    options = parser.parse_args()
    if options.verdicts:
        print_verdicts(options.items, options.studies)
        return
    print("| items | runs | average | measure | our test | plain swaps | t-test |")
    print("|---|---|---|---|---|---|---|")
    for items in options.items:
        for *row, found in rows(items, options.studies):
            cells = [str(items), *map(str, row), *(f"{rate:.1%}" for rate in found)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
