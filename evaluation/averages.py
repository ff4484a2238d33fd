"""The three averages, each as a function of totals over items.

A resample only changes how often each item is counted, so one formula serves the score, its
interval and its significance test. Totals have a row for each resample, and every result has the
columns precision, recall and F.
"""

from typing import Literal, get_args

import numpy as np

from evaluation.tally import Floats, Tally

Average = Literal["micro", "image", "word"]
AVERAGES: tuple[Average, ...] = get_args(Average)
METRICS = ("precision", "recall", "f")


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Division in which 0/0 is 0, as in trec_eval."""
    return numerator / np.where(denominator == 0, 1, denominator)


def from_counts(counts: Floats) -> Floats:
    """P = correct/proposed, R = correct/relevant, F = 2·correct/(proposed + relevant)."""
    correct, proposed, relevant = counts.T
    columns = [
        ratio(correct, proposed),
        ratio(correct, relevant),
        ratio(2 * correct, proposed + relevant),
    ]
    return np.stack(columns, axis=-1)


def with_f(precision: Floats, recall: Floats) -> Floats:
    f = ratio(2 * precision * recall, precision + recall)
    return np.stack([precision, recall, f], axis=-1)


def per_image(tally: Tally) -> Floats:
    """Each covered item's precision, recall and F."""
    return from_counts(tally.counts)


def weighted(tally: Tally, average: Average, weights: Floats) -> Floats:
    """The average for each row of `weights`, which says how many times each item counts."""
    if average == "micro":
        return from_counts(weights @ tally.counts)
    if average == "image":
        return ratio(weights @ per_image(tally), weights.sum(axis=1, keepdims=True))
    if average == "word":
        return _word_average(tally, weights)
    raise ValueError(f"no average is called {average!r}: choose from {', '.join(AVERAGES)}")


def _word_average(tally: Tally, weights: Floats) -> Floats:
    correct, proposed, relevant = tally.word_counts
    vocabulary_size = np.count_nonzero(weights @ relevant, axis=1).astype(np.float64)
    # A word that is never right adds nothing to either sum.
    found = np.unique(correct.indices)
    hits = weights @ correct[:, found]
    precision = ratio(hits, weights @ proposed[:, found]).sum(axis=1)
    recall = ratio(hits, weights @ relevant[:, found]).sum(axis=1)
    return with_f(ratio(precision, vocabulary_size), ratio(recall, vocabulary_size))
