"""A loaded knowledge base."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from annotator import Progress, quiet
from annotator.knowledge.build import write_default
from annotator.knowledge.manifest import FORMAT
from annotator.knowledge.shelf import Index
from annotator.knowledge.vectors import Matrix, dot_products, shared_counts
from annotator.text.building import built_once

_WORD_BREAK = re.compile(r"[ -]")


class Knowledge:
    """One or more built folders, read as one. Every method takes keywords in normal form."""

    def __init__(self, *folders: Path) -> None:
        self._indexes = [Index(folder) for folder in folders]
        contents = " ".join(index.manifest.sha256 for index in self._indexes)
        self.fingerprint = hashlib.sha256(contents.encode()).hexdigest()[:12]
        """The same for the same content, wherever and whenever it was built."""
        self.idf = lru_cache(maxsize=100_000)(self._idf)

    def relatedness(self, keywords: Sequence[str], others: Sequence[str] | None = None) -> Matrix:
        """The ESA cosine of each keyword (rows) with each of `others`, or else with each keyword.

        The folders' vectors stand side by side, so for words that all of them know this is the mean
        of their cosines. A word that none knows has 0 with every word, itself included.
        """
        others = keywords if others is None else others
        products = np.zeros((len(keywords), len(others)))
        if not products.size:
            return products
        # Each folder that knows a word adds 1 to the squared length of its vector.
        row_squares, column_squares = np.zeros(len(keywords)), np.zeros(len(others))
        for index in self._indexes:
            rows, columns = list(map(index.vector, keywords)), list(map(index.vector, others))
            products += dot_products(rows, columns)
            row_squares += [len(row.ids) > 0 for row in rows]
            column_squares += [len(column.ids) > 0 for column in columns]
        cosines: Matrix = products / np.sqrt(np.outer(row_squares, column_squares).clip(min=1))
        return cosines

    def inference(self, keywords: Sequence[str]) -> Matrix:
        """Cij / Ci: the share of the articles with keyword i (rows) that also have keyword j."""
        together, alone = np.zeros((len(keywords), len(keywords))), np.zeros(len(keywords))
        if not keywords:
            return together
        for index in self._indexes:
            lists = [index.articles(keyword) for keyword in keywords]
            together += shared_counts(lists)
            alone += [len(ids) for ids in lists]
        return together / np.maximum(alone, 1)[:, None]

    def _idf(self, keyword: str) -> float:
        """From the last folder that has a frequency list. A phrase has its rarest word's."""
        for index in reversed(self._indexes):
            if (rarest := index.manifest.rarest_idf) is not None:
                if (listed := index.idf(keyword)) is not None:
                    return listed
                words = [word for word in _WORD_BREAK.split(keyword) if word and word != keyword]
                return max(map(self.idf, words), default=rarest)
        raise LookupError("None of these knowledge bases has a frequency list.")


def load_knowledge(folder: Path | None = None, progress: Progress | None = None) -> Knowledge:
    """The default knowledge base, joined with the one in `folder` if that is given.

    The default builds itself on first use, and tells `progress` how far it is.
    """
    default = built_once(f"knowledge-{FORMAT}", partial(write_default, report=progress or quiet))
    return _default(default) if folder is None else Knowledge(default, folder)


_default = lru_cache(maxsize=1)(Knowledge)
