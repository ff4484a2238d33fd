"""Noticing the same picture when it has been saved again or resized."""

import hashlib
from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.fft import dctn

_SIDE = 64
_FREQUENCIES = 16
_MOST_BITS_APART = 32
_LEAST_DETAIL = 1


def fingerprint(image: Image.Image) -> str:
    """64 hex digits: a 256-bit perceptual hash (pHash), which a change of tint does not move."""
    small = image.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    spectrum = dctn(np.asarray(small.convert("L"), dtype=float), norm="ortho")
    lowest = spectrum[:_FREQUENCIES, :_FREQUENCIES]
    if np.median(np.abs(lowest)) < _LEAST_DETAIL:
        # With no detail to go by, all plain pictures would pass for one.
        return hashlib.sha256(small.tobytes()).hexdigest()
    return bytes(np.packbits(lowest > np.median(lowest))).hex()


def duplicate_groups(fingerprints: Sequence[str]) -> list[list[int]]:
    """The indices in sorted groups that show one picture; most groups have one member."""
    if not fingerprints:
        return []
    distinct = {each: index for index, each in enumerate(fingerprints)}
    indices = list(distinct.values())
    table = np.array([list(bytes.fromhex(each)) for each in distinct], dtype=np.uint8)
    hashes = table.view(np.uint64).T.copy()
    groups = DisjointSet(range(len(fingerprints)))
    for index, each in enumerate(fingerprints):
        groups.merge(index, distinct[each])
    for index in range(1, len(table)):
        differences = hashes[:, :index] ^ hashes[:, [index]]
        bits_apart = np.bitwise_count(differences).sum(axis=0, dtype=np.uint16)
        for other in np.flatnonzero(bits_apart <= _MOST_BITS_APART).tolist():
            groups.merge(indices[index], indices[other])
    return sorted(sorted(group) for group in groups.subsets())
