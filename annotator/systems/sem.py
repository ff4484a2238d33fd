"""Semantic cloud (Leong & Mihalcea 2009, section 4.1)."""

import random
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotator.document import Document, Ranking
from annotator.knowledge import Knowledge
from annotator.systems.base import TEXT, Setup, System, best_first
from annotator.systems.tfidf import esa_cosines, words_to_compare

MOST_ROUNDS = 100


@lru_cache(maxsize=1)
def scores(
    words: tuple[str, ...], occurrences: tuple[int, ...], knowledge: Knowledge, seed: int
) -> dict[str, float]:
    """The words of the larger of two clouds, each with its ESA cosine to the cloud's centroid."""
    if len(words) < 2:
        return dict.fromkeys(words, 1.0)
    counts, cosines = np.array(occurrences), esa_cosines(words, knowledge).copy()
    np.fill_diagonal(cosines, 1)  # a word that ESA does not know is a concept of its own
    clouds, nearness = _two_clouds(csr_array(cosines), counts, random.Random(seed))
    # Of two clouds of one size, take that of the first word, which has the highest tf·idf.
    larger = max((clouds[0], 1 - clouds[0]), key=lambda cloud: counts[clouds == cloud].sum())
    return {words[row]: float(nearness[row]) for row in np.flatnonzero(clouds == larger)}


def _two_clouds(
    cosines: csr_array, counts: NDArray[np.int64], draw: random.Random
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each word's cloud and its cosine to that centroid, by k-means over all occurrences.

    scikit-learn's k-means knows only Euclidean distance and gives every tie to the first cluster,
    where the paper uses ESA's cosine and a draw.
    """
    # Only `random()` is promised to give the same numbers in every version of Python.
    start, *others = np.argsort([draw.random() for _ in counts])
    # Two starts of one topic would cut that topic in half.
    farthest = others[np.argmin(cosines[[start]].toarray()[0, others])]
    tie_break = np.array([draw.random() < 0.5 for _ in counts])
    members = np.zeros((len(counts), 2))
    members[start, 0] = members[farthest, 1] = 1
    for _ in range(MOST_ROUNDS):
        # A centroid is a sum of its members' vectors, so the words' cosines give all its products.
        products = cosines @ members
        lengths = np.sqrt((members * products).sum(axis=0))
        nearness = np.round(products / np.where(lengths > 0, lengths, 1), 9)
        first, second = nearness.T
        clouds = np.where(first == second, tie_break, second > first).astype(np.int64)
        previous, members = members, np.eye(2)[clouds] * counts[:, None]
        if np.array_equal(members, previous):
            break
    return clouds, nearness.max(axis=1)


def rank(document: Document, setup: Setup) -> Ranking:
    words = words_to_compare(document, setup)
    found = setup.candidates(document).words
    occurrences = tuple(found[word].count for word in words)
    return best_first(scores(words, occurrences, setup.knowledge, setup.seed))


SYSTEM = System("sem", "The words nearest in meaning to the page's main topic.", rank, reads=TEXT)
