"""Telling that two pictures were cut from one photo.

A picture's landmarks are its strongest light and dark spots, at any size (Lowe 2004). Two cuts of
a photo have many that look alike and lie alike. Nothing here follows a turn or a mirror, which
makes it far quicker than scikit-image's SIFT.
"""

import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from annotator import Progress
from annotator.cache import cache_folder
from annotator.document import Picture
from annotator.vision.pixels import PIXELS_VERSION, upright_rgb
from annotator.vision.vector_store import Vectors, stored_vectors

_VERSION = 1
_AREA = 160 * 160
_BLURS = 1.2 * 1.26 ** np.arange(11)
_LEAST_CONTRAST = 1
_LANDMARKS = 96
_PATCH = 2 * (np.mgrid[:6, :6].reshape(2, -1) - 2.5)
"""Where a landmark's surroundings are sampled, in multiples of its size."""
_ALIKE = 0.8
_PIXELS_APART = 3
_FEWEST_SHARED = 8
_LEAST_SHARE = 0.25
"""Of the landmarks where the pictures overlap. A logo or a watermark makes up less."""


def crops(
    pictures: Iterable[Picture], others: Iterable[Picture], progress: Progress | None = None
) -> set[Picture]:
    """Those of `pictures` that show part of the same photo as one of `others`."""
    asked, known = list(pictures), sorted(set(others), key=lambda one: one.sha256)
    if not (asked and known):
        return set()
    # Every learner asks again, so the verdicts are kept too.
    against = hashlib.sha256(" ".join(one.sha256 for one in known).encode()).hexdigest()[:16]
    by_key = {f"{one.sha256} {against}": one for one in asked}
    places = {key: place for place, key in enumerate(by_key)}
    theirs = cache(lambda: _stored_landmarks(known))

    def judge(keys: list[str]) -> Vectors:
        if progress:
            progress("Looking for crops of one photo", places[keys[0]], len(places))
        own = _stored_landmarks([by_key[key] for key in keys])
        looks = theirs()[:, :, 2:].reshape(-1, _PATCH.shape[1]).copy()
        return np.array([[_is_among(one, theirs(), looks)] for one in own], np.float32)

    verdicts = stored_vectors(_store("verdicts"), list(by_key), judge)
    return {one for one, [is_crop] in zip(by_key.values(), verdicts, strict=True) if is_crop}


def _is_among(own: Vectors, theirs: Vectors, looks: Vectors) -> bool:
    likeness = (looks @ own[:, 2:].T).reshape(len(theirs), _LANDMARKS, _LANDMARKS)
    matched = likeness.max(axis=1) >= _ALIKE
    for other in np.flatnonzero(matched.sum(axis=1) >= _FEWEST_SHARED):
        mine = np.flatnonzero(matched[other])
        partners, first = np.unique(likeness[other][:, mine].argmax(axis=0), return_index=True)
        if _lie_alike(own, theirs[other], mine[first], partners):
            return True
    return False


def _lie_alike(
    one: Vectors, other: Vectors, mine: NDArray[np.intp], partners: NDArray[np.intp]
) -> bool:
    """Whether one zoom and shift lays enough of the matched landmarks on their partners."""
    if len(mine) < _FEWEST_SHARED:
        return False
    here, there = _places(one), _places(other)
    start, end = here[mine], there[partners]
    # Each match and the one half the list away propose a zoom and a shift.
    spans = [np.abs(at - np.roll(at, len(at) // 2)) + 1e-6 for at in (start, end)]
    zooms = spans[1] / spans[0]
    shifts = end - zooms * start
    misses = np.abs(np.outer(zooms, start) + shifts[:, np.newaxis] - end)
    counts = (misses <= _PIXELS_APART * np.sqrt(zooms)[:, np.newaxis]).sum(axis=1)
    best = counts.argmax()
    if counts[best] < _FEWEST_SHARED:
        return False
    moved = zooms[best] * here + shifts[best]
    return bool(counts[best] >= _LEAST_SHARE * min(_inside(moved, there), _inside(there, moved)))


def _places(landmarks: Vectors) -> NDArray[np.complexfloating]:
    found = landmarks[landmarks.any(axis=1)]
    return found[:, 0] + 1j * found[:, 1]


def _inside(places: NDArray[np.complexfloating], others: NDArray[np.complexfloating]) -> int:
    """How many are in the box around the others."""
    down, across = (
        (part(others).min() <= part(places)) & (part(places) <= part(others).max())
        for part in (np.real, np.imag)
    )
    return int((down & across).sum())


def _store(kind: str) -> Path:
    return cache_folder("crops", f"{_VERSION}-{PIXELS_VERSION}") / f"{kind}.sqlite3"


def _stored_landmarks(pictures: Sequence[Picture]) -> Vectors:
    files = {one.sha256: one.read for one in pictures}
    flat = stored_vectors(
        _store("landmarks"),
        [one.sha256 for one in pictures],
        lambda keys: np.array([_landmarks(upright_rgb(files[key]())).ravel() for key in keys]),
    )
    return flat.reshape(len(pictures), _LANDMARKS, -1)


def _landmarks(image: Image.Image) -> Vectors:
    """A row for each, with its place and a unit vector of its surroundings; then rows of zeros."""
    from scipy import ndimage  # slow to import

    zoom = math.sqrt(_AREA / (image.width * image.height))
    size = math.ceil(image.width * zoom), math.ceil(image.height * zoom)
    grey = np.asarray(image.convert("L").resize(size, Image.Resampling.LANCZOS), np.float32)
    # Blurring twice adds the squares of the widths, and narrow blurs are quicker.
    steps = np.sqrt(np.diff(_BLURS**2, prepend=0))
    blurred = accumulate(steps, partial(ndimage.gaussian_filter, truncate=3), initial=grey)
    spots = np.diff(list(blurred)[1:], axis=0)
    contrast = highest = np.abs(spots)
    for _ in range(contrast.ndim):
        of_three = np.maximum(np.maximum(highest[:-2], highest[2:]), highest[1:-1])
        highest = np.moveaxis(of_three, 0, -1)
    inner = contrast[1:-1, 1:-1, 1:-1]
    peaks = np.pad((inner == highest) & (inner > _LEAST_CONTRAST), 1)
    strongest = np.argsort(-contrast[peaks], kind="stable")[:_LANDMARKS]
    level, *place = (at[strongest, np.newaxis] for at in np.nonzero(peaks))
    around = [at + _BLURS[level] * steps for at, steps in zip(place, _PATCH, strict=True)]
    looks = ndimage.map_coordinates(
        spots, np.broadcast_arrays(level, *around), order=1, mode="nearest"
    )
    rows = np.hstack([*place, looks / np.linalg.norm(looks, axis=1, keepdims=True)])
    return np.pad(rows, ((0, _LANDMARKS - len(rows)), (0, 0))).astype(np.float32)
