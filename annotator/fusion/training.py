"""A page's candidates and their features, which never come from its own keywords (rule 8)."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from annotator.document import Document
from annotator.fusion import Settings, cues
from annotator.fusion.gallery import Gallery, Matches, description_cues
from annotator.fusion.memory import Floats, Memory, Recollection, Table, description_of
from annotator.fusion.pages import Reading
from annotator.systems.base import Setup, strongest
from annotator.text.tokens import WORD, fold, paragraphs
from annotator.vision.embeddings import Embeddings

_CUES = {
    "systems": cues.system_cues,
    "position": cues.position_cues,
    "grammar": cues.grammar_cues,
    "wordnet": cues.meaning_cues,
}
_SUGGESTIONS = 30
"""Candidates from each source beyond the page."""


@dataclass(frozen=True, eq=False)
class Page:
    reading: Reading
    image: Floats | None
    """Its SigLIP vector, for `fusion-vision`."""
    description: list[str] | None = None
    keywords: frozenset[str] = frozenset()
    """Of a training page."""


@dataclass(frozen=True, eq=False)
class Rows:
    words: list[str]
    names: list[str]
    values: NDArray[np.float32]
    """Words by feature names."""


def describe(
    page: Page, memory: Memory, gallery: Gallery | None, setup: Setup, settings: Settings
) -> Rows:
    reading = page.reading
    sources: list[Recollection | Matches] = []
    if settings["memory"]:
        sources.append(memory.recall(reading))
    if gallery and page.image is not None:
        if settings["siglip"]:
            sources.append(gallery.match(reading, page.image, settings))
        if settings["neighbours"]:
            sources.append(gallery.recall(reading, page.image))

    proposed = list(reading.nearness)
    if settings["beyond_page"]:
        proposed += [word for source in sources for word in source.suggestions(_SUGGESTIONS)]
        proposed += (page.description or [])[:_SUGGESTIONS]
        proposed += strongest(reading.hypernyms, _SUGGESTIONS if settings["wordnet"] else 0)
    words = list(dict.fromkeys(proposed))
    if not words:
        return Rows([], [], np.empty((0, 0), dtype=np.float32))

    columns = cues.count_cues(words, reading, setup)
    for name, cue in _CUES.items():
        if settings[name]:
            columns |= cue(words, reading, setup)
    if settings["memory"]:
        columns |= memory.rate_cues(words)
    for source in sources:
        columns |= source.columns(words)
    if page.description is not None:
        columns |= description_cues(words, page.description)
    return Rows(words, list(columns), np.array(list(columns.values()), dtype=np.float32).T)


FOLDS = 10

_SHARED_TEXT = 0.5
"""Of the shorter page. A footer that every page carries must not make them all one."""
_SAME_IMAGE = 0.95
"""The cosine from which two images are one, rescaled or saved again."""


def kin_groups(documents: Sequence[Document], images: Floats | None = None) -> list[int]:
    """A number for each page, the same for pages linked by their image or by their text."""
    pictures = Table.of([{one.picture.sha256: 1} if one.picture else {} for one in documents])
    linked = (pictures.matrix @ pictures.matrix.T).toarray() > 0

    texts = ((WORD.findall(fold(each)) for each in paragraphs(one.text)) for one in documents)
    lengths = Table.of([{" ".join(w): len(w) for w in text if w} for text in texts]).matrix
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


def memory_of(pages: Sequence[Page]) -> Memory:
    return Memory(
        Table.of([dict.fromkeys(page.keywords, 1.0) for page in pages]),
        Table.of([description_of(page.reading) for page in pages]),
        Table.of([page.reading.nearness for page in pages]),
    )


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
        others = [page for page, own in dealt if own != held_out]
        memory, images = memory_of(others), np.array([page.image for page in others])
        gallery = Gallery(memory, images, embeddings) if embeddings else None
        for page, own in dealt:
            if own == held_out:
                yield page, describe(page, memory, gallery, setup, settings)
                if page in copies:
                    yield page, describe(copies[page], memory, gallery, setup, settings)
