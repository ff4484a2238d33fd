"""Checking an image, making the copies that people are shown, and knowing its picture again."""

import hashlib
import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from annotator.vision.pixels import ended, fitted, plain_copy
from goldstd.core.errors import Refusal
from goldstd.files.text import check_size
from goldstd.items.contents import IS_RAW, RAWS, is_kind
from goldstd.models import Item, Study

MAX_IMAGE_BYTES = 100_000_000
MAX_PIXELS = 64_000_000
MAX_PHOTO_PIXELS = 210_000_000
"""For what phones write. Their “200 megapixels” are up to 16,384 by 12,288."""
SHOWN_SIDE = 1600
THUMBNAIL_SIDE = 320
TINY_SIDE = 100

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF", "HEIF")
_PHOTO_FORMATS = ("JPEG", "MPO", "HEIF")
_ONE_LARGE_AT_A_TIME = threading.Lock()
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
_UNSEEN_SHADES = 8
_PLAIN_SHARE = 0.9
_HASHED_SIDE = 64
_FREQUENCIES = 16
_MOST_BITS_APART = 32
_LEAST_DETAIL = 1
# The lowest frequencies of the orthonormal cosine transform (DCT-II).
_COSINES = np.cos(
    np.outer(range(_FREQUENCIES), np.arange(0.5, _HASHED_SIDE)) * np.pi / _HASHED_SIDE
)
_COSINES /= np.linalg.norm(_COSINES, axis=1, keepdims=True)

# Pillow warns of sizes that are refused here, and of metadata that is dropped anyway.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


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
    doubts: tuple[str, ...]
    """Those of `Item.Doubt` that the pixels show: blank and tiny."""
    shown: bytes = field(repr=False)
    thumbnail: bytes = field(repr=False)
    """Both are JPEG: upright, in sRGB, with no transparency and no metadata."""


def image_size(data: bytes, name: str) -> tuple[int, int]:
    """Width and height as stored, from the header alone."""
    with _opened(data, name) as image:
        return image.size


def check_not_raw(data: bytes, name: str) -> None:
    """Most raw files are TIFFs, of which Pillow would read only a small preview."""
    if is_kind(name, RAWS):
        raise Refusal(f"{name} {IS_RAW}")
    with _opened(data, name) as image:
        tags = image.getexif() if image.format == "TIFF" else Image.Exif()
        if ExifTags.Base.DNGVersion in tags or tags.get(ExifTags.Base.NewSubfileType) == 1:
            raise Refusal(f"{name} {IS_RAW}")


def prepare_image(data: bytes, name: str) -> PreparedImage:
    """An animation or a file of several pages gives its first frame."""
    with _opened(data, name) as image:
        extension = "jpg" if image.format in ("JPEG", "MPO") else str(image.format).lower()
        shown = plain_copy(ended(image, data), SHOWN_SIDE)
    size = fitted(shown, THUMBNAIL_SIDE)
    thumbnail = shown.resize(size, Image.Resampling.HAMMING, reducing_gap=1)
    is_blank = np.ptp(np.asarray(thumbnail.convert("L"))) <= _UNSEEN_SHADES
    marks = {Item.Doubt.BLANK: is_blank, Item.Doubt.TINY: min(shown.size) < TINY_SIDE}
    return PreparedImage(
        sha256=hashlib.sha256(data).hexdigest(),
        extension=f".{extension}",
        width=shown.width,
        height=shown.height,
        fingerprint=fingerprint(shown, thumbnail),
        doubts=tuple(mark.value for mark, holds in marks.items() if holds),
        shown=_jpeg(shown),
        thumbnail=_jpeg(thumbnail),
    )


def is_nearly_plain(data: bytes, name: str) -> bool:
    """One shade, but for a small mark such as a site's emblem."""
    with _opened(data, name) as image:
        shades = np.asarray(plain_copy(ended(image, data), THUMBNAIL_SIDE).convert("L"))
    return bool(np.mean(np.abs(shades - np.median(shades)) <= _UNSEEN_SHADES) >= _PLAIN_SHARE)


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    check_size(len(data), name, MAX_IMAGE_BYTES)
    too_many_pixels = Refusal(
        f"{name} has more than the limit of {MAX_PIXELS // 10**6} million pixels, or "
        f"{MAX_PHOTO_PIXELS // 10**6} million for JPEG and HEIC. Scale it down"
    )
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            pixels = image.width * image.height
            if pixels > (MAX_PHOTO_PIXELS if image.format in _PHOTO_FORMATS else MAX_PIXELS):
                raise too_many_pixels
            with _ONE_LARGE_AT_A_TIME if pixels > MAX_PIXELS else nullcontext():
                yield image
    except Refusal:
        raise
    except Image.DecompressionBombError:
        raise too_many_pixels from None
    except UnidentifiedImageError:
        if data[4:11].startswith(_HEIC_BRANDS):
            raise Refusal(f"{name} is damaged or cut short. Save it again") from None
        formats = "JPEG, PNG, WebP, GIF, TIFF, AVIF or HEIC"
        raise Refusal(f"{name} is not a {formats} image. Convert it to one of them") from None
    except Exception as error:  # Decoders report damage with exceptions of many kinds.
        raise Refusal(f"{name} is damaged or cut short ({error}). Save it again") from error


def _jpeg(image: Image.Image) -> bytes:
    out = io.BytesIO()
    image.save(out, "JPEG", quality=88)
    return out.getvalue()


def fingerprint(image: Image.Image, thumbnail: Image.Image) -> str:
    """64 hex digits: a 256-bit perceptual hash (pHash), which a change of tint does not move."""
    # The thumbnail is quicker to read, and gives nearly the same bits if it has detail to spare.
    for source in (thumbnail, image):
        small = source.resize((_HASHED_SIDE, _HASHED_SIDE), Image.Resampling.LANCZOS)
        lowest = _COSINES @ np.asarray(small.convert("L"), dtype=float) @ _COSINES.T
        detail = np.median(np.abs(lowest))
        if detail >= 2 * _LEAST_DETAIL and min(source.size) >= 2 * _HASHED_SIDE:
            break
    if detail < _LEAST_DETAIL:
        # With no detail to go by, all plain pictures would pass for one.
        return hashlib.sha256(small.tobytes()).hexdigest()
    return bytes(np.packbits(lowest > np.median(lowest))).hex()


def first_alike(fingerprint: str, known: dict[int, int]) -> int | None:
    """`known` has a number for each of its fingerprints, which are read as integers."""
    bits = int(fingerprint, 16)
    return next((known[n] for n in known if (n ^ bits).bit_count() <= _MOST_BITS_APART), None)


class StudyPictures:
    """A study's pictures. Ask within the study's transaction, or one may be missed."""

    def __init__(self, study: Study, without: int = 0) -> None:
        self._items = study.items.order_by("pk")
        self._others = self._items.exclude(fingerprint="").exclude(pk=without)
        self._known: dict[int, int] = {}
        self._newest = 0

    def find(self, fingerprint: str) -> Item | None:
        """The first item that shows this picture."""
        added = self._others.filter(pk__gt=self._newest)
        for pk, first, theirs in added.values_list("pk", "duplicate_of", "fingerprint"):
            self._known.setdefault(int(theirs, 16), first or pk)
            self._newest = pk
        found = first_alike(fingerprint, self._known)
        return self._items.filter(pk=found).first() if found else None
