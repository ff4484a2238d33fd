"""The rows that a ranker learns from."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from annotator.fusion.features import Page, Rows, describe
from annotator.fusion.gallery import Gallery
from annotator.fusion.memory import Memory
from annotator.fusion.parameters import Settings
from annotator.systems.base import Setup
from annotator.vision.embeddings import Embeddings


def memory_of(pages: Sequence[Page]) -> Memory:
    return Memory.of([page.reading for page in pages], [page.keywords for page in pages])


def cross_fitted(
    pages: Sequence[Page],
    folds: Sequence[int],
    embeddings: Embeddings | None,
    setup: Setup,
    settings: Settings,
    copies: Mapping[Page, Page],
) -> Iterator[tuple[Page, Rows]]:
    """Each page's candidates and features, from a memory of the other folds alone (rule 8).

    A page with a copy comes a second time, with that copy's rows.
    """
    dealt = list(zip(pages, folds, strict=True))
    for held_out in sorted(set(folds)):
        others = [page for page, fold in dealt if fold != held_out]
        memory, images = memory_of(others), np.array([page.image for page in others])
        gallery = Gallery(memory, images, embeddings) if embeddings else None
        for page, fold in dealt:
            if fold == held_out:
                yield page, describe(page, memory, gallery, setup, settings)
                if page in copies:
                    yield page, describe(copies[page], memory, gallery, setup, settings)
