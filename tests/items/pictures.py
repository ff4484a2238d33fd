"""Small pictures for tests."""

import io

import numpy as np
from PIL import Image


def picture(seed=0, size=(400, 300)):
    """Smooth patches of colour, different for each seed."""
    patches = np.random.default_rng(seed).integers(0, 256, (18, 24, 3), dtype=np.uint8)
    return Image.fromarray(patches).resize(size, Image.Resampling.BICUBIC)


def saved(image, kind="JPEG", **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def jpeg(seed=0, size=(400, 300)):
    return saved(picture(seed, size))
