"""Dividing training pages so that none gets features from its own keywords (rule 8)."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from annotator.document import Document
from annotator.fusion.table import Floats, Table
from annotator.text.spelling import fold
from annotator.text.tokens import WORD, paragraphs

FOLDS = 10

_SHARED_TEXT = 0.5
"""Of the shorter page. A footer that every page carries must not make them all one."""
_SAME_IMAGE = 0.95
"""The cosine from which two images are one, rescaled or saved again."""


def kin_groups(documents: Sequence[Document], images: Floats | None = None) -> list[int]:
    """A number for each page, the same for pages linked by their image or by their text."""
    pictures = Table.of([{one.picture.sha256: 1} if one.picture else {} for one in documents])
    linked = (pictures.matrix @ pictures.matrix.T).toarray() > 0

    lengths = Table.of([_paragraph_lengths(document) for document in documents]).matrix
    shared = (lengths @ lengths.sign().T).toarray()
    shorter = np.minimum.outer(shared.diagonal(), shared.diagonal())
    linked |= (shared > 0) & (shared >= _SHARED_TEXT * shorter)

    if images is not None:
        linked |= images @ images.T >= _SAME_IMAGE
    groups: list[int] = connected_components(sparse.csr_array(linked), directed=False)[1].tolist()
    return groups


def deal(groups: Sequence[int], seed: int) -> list[int]:
    """A fold for each page. A group stays whole, and the folds are about equal in size."""
    sizes = Counter(groups)
    order = sorted(sizes)
    random.Random(seed).shuffle(order)
    filled = [0] * FOLDS
    fold_of = {}
    for group in sorted(order, key=lambda group: -sizes[group]):
        fold_of[group] = filled.index(min(filled))
        filled[fold_of[group]] += sizes[group]
    return [fold_of[group] for group in groups]


def _paragraph_lengths(document: Document) -> dict[str, int]:
    text = (WORD.findall(fold(paragraph)) for paragraph in paragraphs(document.text))
    return {" ".join(words): len(words) for words in text if words}
