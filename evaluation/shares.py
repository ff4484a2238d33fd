"""Shares that are counted image by image, their intervals, and tests of their differences.

Where people counted a random sample of the images and a judge counted all, the two are combined by
PPI++ (Angelopoulos, Duchi and Zrnic 2023). benchmarks/correction.md has the method and its level.
"""

from bisect import bisect_left
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log2
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from scipy.special import betaincinv, nctdtrit, ndtri, stdtr, stdtrit

from evaluation.randomisation import SWAPS, allowance, randomisation_tests, terms
from evaluation.scores import ratio
from evaluation.significance import ROUNDING, holm
from evaluation.tally import Flags, Floats, Integers, Tally

Key = TypeVar("Key", bound=Hashable)
LEVEL, POWER, LEAST_GAP = 0.05, 0.8, 0.02
LEAST_SAMPLE = 30
NEARLY_AS_WIDE = 1.25
UNSEEN_CLUSTER = 0.25
"""Rare words may come in clusters that a sample misses, so this much of one is assumed."""


class Correction(NamedTuple):
    """What a judge does to a mean. A variance is that of one image."""

    shift: float
    variance: float
    unexplained: float
    """The variance that is left once the judge is known."""
    outlier: float
    """The square of the judge's typical large error, beyond what normal errors would give."""
    longest: float
    """The square of its error if it were wrong on every word of a long image."""
    images: int

    def left_at(self, sample: int) -> float:
        """The unexplained variance, for a sample that may have missed rare, large errors.

        It is charged with two more outliers, and with one whole image at least, but only until
        people alone would do as well.
        """
        feared = max(self.unexplained + 2 * self.outlier / sample, self.longest / sample)
        return max(self.unexplained, min(self.variance, feared))

    def variance_at(self, sample: int) -> float:
        """That of the corrected mean, times the size of the sample."""
        left = self.left_at(sample)
        return left + (self.variance - left) * sample / self.images


def correction(people: Floats, judge: Floats, like: "Share") -> Correction:
    """From each image's residuals. The judge's weight is tuned, from 0 to 1, as in PPI++."""
    size, images = like.size, len(like.counted)
    ours, its = people[like.counted], judge[like.counted]
    slope = max(float(ours @ its / size / (judge.var(ddof=1) + ROUNDING**2)), 0)
    slope /= max(1, slope * (images - size) / images)
    squares = (ours - slope * (its - its.mean())) ** 2
    return Correction(
        shift=float(-slope * its.mean()),
        variance=ours.var(ddof=1),
        # Tuning the weight on the sample uses up a second degree of freedom.
        unexplained=squares.sum() / (size - 2 if slope else size - 1),
        outlier=max(squares @ squares / (squares.sum() + ROUNDING) - 3 * squares.mean(), 0),
        longest=like.uneven**2,
        images=images,
    )


@dataclass(frozen=True, eq=False)
class Share:
    parts: Integers
    wholes: Integers
    counted: Flags
    """The images that were asked about. Two shares that are compared have the same."""
    judge: "Share | None" = None
    """A judge's counts, if `counted` is a random sample that is to correct them."""

    @cached_property
    def value(self) -> float | None:
        """As it was counted, whatever a judge says."""
        return float(self.parts.sum() / self.wholes.sum()) if self.wholes.any() else None

    @property
    def each(self) -> Floats:
        return ratio(self.parts.astype(np.float64), self.wholes.astype(np.float64))

    @cached_property
    def size(self) -> int:
        return int(self.counted.sum())

    @cached_property
    def uneven(self) -> float:
        """The length of the image that a typical word is in, over the average length."""
        return float(self.size * (self.wholes**2).sum() / max(self.wholes.sum(), 1) ** 2)

    @cached_property
    def residuals(self) -> Floats:
        """How far each image pulls the share, in images of average length."""
        pull: Floats = self.parts - (self.value or 0.0) * self.wholes
        return pull * self.size / max(int(self.wholes.sum()), 1)

    @cached_property
    def tally(self) -> Tally:
        """As a run that proposed each image's whole, and got its part right."""
        item = np.repeat(np.arange(len(self.wholes)), self.wholes)
        place = np.arange(len(item)) - (self.wholes.cumsum() - self.wholes)[item]
        gold = sparse.csr_array(np.ones((len(self.wholes), 1)))
        return Tally(self.counted, gold, item, place + 1, 0 * item, place < self.parts[item])

    @cached_property
    def corrected(self) -> Correction:
        judge = self.judge.residuals if self.judge else np.zeros(len(self.counted))
        return correction(self.residuals, judge, self)

    @property
    def estimate(self) -> float | None:
        if self.value is None or not self.judge:
            return self.value
        return min(max(self.value + self.corrected.shift, 0.0), 1.0)

    @property
    def interval(self) -> tuple[float, float] | None:
        """At 95%. None without two images."""
        if (share := self.estimate) is None or self.size < 2:
            return None
        return self._bounds(share, self.size)

    def _bounds(self, share: float, size: int) -> tuple[float, float]:
        """Clopper and Pearson's, on the effective number of trials (Korn and Graubard 1998)."""
        caution = (stdtrit(max(size / self.uneven - 1, 1), LEVEL / 2) / ndtri(LEVEL / 2)) ** 2
        squares = size * self.corrected.variance_at(size) * caution + UNSEEN_CLUSTER * self.uneven
        trials = size * (size * share * (1 - share) + UNSEEN_CLUSTER) / squares
        hits, misses = trials * share, trials * (1 - share)
        low = betaincinv(hits, misses + 1, LEVEL / 2) if hits else 0
        return float(low), float(betaincinv(hits + 1, misses, 1 - LEVEL / 2) if misses else 1)

    def sample_enough(self) -> int:
        """The least sample whose interval is nearly as narrow as if people counted every image."""

        def width(size: int) -> float:
            low, high = self._bounds(self.estimate or 0, size)
            return high - low

        most = NEARLY_AS_WIDE * width(len(self.counted))
        sizes = range(len(self.counted))
        return bisect_left(sizes, True, LEAST_SAMPLE, key=lambda size: width(size) <= most)

    def share_enough(self) -> float:
        """The same, as a share of a far larger study."""
        left = self.corrected.left_at(self.size) + ROUNDING
        return float(left / (left + (NEARLY_AS_WIDE**2 - 1) * max(self.corrected.variance, left)))


