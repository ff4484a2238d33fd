"""What Pillow leaves to its caller: HEIC files, unended JPEGs, and turning a picture upright."""

from contextlib import suppress
from io import BytesIO

import pillow_heif
from PIL import ExifTags, Image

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
