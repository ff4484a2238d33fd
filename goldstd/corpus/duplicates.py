"""Noticing the same picture when it has been saved again or resized."""

import hashlib

import numpy as np
from PIL import Image

from goldstd.models import Item, Study

_SIDE = 64
_FREQUENCIES = 16
_MOST_BITS_APART = 32
_LEAST_DETAIL = 1
# The lowest frequencies of the orthonormal cosine transform (DCT-II).
_COSINES = np.cos(np.outer(range(_FREQUENCIES), np.arange(0.5, _SIDE)) * np.pi / _SIDE)
_COSINES /= np.linalg.norm(_COSINES, axis=1, keepdims=True)


def fingerprint(image: Image.Image, thumbnail: Image.Image) -> str:
    """64 hex digits: a 256-bit perceptual hash (pHash), which a change of tint does not move."""
    # The thumbnail is quicker to read, and gives nearly the same bits if it has detail to spare.
    for source in (thumbnail, image):
        small = source.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS)
        lowest = _COSINES @ np.asarray(small.convert("L"), dtype=float) @ _COSINES.T
        detail = np.median(np.abs(lowest))
        if detail >= 2 * _LEAST_DETAIL and min(source.size) >= 2 * _SIDE:
            break
    if detail < _LEAST_DETAIL:
        # With no detail to go by, all plain pictures would pass for one.
        return hashlib.sha256(small.tobytes()).hexdigest()
    return bytes(np.packbits(lowest > np.median(lowest))).hex()


def first_alike(fingerprint: str, known: dict[int, int]) -> int | None:
    """`known` has a number for each of its fingerprints, which are read as integers."""
    bits = int(fingerprint, 16)
    return next((known[n] for n in known if (n ^ bits).bit_count() <= _MOST_BITS_APART), None)


class StudyPictures:
    """A study's pictures. Ask within the study's transaction, or one may be missed."""

    def __init__(self, study: Study, without: int = 0) -> None:
        self._items = study.items.order_by("pk")
        self._others = self._items.exclude(fingerprint="").exclude(pk=without)
        self._known: dict[int, int] = {}
        self._newest = 0

    def find(self, fingerprint: str) -> Item | None:
        """The first item that shows this picture."""
        added = self._others.filter(pk__gt=self._newest)
        for pk, first, theirs in added.values_list("pk", "duplicate_of", "fingerprint"):
            self._known.setdefault(int(theirs, 16), first or pk)
            self._newest = pk
        found = first_alike(fingerprint, self._known)
        return self._items.filter(pk=found).first() if found else None
