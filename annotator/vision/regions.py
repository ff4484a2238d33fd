"""An image's region features, computed once and kept in the cache folder."""

from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from annotator.cache import cache_folder
from annotator.document import Picture
from annotator.vision.cells import describe_cells
from annotator.vision.pixels import LARGEST_SIDE, upright_rgb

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
