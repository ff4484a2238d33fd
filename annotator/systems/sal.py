"""Saliency (Leong & Mihalcea 2009, section 4.3)."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from annotator.document import Document, Ranking
from annotator.knowledge import Knowledge
from annotator.systems.base import TEXT, Setup, System, best_first
from annotator.systems.tfidf import esa_cosines, words_to_compare

DAMPING = 0.85
ROUNDS = 150
"""The error shrinks by the damping in each round, which leaves under 1e-10 of it."""


@lru_cache(maxsize=1)
def scores(words: tuple[str, ...], knowledge: Knowledge) -> dict[str, float]:
    """Weighted TextRank over equation 2: DSim(i, j) = Cij / Ci · ESA(i, j).

    The top word "must infer some or all of the words in the text", so each word shares its rank
    among the words that infer it: rank flows against the edges.
    """
    dsim = knowledge.inference(words) * esa_cosines(words, knowledge)
    np.fill_diagonal(dsim, 0)
    inferred = dsim.sum(axis=0)
    # A sparse product adds in one order, whatever the number of threads (rule 9).
    shares = csr_array(dsim / np.where(inferred > 0, inferred, 1))
    ranks = np.ones(len(words))
    for _ in range(ROUNDS):
        ranks = 1 - DAMPING + DAMPING * (shares @ ranks)
    return dict(zip(words, ranks.round(9).tolist(), strict=True))


def rank(document: Document, setup: Setup) -> Ranking:
    return best_first(scores(words_to_compare(document, setup), setup.knowledge))


SYSTEM = System(
    "sal", "Specific words that bring the page's other words to mind.", rank, reads=TEXT
)
