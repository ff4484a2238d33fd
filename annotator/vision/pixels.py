"""An image file as a person sees it."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps


def upright_rgb(data: bytes) -> Image.Image:
    """The first frame in 8-bit RGB, turned as its EXIF says, with white behind any transparency."""
    return on_white(eight_bit(ImageOps.exif_transpose(Image.open(BytesIO(data)))))


def eight_bit(image: Image.Image) -> Image.Image:
    """In mode RGB, RGBA, CMYK or L: those that can be resized smoothly."""
    # Pillow's own conversion clips deep greys at 255, which leaves a white or a black picture.
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image).clip(0, 0xFFFF) >> 8).astype(np.uint8))
    if image.mode == "F":
        values = np.nan_to_num(np.asarray(image), posinf=0).clip(0)
        return Image.fromarray(np.rint(values / (values.max() or 1) * 255).astype(np.uint8))
    if image.mode != "RGBA" and image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "RGBA", "CMYK", "L") else image.convert("RGB")


def on_white(image: Image.Image) -> Image.Image:
    """A new RGB image, which has none of the original's metadata."""
    plain = Image.new("RGB", image.size, "white")
    plain.paste(image.convert("RGB"), mask=image if image.mode == "RGBA" else None)
    return plain
