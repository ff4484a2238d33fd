"""95% bootstrap intervals, resampling images."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from evaluation.scores import METRICS, Average, summarise, weighted
from evaluation.tally import Floats, Tally, mark

RESAMPLES = 2000
BATCH = 500  # resamples held in memory at once


@dataclass(frozen=True)
class Intervals:
    """(low, high) for each metric; `reason` says why any of them is None."""

    precision: tuple[float, float] | None
    recall: tuple[float, float] | None
    f: tuple[float, float] | None
    reason: str | None = None


def interval(
    ranked: Sequence[Sequence[str] | None],
    golds: Sequence[Set[str]],
    k: int,
    average: Average = "micro",
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Intervals:
    """The intervals around `score(ranked, golds, k, average)`."""
    return intervals([mark(ranked, golds).at(k)], average, resamples=resamples, seed=seed)[0]


def intervals(
    tallies: Sequence[Tally],
    average: Average = "micro",
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> list[Intervals]:
    """Percentile intervals for each tally, which do not depend on the others in the list."""
    samples: list[list[Floats]] = [[] for _ in tallies]
    for size in {len(tally) for tally in tallies} - {0, 1}:
        generator = np.random.default_rng(seed)
        for start in range(0, resamples, BATCH):
            drawn = generator.integers(size, size=(min(BATCH, resamples - start), size))
            # Each resample is a row that counts how often each item was drawn.
            weights = np.array([np.bincount(row, minlength=size) for row in drawn], np.float64)
            for tally, batches in zip(tallies, samples, strict=True):
                if len(tally) == size:
                    batches.append(weighted(tally, average, weights))
    return [_percentiles(tally, average, own) for tally, own in zip(tallies, samples, strict=True)]


def _percentiles(tally: Tally, average: Average, batches: list[Floats]) -> Intervals:
    if not batches:
        return Intervals(None, None, None, "an interval needs at least two items")
    samples = np.concatenate(batches)
    if average == "word":
        # A resample lacks a third of the images and with them many rare words, which are the hard
        # ones. Left where they fall, the percentiles can lie wholly above the score itself.
        estimate = weighted(tally, average, np.ones((1, len(tally))))
        samples = np.clip(samples - np.median(samples, axis=0) + estimate, 0, 1)
    bounds = np.percentile(samples, [2.5, 97.5], axis=0).T.tolist()
    point = summarise(tally, average)
    precision, recall, f = (
        None if getattr(point, metric) is None else (low, high)
        for metric, (low, high) in zip(METRICS, bounds, strict=True)
    )
    return Intervals(precision, recall, f, point.reason)
