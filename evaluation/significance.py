"""The 2009 paper's paired t-tests and marks, and Holm's correction."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import stdtr

from evaluation.scores import METRICS, per_image
from evaluation.tally import Floats, Tally, paired

Key = TypeVar("Key", bound=Hashable)

ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """How far one run is above another, and the two-sided p-value; `reason` explains a None."""

    difference: float | None
    p: float | None
    reason: str | None = None


def t_tests(run: Tally, baseline: Tally) -> dict[str, Difference]:
    """A paired t-test for each metric, on the per-image values of the items that both cover."""
    run, baseline = paired(run, baseline)
    differences = per_image(run) - per_image(baseline)
    return {metric: _t_test(column) for metric, column in zip(METRICS, differences.T, strict=True)}


def _t_test(differences: Floats) -> Difference:
    size = len(differences)
    if not size:
        return Difference(None, None, "the two runs have no item in common")
    mean = float(differences.mean())
    if size == 1:
        return Difference(mean, None, "a t-test needs at least two items")
    if np.abs(differences).max() < ROUNDING:
        return Difference(0.0, None, "the two runs score the same on every item")
    if np.ptp(differences) < ROUNDING:
        return Difference(mean, None, "the difference is the same on every item, so t is undefined")
    # Importing `scipy.stats` for this would take as long as a whole evaluation.
    error = np.sqrt(differences.var() * (size / (size - 1)) / size)
    return Difference(mean, float(2 * stdtr(size - 1, -abs(mean / error))))


def paper_marks(doctitle: Difference | None, tfidf: Difference | None) -> str:
    """The marks of Tables 2 and 3, from a run's t-tests against the two baselines.

    ∗ is better than doctitle at p < 0.05; † better than tfidf at p < 0.05, and × at p < 0.1.
    """
    against_tfidf = "†" if _better(tfidf, 0.05) else "×" if _better(tfidf, 0.1) else ""
    return ("∗" if _better(doctitle, 0.05) else "") + against_tfidf


def _better(test: Difference | None, level: float) -> bool:
    if test is None or test.p is None or test.difference is None:
        return False
    return test.difference > 0 and test.p < level


def holm(p_values: Mapping[Key, float | None]) -> dict[Key, float | None]:
    """Holm's step-down adjustment. A test with no p-value is not one of the family."""
    family = {key: p for key, p in p_values.items() if p is not None}
    adjusted: dict[Key, float | None] = dict.fromkeys(p_values)
    floor = 0.0
    for place, key in enumerate(sorted(family, key=family.__getitem__)):
        floor = max(floor, min(1.0, (len(family) - place) * family[key]))
        adjusted[key] = floor
    return adjusted
