"""Colour, texture and shape of each cell of a 6×5 grid (Feng & Lapata 2008, Table 2)."""

from functools import cache
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage

from annotator.cache import cache_folder
from annotator.document import Picture
from annotator.vision.pixels import LARGEST_SIDE, upright_rgb

COLUMNS, ROWS = 6, 5
CELL = 32
"""A cell's side in pixels. The grid is then about the size of the paper's 203×152 images."""

DIRECTIONS = (0, 45, 90, 135)
"""The way that a stripe or an edge runs, in degrees anticlockwise from the horizontal."""
WAVELENGTHS = (4, 8, 16)
ZIGZAG = ((0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3), (1, 2), (2, 1), (3, 0), (4, 0), (3, 1))
"""The lowest DCT frequencies (down, across) in JPEG's order. The mean is a colour feature."""

_MARGIN = 16
"""Mirrored around the image, so that filtering does not wrap one side onto the other."""

Array = NDArray[Any]


def describe_cells(image: Image.Image) -> NDArray[np.float32]:
    """A row for each cell of an RGB image, in reading order, and a column for each feature."""
    from skimage.color.colorconv import rgb2xyz, xyz2lab, xyz2luv  # slow to import

    resized = image.resize((COLUMNS * CELL, ROWS * CELL), Image.Resampling.BILINEAR)
    rgb = np.asarray(resized, dtype=np.float32) / 255
    xyz = rgb2xyz(rgb)
    luv, lab = xyz2luv(xyz), xyz2lab(xyz)
    lightness = lab[..., 0] / 100
    channels = _cells(np.moveaxis(np.dstack([rgb, luv, lab]), 2, 0))
    features = [
        channels.mean(axis=(-2, -1), dtype=np.float64),
        channels.std(axis=(-2, -1), dtype=np.float64),
        _dct(lightness),
        _gabor(lightness),
        _edges(lightness),
    ]
    return np.ascontiguousarray(np.concatenate(features).T, dtype=np.float32)


def _cells(planes: Array) -> Array:
    """(..., height, width) cut into (..., cell, y, x)."""
    leading = planes.shape[:-2]
    grid = planes.reshape(*leading, ROWS, CELL, COLUMNS, CELL).swapaxes(-3, -2)
    return grid.reshape(*leading, ROWS * COLUMNS, CELL, CELL)


def _dct(lightness: Array) -> Array:
    coefficients = fft.dctn(_cells(lightness), axes=(-2, -1), norm="ortho")
    # The sign only says where in the cell a pattern starts.
    return np.abs([coefficients[:, down, across] for down, across in ZIGZAG])


def _gabor(lightness: Array) -> Array:
    spectrum = fft.fft2(np.pad(lightness, _MARGIN, mode="symmetric"))
    responses = fft.ifft2(spectrum * _gabor_bank(), overwrite_x=True)
    strengths = np.abs(responses[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN])
    means: Array = _cells(strengths).mean(axis=(-2, -1))
    return means


@cache
def _gabor_bank() -> Array:
    """Each filter's frequency response: a Gaussian one octave wide around its frequency."""
    up = -fft.fftfreq(ROWS * CELL + 2 * _MARGIN)[:, np.newaxis]
    right = fft.fftfreq(COLUMNS * CELL + 2 * _MARGIN)
    filters = []
    for across_stripes in np.radians(DIRECTIONS) + np.pi / 2:
        for length in WAVELENGTHS:
            centre_up, centre_right = np.sin(across_stripes), np.cos(across_stripes)
            offset = np.hypot(up * length - centre_up, right * length - centre_right)
            # Half height at 2/3 and 4/3 of the frequency.
            filters.append(0.5 ** ((3 * offset) ** 2))
    bank = np.array(filters, dtype=np.float32)
    # Plain brightness is not texture.
    bank[:, 0, 0] = 0
    return bank


def _edges(lightness: Array) -> Array:
    """The share of a cell's pixels on Canny edges of each direction, then edge to non-edge."""
    from skimage.feature import canny

    smooth = ndimage.gaussian_filter(lightness, sigma=1)
    is_edge = canny(smooth, sigma=0, mode="nearest")  # type: ignore[no-untyped-call]
    gradient = np.arctan2(-ndimage.sobel(smooth, axis=0), ndimage.sobel(smooth, axis=1))
    direction = np.round((np.degrees(gradient) + 90) / 45).astype(int) % len(DIRECTIONS)
    by_direction = np.array([is_edge & (direction == index) for index in range(len(DIRECTIONS))])
    counts = _cells(by_direction).sum(axis=(-2, -1))
    edge = counts.sum(axis=0)
    return np.vstack([counts / CELL**2, edge / np.maximum(CELL**2 - edge, 1)])


VERSION = 3
"""Raised whenever the same image would get other features."""


def region_features(picture: Picture) -> NDArray[np.float32]:
    """46 features for each of 30 regions. Any number of processes may ask at once."""
    path = cache_folder("regions", f"v{VERSION}", picture.sha256[:2]) / f"{picture.sha256}.npy"
    try:
        features: NDArray[np.float32] = np.load(path, allow_pickle=False)
    except (FileNotFoundError, EOFError, ValueError):  # A power cut can leave a file cut short.
        features = describe_cells(upright_rgb(picture.read(), LARGEST_SIDE))
        draft = path.with_name(f"{uuid4().hex}.draft.npy")
        np.save(draft, features, allow_pickle=False)
        draft.replace(path)
    return features
