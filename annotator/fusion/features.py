"""A page's candidate words, and a row of features for each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.fusion import cues
from annotator.fusion._descriptions import Description
from annotator.fusion.gallery import Gallery, Matches
from annotator.fusion.grammar import grammar_cues
from annotator.fusion.memory import Memory, Recollection
from annotator.fusion.parameters import Settings
from annotator.fusion.reading import Reading
from annotator.fusion.table import Floats
from annotator.systems.base import Setup, strongest

_CUES = {
    "systems": cues.system_cues,
    "position": cues.position_cues,
    "grammar": grammar_cues,
    "wordnet": cues.meaning_cues,
}
_SUGGESTIONS = 30
"""Candidates from each source beyond the page."""


@dataclass(frozen=True, eq=False)
class Page:
    reading: Reading
    image: Floats | None
    """Its SigLIP vector, for `fusion-vision`."""
    description: Description | None = None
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
    sources: list[Recollection | Matches | Description] = []
    if settings["memory"]:
        sources.append(memory.recall(reading))
    if gallery and page.image is not None:
        if settings["siglip"]:
            sources.append(gallery.match(reading, page.image, settings))
        if settings["neighbours"]:
            sources.append(gallery.recall(reading, page.image))
    if page.description:
        sources.append(page.description)

    proposed = list(reading.nearness)
    if settings["beyond_page"]:
        proposed += [word for source in sources for word in source.suggestions(_SUGGESTIONS)]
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
    return Rows(words, list(columns), np.array(list(columns.values()), dtype=np.float32).T)