def _corrected(first: Share, second: Share) -> Correction | None:
    if not first.judge or not second.judge:
        return None
    judge = first.judge.residuals - second.judge.residuals
    return correction(first.residuals - second.residuals, judge, first)


def lead(first: Share, second: Share) -> float:
    """The first less the second, corrected image by image if a judge counted both."""
    found = _corrected(first, second)
    return (first.value or 0) - (second.value or 0) + (found.shift if found else 0)


class Tested(NamedTuple):
    holm: float
    images_to_tell: int | None
    """For people to count, to find this gap or `LEAST_GAP` four times in five. None with no gap."""
    spread: float
    """The standard deviation of an image's difference."""


def differences(pairs: Mapping[Key, tuple[Share, Share]]) -> dict[Key, Tested]:
    """The paired test of each, with Holm's correction over them all."""
    p = {key: _corrected_p(*pair) for key, pair in pairs.items()}
    names = {share: str(n) for n, share in enumerate(s for pair in pairs.values() for s in pair)}
    named = {key: (names[a], names[b]) for key, (a, b) in pairs.items() if p[key] is None}
    if named:
        tallies = {name: share.tally for share, name in names.items()}
        # With 40 swaps for each test, the least corrected p-value is 0.025.
        swaps = max(SWAPS, 40 * len(pairs))
        tests = randomisation_tests(tallies, pairs=list(named.values()), swaps=swaps)
        p |= {key: tests[pair]["precision"].p for key, pair in named.items()}
    return {key: _tested(*pairs[key], adjusted, len(pairs)) for key, adjusted in holm(p).items()}


def _corrected_p(first: Share, second: Share) -> float | None:
    """A t-test, on the part of the randomisation test's variance that the judge leaves."""
    if not (found := _corrected(first, second)) or found.variance < ROUNDING:
        return None
    swapped = np.linalg.norm(terms(first.tally, second.tally, "micro")[:, 0])
    error = swapped / allowance(first.tally, second.tally, "micro")[0]
    error *= np.sqrt(found.variance_at(first.size) / found.variance)
    return float(2 * stdtr(first.size - 2, -abs(lead(first, second)) / error))


def images_needed(gap: float, spread: float, measured_on: int, tests: int) -> int:
    """To find `gap` four times in five, as the first of so many tests under Holm's correction.

    `spread` is the standard deviation of an image's difference, as `measured_on` images gave it.
    The noncentral t allows for its error. Few images have few swaps, and benchmarks/plan.py chose
    the term for that; n of them give no p-value under 2 / 2^n.
    """
    bar = ndtri(1 - LEVEL / tests / 2)
    errors = nctdtrit(max(measured_on - 1, 1), bar, POWER)
    images = float((errors * spread / gap) ** 2 + 0.8 * bar**2)
    return ceil(max(images, log2(2 * tests / LEVEL)))


def _tested(first: Share, second: Share, p: float | None, tests: int) -> Tested:
    each = terms(first.tally, second.tally, "micro")[:, 0]
    if p is None or np.abs(each).max() < ROUNDING:
        return Tested(1, None, 0)
    spread = float(len(each) * each.std(ddof=1)) if len(each) > 1 else 0
    needed = images_needed(max(abs(lead(first, second)), LEAST_GAP), spread, len(each), tests)
    if (found := _corrected(first, second)) and needed < found.images:
        most = found.variance / needed
        sizes = range(len(each), needed)
        needed = next((n for n in sizes if found.variance_at(n) / n < most), needed)
    return Tested(p, max(needed, len(each) + 1), spread)
