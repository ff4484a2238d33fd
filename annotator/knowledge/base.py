"""A loaded knowledge base."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotator.knowledge.build import default_folder
from annotator.knowledge.shelf import Ids, Shelf, common
from annotator.systems.base import Progress

Matrix = NDArray[np.float64]

ARTICLES_SAMPLED = 2000
"""Co-occurrence is exact for a word in this many articles or fewer, and sampled for the rest."""

_WORD_BREAK = re.compile(r"[ -]")


class Knowledge:
    """One or more built folders, read as one. Every method takes keywords in normal form."""

    def __init__(self, *folders: Path) -> None:
        self._shelves = [Shelf(folder) for folder in folders]
        contents = " ".join(shelf.manifest.sha256 for shelf in self._shelves)
        self.fingerprint = hashlib.sha256(contents.encode()).hexdigest()[:12]
        """The same for the same content, wherever and whenever it was built."""
        self._known_idf = lru_cache(maxsize=100_000)(self._idf)

    def idf(self, keyword: str) -> float:
        """From the last folder that has a frequency list. A phrase has its rarest word's."""
        return self._known_idf(keyword)

    def relatedness(self, keywords: Sequence[str], others: Sequence[str] | None = None) -> Matrix:
        """The ESA cosine of each keyword (rows) with each of `others`, or else with each keyword.

        The folders' vectors stand side by side, so for words that all of them know this is the mean
        of their cosines. A word that none knows has 0 with every word, itself included.
        """
        both = [*keywords, *(others or ())]
        rows = slice(len(keywords))
        columns = rows if others is None else slice(len(keywords), None)
        products = np.zeros((len(both[rows]), len(both[columns])))
        if not products.size:
            return products
        known_to = np.zeros(len(both))
        for shelf in self._shelves:
            concepts, weights = zip(*map(shelf.vector, both), strict=True)
            vectors = _rows(concepts, np.concatenate(weights))
            products += (vectors[rows] @ vectors[columns].T).toarray()
            known_to += [len(ids) > 0 for ids in concepts]
        lengths = np.sqrt(np.maximum(known_to, 1))
        cosines: Matrix = products / np.outer(lengths[rows], lengths[columns])
        return cosines

    def inference(self, keywords: Sequence[str]) -> Matrix:
        """Cij / Ci: the share of the articles with keyword i (rows) that also have keyword j."""
        together, alone = np.zeros((len(keywords), len(keywords))), np.zeros(len(keywords))
        if not keywords:
            return together
        for shelf in self._shelves:
            lists = [shelf.articles(keyword) for keyword in keywords]
            together += _shared_counts(lists)
            alone += [len(ids) for ids in lists]
        return together / np.maximum(alone, 1)[:, None]

    def _idf(self, keyword: str) -> float:
        for shelf in reversed(self._shelves):
            if (rarest := shelf.manifest.rarest_idf) is not None:
                if (listed := shelf.idf(keyword)) is not None:
                    return listed
                words = [word for word in _WORD_BREAK.split(keyword) if word and word != keyword]
                return max(map(self.idf, words), default=rarest)
        raise LookupError("None of these knowledge bases has a frequency list.")


def load_knowledge(folder: Path | None = None, progress: Progress | None = None) -> Knowledge:
    """The default knowledge base, joined with the one in `folder` if that is given.

    The default builds itself on first use, and tells `progress` how far it is.
    """
    default = default_folder(progress)
    return _default(default) if folder is None else Knowledge(default, folder)


_default = lru_cache(maxsize=1)(Knowledge)


def _shared_counts(lists: list[Ids]) -> Matrix:
    """How many ids each two lists share. Sampling bounds the work on a corpus of any size."""
    samples = [ids[:: max(1, -(-len(ids) // ARTICLES_SAMPLED))] for ids in lists]
    if sum(map(len, lists)) > 2 * sum(map(len, samples)):
        sampled = np.unique(np.concatenate(samples))
        reachable = [common(ids, sampled) for ids in lists]
    else:
        reachable = lists
    members = _rows([*samples, *reachable])
    counts: Matrix = (members[: len(lists)] @ members[len(lists) :].T).toarray()
    scales = [len(ids) / max(len(sample), 1) for ids, sample in zip(lists, samples, strict=True)]
    return counts * np.array(scales)[:, None]


def _rows(lists: Sequence[Ids], weights: Matrix | None = None) -> csr_array:
    """A sparse matrix with a row for each list, holding its weights, or else ones."""
    columns = np.concatenate(lists).astype(np.int64)
    # Transposing takes memory for every column, and all of Wikipedia has tens of millions.
    if columns.max(initial=0) > 10 * len(columns):
        columns = np.unique(columns, return_inverse=True)[1]
    starts = np.cumsum([0, *map(len, lists)])
    values = np.ones(len(columns)) if weights is None else weights
    return csr_array((values, columns, starts), shape=(len(lists), columns.max(initial=0) + 1))
