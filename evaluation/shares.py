"""Shares that are counted image by image. They take the intervals and test of micro precision."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from evaluation.bootstrap import intervals
from evaluation.randomisation import SWAPS, randomisation_tests, terms
from evaluation.scores import ratio
from evaluation.significance import ROUNDING, holm
from evaluation.tally import Flags, Floats, Integers, Tally

Key = TypeVar("Key", bound=Hashable)
LEVEL, POWER, LEAST_GAP = 0.05, 0.8, 0.02


@dataclass(frozen=True, eq=False)
class Share:
    parts: Integers
    wholes: Integers
    counted: Flags
    """The images that were asked about. Two shares that are compared have the same."""

    @property
    def value(self) -> float | None:
        return float(self.parts.sum() / self.wholes.sum()) if self.wholes.any() else None

    @property
    def each(self) -> Floats:
        return ratio(self.parts.astype(np.float64), self.wholes.astype(np.float64))

    @cached_property
    def tally(self) -> Tally:
        """As a run that proposed each image's whole, and got its part right."""
        item = np.repeat(np.arange(len(self.wholes)), self.wholes)
        place = np.arange(len(item)) - (self.wholes.cumsum() - self.wholes)[item]
        gold = sparse.csr_array(np.ones((len(self.wholes), 1)))
        return Tally(self.counted, gold, item, place + 1, 0 * item, place < self.parts[item])


def share_intervals(shares: Mapping[Key, Share]) -> dict[Key, tuple[float, float] | None]:
    """95% intervals, from resampling the images."""
    found = {}
    resampled = intervals([share.tally for share in shares.values()])
    for (key, share), each in zip(shares.items(), resampled, strict=True):
        found[key] = each.precision
        # Resampling would claim certainty. This is Clopper and Pearson's bound, on the images.
        if each.precision and share.value in (0, 1):
            bound = (LEVEL / 2) ** (1 / len(share.tally))
            found[key] = (bound, 1.0) if share.value else (0.0, 1 - bound)
    return found


class Tested(NamedTuple):
    holm: float
    images_to_tell: int | None
    """To find this gap, or `LEAST_GAP`, four times in five. None if no image differs."""


def differences(pairs: Mapping[Key, tuple[Share, Share]]) -> dict[Key, Tested]:
    """The paired test of each, with Holm's correction over them all."""
    names = {share: str(n) for n, share in enumerate(s for pair in pairs.values() for s in pair)}
    named = {key: (names[first], names[second]) for key, (first, second) in pairs.items()}
    tallies = {name: share.tally for share, name in names.items()}
    # With 40 swaps for each test, the least corrected p-value is 0.025.
    swaps = max(SWAPS, 40 * len(pairs))
    tests = randomisation_tests(tallies, pairs=list(named.values()), swaps=swaps)
    adjusted = holm({key: tests[named[key]]["precision"].p for key in pairs})
    return {key: Tested(adjusted[key] or 1, _to_tell(*pairs[key], len(pairs))) for key in pairs}


def _to_tell(first: Share, second: Share, tests: int) -> int | None:
    each = terms(first.tally, second.tally, "micro")[:, 0]
    if np.abs(each).max() < ROUNDING:
        return None
    errors = ndtri(1 - LEVEL / 2 / tests) + ndtri(POWER)
    growth = errors**2 * (each**2).sum() / max(abs(each.sum()), LEAST_GAP) ** 2
    return max(ceil(growth * len(each)), len(each) + 1)
