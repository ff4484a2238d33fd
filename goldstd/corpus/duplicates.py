"""Noticing the same picture when it has been saved again or resized."""

import hashlib
from array import array

import numpy as np
from PIL import Image
from scipy.fft import dctn

from goldstd.models import Study

_SIDE = 64
_FREQUENCIES = 16
_MOST_BITS_APART = 32
_LEAST_DETAIL = 1


def fingerprint(image: Image.Image, thumbnail: Image.Image) -> str:
    """64 hex digits: a 256-bit perceptual hash (pHash), which a change of tint does not move."""
    # The thumbnail is quicker to read, and gives nearly the same bits if it has detail to spare.
    for source in (thumbnail, image):
        small = source.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS)
        spectrum = dctn(np.asarray(small.convert("L"), dtype=float), norm="ortho")
        lowest = spectrum[:_FREQUENCIES, :_FREQUENCIES]
        detail = np.median(np.abs(lowest))
        if detail >= 2 * _LEAST_DETAIL and min(source.size) >= 2 * _SIDE:
            break
    if detail < _LEAST_DETAIL:
        # With no detail to go by, all plain pictures would pass for one.
        return hashlib.sha256(small.tobytes()).hexdigest()
    return bytes(np.packbits(lowest > np.median(lowest))).hex()


class KnownPictures:
    """Fingerprints, each with a number that names its picture."""

    def __init__(self) -> None:
        self._hashes = array("Q")
        self._pictures: list[int] = []

    def add(self, fingerprint: str, picture: int) -> None:
        self._hashes.frombytes(bytes.fromhex(fingerprint))
        self._pictures.append(picture)

    def find(self, fingerprint: str) -> int | None:
        """The first picture that looks the same."""
        wanted = np.frombuffer(bytes.fromhex(fingerprint), np.uint64)
        known = np.asarray(self._hashes, np.uint64).reshape(-1, len(wanted))
        bits_apart = sum(
            np.bitwise_count(known[:, part] ^ bits).astype(np.uint16)
            for part, bits in enumerate(wanted)
        )
        near = np.flatnonzero(bits_apart <= _MOST_BITS_APART)
        return self._pictures[near[0]] if len(near) else None


class StudyPictures:
    """A study's pictures. Ask within the study's transaction, or one may be missed."""

    def __init__(self, study: Study, without: int = 0) -> None:
        self._items = study.items.exclude(fingerprint="").exclude(pk=without).order_by("pk")
        self.known = KnownPictures()
        self._newest = 0
        self.catch_up()

    def find(self, fingerprint: str) -> int | None:
        """The id of the first item that shows this picture."""
        self.catch_up()
        return self.known.find(fingerprint)

    def catch_up(self) -> None:
        added = self._items.filter(pk__gt=self._newest)
        for pk, first, fingerprint in added.values_list("pk", "duplicate_of", "fingerprint"):
            self.add(pk, first, fingerprint)

    def add(self, pk: int, first: int | None, fingerprint: str) -> None:
        self.known.add(fingerprint, first or pk)
        self._newest = pk
