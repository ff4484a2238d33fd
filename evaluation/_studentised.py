"""What makes a randomisation test hold for runs that score the same but are otherwise unlike.

Swapping mixes two runs. Where one has far shorter lists, the mixtures vary less than that run
does, and an ordinary difference looks rare among them.
"""

from typing import Any

import numpy as np

from evaluation.averages import Average, from_counts, per_image, ratio, with_f
from evaluation.significance import ROUNDING
from evaluation.tally import NOT_IN_GOLD, Flags, Floats, Tally

_TYPICAL_SWAPS = 16


def terms(first: Tally, second: Tally, average: Average) -> Floats:
    """The difference in a micro or image average, as items by metrics.

    If the runs score the same, each term has a mean of 0, however long their lists are, and its
    sign can be flipped. Between lists of one length, that is the same as swapping them.
    """
    if average == "image":
        return (per_image(first) - per_image(second)) / len(first)
    pooled = _pooled(first, second)
    return _residuals(first, pooled) - _residuals(second, pooled)


def _pooled(first: Tally, second: Tally) -> Floats:
    return from_counts((first.counts + second.counts).sum(axis=0))


def _residuals(run: Tally, pooled: Floats) -> Floats:
    """How far each item takes the run's micro scores from those of both runs together."""
    correct, proposed, relevant = run.counts.T
    out_of = np.stack([proposed, relevant, (proposed + relevant) / 2], axis=1)
    return ratio(correct[:, None] - pooled * out_of, out_of.sum(axis=0))


def allowance(first: Tally, second: Tally, average: Average) -> Floats:
    """For each metric, the standard error that swaps give over the true one, and 1 at most."""
    if average == "word":
        swaps = np.zeros((1 + _TYPICAL_SWAPS, len(first.covered)), dtype=bool)
        lots = np.random.default_rng(0).random((_TYPICAL_SWAPS, len(first)))
        swaps[1:, first.covered] = lots < 0.5
        real, *mixed = _word_variances(first, second, swaps)
        swapped = np.mean(mixed, axis=0)
    else:
        each = terms(first, second, average)
        swapped = (each**2).sum(axis=0)
        # A run of short lists that had no lucky word hardly varies, and so seems surely worse.
        # This makes its variance binomial at the pooled rate, as in the test of two proportions.
        coarser = _worth(second, average) - _worth(first, average)
        real = swapped + each.sum(axis=0) * coarser * (1 - 2 * _pooled(first, second)[0])
    return np.sqrt(ratio(swapped + ROUNDING**2, np.maximum(real, swapped) + ROUNDING**2))


def _worth(run: Tally, average: Average) -> Floats:
    """What one correct word adds to each metric, on a typical item with words."""
    _, proposed, relevant = run.counts.T
    one_each = np.stack([proposed > 0, proposed, relevant], axis=1)
    if average == "image":
        scores = from_counts(one_each).mean(axis=0)
    else:
        scores = from_counts(one_each.sum(axis=0))
    return ratio(scores, one_each[:, 0].sum())


def _word_variances(first: Tally, second: Tally, swaps: Flags) -> list[Floats]:
    """After each swap, the jackknife variance of the difference in the word average, to scale."""
    entries = np.hstack(
        [
            np.stack([run.item, run.word, run.hit, np.full_like(run.item, side)])
            for side, run in enumerate((first, second))
        ]
    )
    item, word, hit, side = entries[:, entries[1] != NOT_IN_GOLD]
    recall = ratio(hit, first.word_counts[2].sum(axis=0)[word])
    variances = []
    for swapped in swaps:
        run = side ^ swapped[item]
        own = 2 * word + run
        correct, proposed = np.bincount(own, hit)[own], np.bincount(own)[own].astype(np.float64)
        precision = correct / proposed - ratio(correct - hit, proposed - 1)
        without_each: list[Any] = [
            np.bincount(run, share, 2)
            - np.bincount(2 * item + run, lost, 2 * len(swapped)).reshape(-1, 2)[first.covered]
            for share, lost in ((hit / proposed, precision), (recall, recall))
        ]
        scores = with_f(*without_each)
        variances.append((scores[:, 0] - scores[:, 1]).var(axis=0))
    return variances
