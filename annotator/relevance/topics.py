"""The LDA re-ranker: which words indicate a page's main topics."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import digamma

TOPICS = 20
MAIN_TOPICS = 3
OFF_TOPIC_BELOW = 0.1
"""A word's probability in the main topics, over that in the collection. The paper gives no rule."""
_PRIOR = 1 / TOPICS
_TRAINING_PASSES = 15
_MOST_STEPS = 100
_SETTLED = 1e-3


def fit_topics(counts: csr_array, seed: int) -> NDArray[np.float64]:
    """Each topic's pseudo-count of each word, from each document's count of each word."""
    if not counts.nnz:
        return np.full((TOPICS, counts.shape[1]), _PRIOR)
    # scikit-learn is slow to import, and annotating does not need it.
    from sklearn.decomposition import LatentDirichletAllocation

    lda = LatentDirichletAllocation(
        TOPICS, doc_topic_prior=_PRIOR, max_iter=_TRAINING_PASSES, random_state=seed % 2**32
    )
    pseudo_counts: NDArray[np.float64] = lda.fit(counts).components_
    return pseudo_counts


class Topics:
    def __init__(self, pseudo_counts: NDArray[np.float64]) -> None:
        totals = pseudo_counts.sum(axis=1, keepdims=True)
        self._word_given_topic = pseudo_counts / totals
        self._word_overall = pseudo_counts.sum(axis=0) / totals.sum()
        self._expected = np.exp(digamma(pseudo_counts) - digamma(totals))

    def mixture(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        """A document's topic shares, by variational inference (Blei et al. 2003, Figure 6)."""
        present = np.flatnonzero(counts)
        expected, counts = self._expected[:, present], counts[present]
        gamma = np.ones(len(expected))
        for _ in range(_MOST_STEPS):
            phi = expected * np.exp(digamma(gamma))[:, np.newaxis]
            previous, gamma = gamma, _PRIOR + (phi / phi.sum(axis=0) * counts).sum(axis=1)
            if np.abs(gamma - previous).mean() < _SETTLED:
                break
        shares: NDArray[np.float64] = gamma / gamma.sum()
        return shares

    def off_topic(self, counts: NDArray[np.float64]) -> NDArray[np.bool_]:
        """For each word: is it far rarer in the document's main topics than in the collection?"""
        if not counts.any():
            return np.zeros(len(counts), dtype=np.bool_)
        shares = self.mixture(counts)
        main = np.argsort(-shares, kind="stable")[:MAIN_TOPICS]
        in_main = np.average(self._word_given_topic[main], axis=0, weights=shares[main])
        rarer: NDArray[np.bool_] = in_main < OFF_TOPIC_BELOW * self._word_overall
        return rarer
