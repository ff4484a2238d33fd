"""Checking an image file, and making the copies that people are shown."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from goldstd.corpus.duplicates import fingerprint
from goldstd.errors import Refusal

MAX_IMAGE_BYTES = 50_000_000
MAX_PIXELS = 64_000_000
SHOWN_SIDE = 1600
THUMBNAIL_SIDE = 320

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF")


@dataclass(frozen=True)
class PreparedImage:
    sha256: str
    """Of the original file."""
    extension: str
    """The original's, from its content: ".jpg", ".png" and so on."""
    width: int
    height: int
    """Of the shown copy."""
    fingerprint: str
    shown: bytes = field(repr=False)
    thumbnail: bytes = field(repr=False)
    """Both are JPEG: upright, in sRGB, on white, with no metadata."""


def image_size(data: bytes, name: str) -> tuple[int, int]:
    """Width and height as stored, from the header alone."""
    with _opened(data, name) as image:
        return image.size


def prepare_image(data: bytes, name: str) -> PreparedImage:
    """An animation or a file of several pages gives its first frame."""
    with _opened(data, name) as image:
        extension = "jpg" if image.format in ("JPEG", "MPO") else str(image.format).lower()
        image.draft(None, (SHOWN_SIDE, SHOWN_SIDE))
        ImageOps.exif_transpose(image, in_place=True)
        shown = _plain_copy(image)
    thumbnail = shown.copy()
    thumbnail.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return PreparedImage(
        sha256=hashlib.sha256(data).hexdigest(),
        extension=f".{extension}",
        width=shown.width,
        height=shown.height,
        fingerprint=fingerprint(shown),
        shown=_jpeg(shown),
        thumbnail=_jpeg(thumbnail),
    )


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    if len(data) > MAX_IMAGE_BYTES:
        raise Refusal(f"{name} is larger than the limit of {MAX_IMAGE_BYTES // 10**6} MB")
    too_many_pixels = Refusal(
        f"{name} has more than the limit of {MAX_PIXELS // 10**6} million pixels. Scale it down"
    )
    try:
        # Pillow warns of sizes that are refused just below, and of metadata that is dropped anyway.
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise too_many_pixels
            yield image
    except Refusal:
        raise
    except Image.DecompressionBombError:
        raise too_many_pixels from None
    except UnidentifiedImageError:
        raise Refusal(
            f"{name} is not a JPEG, PNG, WebP, GIF, TIFF or AVIF image. Convert it to one of them"
        ) from None
    except Exception as error:  # Decoders report damage with exceptions of many kinds.
        raise Refusal(f"{name} is damaged or cut short ({error}). Save it again") from error


def _plain_copy(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode == "F" or image.mode.startswith("I"):
        image = _eight_bits(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    image.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    mask = image.getchannel("A") if image.mode == "RGBA" else None
    if profile:
        # A browser, too, ignores a colour profile that is broken or made for another mode.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    # A new image has none of the original's metadata to pass on.
    plain = Image.new("RGB", image.size, "white")
    plain.paste(image.convert("RGB"), mask=mask)
    return plain


def _eight_bits(image: Image.Image) -> Image.Image:
    """Stretched over its own range: instruments use any part of a deep greyscale."""
    small = image.convert("F") if image.mode != "F" else image
    small.thumbnail((SHOWN_SIDE, SHOWN_SIDE), Image.Resampling.BOX)
    values = np.nan_to_num(np.asarray(small), posinf=0, neginf=0)
    darkest = min(values.min(), 0)
    spread = (values.max() - darkest) or 1
    return Image.fromarray(np.rint((values - darkest) / spread * 255).astype(np.uint8))


def _jpeg(image: Image.Image) -> bytes:
    out = io.BytesIO()
    image.save(out, "JPEG", quality=88)
    return out.getvalue()
