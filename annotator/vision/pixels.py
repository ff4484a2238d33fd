"""An image file as a person sees it."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps


def upright_rgb(data: bytes) -> Image.Image:
    """The first frame in 8-bit RGB, turned as its EXIF says, with white behind any transparency."""
    image = ImageOps.exif_transpose(Image.open(BytesIO(data)))
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit grey at 255, which leaves a white picture.
        image = Image.fromarray((np.asarray(image).clip(0, 0xFFFF) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
