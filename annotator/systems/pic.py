"""Picturable cues (Leong & Mihalcea 2009, section 4.4)."""

from functools import lru_cache

import numpy as np

from annotator.document import Document, Ranking
from annotator.knowledge import PICTURE_WORDS, Knowledge
from annotator.systems.base import TEXT, Parameter, Setup, System, best_first
from annotator.systems.tfidf import words_to_compare

THRESHOLD = Parameter(
    0.95, "A word joins the picturable seeds when its ESA score is above this.", least=0, most=1
)


@lru_cache(maxsize=1)
def scores(words: tuple[str, ...], knowledge: Knowledge, threshold: float) -> dict[str, float]:
    """Each word's highest ESA score to a seed, once every word above the threshold is a seed."""
    best = knowledge.relatedness(words, PICTURE_WORDS).max(axis=1).round(9)
    is_seed = np.array([word in PICTURE_WORDS for word in words], dtype=bool)
    while len(joining := np.flatnonzero((best > threshold) & ~is_seed)):
        is_seed[joining] = True
        cosines = knowledge.relatedness(words, [words[row] for row in joining])
        # Its likeness to itself would put every new seed level with the words that people chose.
        cosines[joining, range(len(joining))] = 0
        best = np.maximum(best, cosines.max(axis=1).round(9))
    return dict(zip(words, best.tolist(), strict=True))


def rank(document: Document, setup: Setup) -> Ranking:
    threshold = SYSTEM.settings(setup.parameters)["threshold"]
    return best_first(scores(words_to_compare(document, setup), setup.knowledge, threshold))


SYSTEM: System = System(
    "pic",
    "The words nearest in meaning to things that can be pictured.",
    rank,
    parameters={"threshold": THRESHOLD},
    reads=TEXT,
)
