"""The training pages as arrays, with their LDA topics: the model has no other parameters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import digamma

from annotator.document import Document
from annotator.model import Arrays
from annotator.relevance import Options
from annotator.systems.base import CannotLearn, Setup
from annotator.vision.regions import region_features

Floats = NDArray[np.floating[Any]]
BEST_WORDS = 100


@dataclass(frozen=True, eq=False)
class Page:
    counts: Mapping[str, int]
    """Each word of the document, title included, with its number of occurrences."""
    best_words: tuple[str, ...]
    """Those of highest tf·idf, which join the vocabulary when this page is annotated."""
    regions: Floats | None

    @property
    def length(self) -> int:
        return sum(self.counts.values())


def read_page(document: Document, setup: Setup, options: Options) -> Page:
    found = setup.candidates(document)
    counts = Counter(found.title)
    counts.update({word: candidate.count for word, candidate in found.words.items()})
    best = []
    if options.document:
        best = sorted(counts, key=lambda word: -counts[word] * setup.knowledge.idf(word))
    regions = region_features(document.picture) if options.image and document.picture else None
    return Page(counts, tuple(best[:BEST_WORDS]), regions)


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


@dataclass(frozen=True)
class Captioned:
    sha256: str
    page: Page
    caption: frozenset[str]


def fit(train: Sequence[Captioned], options: Options, seed: int) -> Arrays:
    seen: Counter[str] = Counter()
    for item in train:
        seen.update(item.caption)
        seen.update(item.page.counts)
    words = sorted(word for word, count in seen.items() if count >= options.cutoff)
    columns = {word: column for column, word in enumerate(words)}
    captions = _table([dict.fromkeys(item.caption, 1) for item in train], columns)
    if not captions.nnz:
        raise CannotLearn(
            f"No word of the training captions is seen {options.cutoff} times or more. "
            "Add training items, or lower the setting “cutoff”."
        )
    arrays = {"words": np.array(words), "hashes": np.array([item.sha256 for item in train])}
    arrays |= _pack("captions", captions)
    documents = _table([item.page.counts for item in train], columns)
    if options.document:
        arrays |= _pack("documents", documents)
        arrays["document_lengths"] = np.array([item.page.length for item in train])
    if options.lda:
        arrays["topics"] = fit_topics(documents, seed)
    if options.image:
        arrays |= _standardised(np.array([item.page.regions for item in train]))
    return arrays


def unpack(name: str, arrays: Arrays) -> csr_array:
    """A table of counts, with a row for each training item and a column for each word."""
    parts = arrays[f"{name}_counts"], arrays[f"{name}_columns"], arrays[f"{name}_rows"]
    return csr_array(parts, shape=(len(arrays["hashes"]), len(arrays["words"])), dtype=np.float64)


def _pack(name: str, table: csr_array) -> dict[str, NDArray[Any]]:
    parts = {"counts": table.data, "columns": table.indices, "rows": table.indptr}
    return {f"{name}_{part}": array for part, array in parts.items()}


def _table(rows: Sequence[Mapping[str, int]], columns: Mapping[str, int]) -> csr_array:
    known = [sorted(row.keys() & columns.keys()) for row in rows]
    counts = [row[word] for row, words in zip(rows, known, strict=True) for word in words]
    indices = [columns[word] for words in known for word in words]
    starts = [0, *accumulate(map(len, known))]
    return csr_array((counts, indices, starts), shape=(len(rows), len(columns)), dtype=np.int32)


def _standardised(regions: Floats) -> dict[str, NDArray[Any]]:
    mean = regions.mean(axis=(0, 1), dtype=np.float64).astype(regions.dtype)
    deviation = regions.std(axis=(0, 1), dtype=np.float64).astype(regions.dtype)
    # A feature that never varies differs only by rounding, which must not be magnified.
    deviation[deviation < 1e-6] = 1
    regions -= mean
    regions /= deviation
    return {"regions": regions, "mean": mean, "deviation": deviation}
