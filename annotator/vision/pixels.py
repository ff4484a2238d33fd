"""An image file as a person sees it: upright, opaque and in sRGB."""

from contextlib import suppress
from functools import lru_cache
from io import BytesIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms

# Raised whenever a file comes to give other pixels, so that cached vectors are made again.
PIXELS_VERSION = 3
# A phone's largest photos are past Pillow's own limit.
Image.MAX_IMAGE_PIXELS = 210_000_000
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def ended(image: Image.Image, data: bytes) -> Image.Image:
    """The opened `data`, but with an end marker if it is a JPEG that lacks nothing else."""
    if image.format != "JPEG" or data.rfind(_JPEG_END) > data.rfind(_JPEG_SCAN):
        return image
    # The marker would hide missing pixels too. If none are missing, filler before it is not used.
    bare = data.removesuffix(b"\xff")
    one, other = (bare + filler + _JPEG_END for filler in (b"", b"\xaa" * 64))
    is_whole = Image.open(BytesIO(one)).tobytes() == Image.open(BytesIO(other)).tobytes()
    return Image.open(BytesIO(one)) if is_whole else image


def upright(image: Image.Image) -> Image.Image:
    """Turned as its EXIF says, if that can be read."""
    image.load()
    turn = None
    # Pillow's exif_transpose also writes the EXIF back, and so fails on a fault in any tag.
    with suppress(Exception):
        turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


LARGEST_SIDE = 4096
"""More than any system here looks at."""
_NEARLY_WHITE = 230
_GREY = (96, 96, 96)
# A sensor's few stuck pixels must not decide how bright the picture is.
_BRIGHTEST_PERCENTILE = 99.9


def upright_rgb(data: bytes, side: int | None = None) -> Image.Image:
    """The first frame in 8-bit sRGB, upright, opaque, and no longer than `side`."""
    return plain_copy(ended(Image.open(BytesIO(data)), data), side)


def plain_copy(image: Image.Image, side: int | None) -> Image.Image:
    """The same for an opened file."""
    profile, side = image.info.get("icc_profile"), side or max(image.size)
    image.draft(None, fitted(image, side))  # A JPEG can be decoded at a fraction of its size.
    image = eight_bit(upright(image))
    image.thumbnail((side, side))
    if isinstance(profile, bytes) and (to_srgb := _colour_transform(profile, image.mode)):
        image = to_srgb.apply(image)
    return on_white(image)


def fitted(image: Image.Image, side: int) -> tuple[int, int]:
    scale = min(side / max(image.size), 1)
    return max(round(image.width * scale), 1), max(round(image.height * scale), 1)


def eight_bit(image: Image.Image) -> Image.Image:
    """In mode RGB, RGBA, CMYK or L: those that can be resized smoothly."""
    # Pillow's own conversion clips deep greys at 255, which leaves a white or a black picture.
    if image.mode.startswith("I") or image.mode == "F":
        return _deep_grey(image)
    if image.mode != "RGBA" and image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "RGBA", "CMYK", "L") else image.convert("RGB")


def on_white(image: Image.Image) -> Image.Image:
    """A new RGB image, without the original's metadata. A mostly white shape gets grey behind."""
    plain = image.convert("RGB")
    plain.info = {}
    if image.mode != "RGBA":
        return plain
    opacity = image.getchannel("A")
    shades = plain.convert("L").histogram(mask=opacity)
    is_white = sum(shades[_NEARLY_WHITE:]) > sum(shades[:_NEARLY_WHITE])
    backdrop = Image.new("RGB", image.size, _GREY if is_white else "white")
    backdrop.paste(plain, mask=opacity)
    return backdrop


@lru_cache(maxsize=8)
def _colour_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """To sRGB; None if it would change nothing, as with most cameras' profiles."""
    target = "RGBA" if mode == "RGBA" else "RGB"
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(BytesIO(profile), srgb, mode, target)
    except ImageCms.PyCMSError:
        return None  # A browser, too, ignores a profile that is broken or made for another mode.
    colours = np.mgrid[:256:51, :256:51, :256:51].reshape(3, 1, -1).T.astype(np.uint8)
    sample = Image.fromarray(colours).convert(mode)
    change = np.asarray(transform.apply(sample), int) - np.asarray(sample.convert(target))
    return transform if np.abs(change).mean() > 1 else None


def _deep_grey(image: Image.Image) -> Image.Image:
    """Cameras and scanners keep 8 to 16 bits in a 16-bit file, which seldom says how many."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    if image.mode == "F":
        values = values.clip(0)
        return Image.fromarray(np.rint(values / (values.max() or 1) * 255).astype(np.uint8))
    values -= min(values.min(), 0)
    brightest = int(np.percentile(values, _BRIGHTEST_PERCENTILE) or values.max())
    bits = brightest.bit_length() if np.ptp(values) else 16  # One shade has nothing to bring out.
    values /= 2 ** max(bits - 8, 0)
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))
