"""Training pages, and the rows that a ranker learns from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.fusion.features import Page, Rows, describe
from annotator.fusion.gallery import Gallery
from annotator.fusion.memory import Memory
from annotator.fusion.parameters import Settings
from annotator.systems.base import Setup
from annotator.vision.embeddings import Embeddings


@dataclass(frozen=True, eq=False)
class Labelled:
    page: Page
    keywords: frozenset[str]

    @property
    def sha256(self) -> str:
        picture = self.page.reading.document.picture
        return picture.sha256 if picture else ""


def remember(
    items: Sequence[Labelled], embeddings: Embeddings | None
) -> tuple[Memory, Gallery | None]:
    memory = Memory.of([item.page.reading for item in items], [item.keywords for item in items])
    if embeddings is None:
        return memory, None
    images = np.array([item.page.image for item in items])
    return memory, Gallery(memory, images, [item.sha256 for item in items], embeddings)


def cross_fitted(
    items: Sequence[Labelled],
    folds: Sequence[int],
    embeddings: Embeddings | None,
    setup: Setup,
    settings: Settings,
    copies: Mapping[Labelled, Page] | None = None,
) -> Iterator[tuple[Labelled, Rows]]:
    """Each item's candidates and features, from a memory of the other folds alone (rule 8).

    An item with a copy comes a second time, with that page's rows.
    """
    dealt = list(zip(items, folds, strict=True))
    for held_out in sorted(set(folds)):
        memory, gallery = remember([item for item, fold in dealt if fold != held_out], embeddings)
        for item, fold in dealt:
            if fold == held_out:
                yield item, describe(item.page, memory, gallery, setup, settings)
                if copies and item in copies:
                    yield item, describe(copies[item], memory, gallery, setup, settings)
