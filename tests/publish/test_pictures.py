"""Rule 18: a photo goes out without its hidden metadata, and is still the same picture."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from goldstd.publish.exports.images import without_metadata

MARK = b"Zq-hidden"
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8))


def tagged(image, kind, orientation=1, mark=MARK, **options):
    """With the mark in every place that the format has for one."""
    exif, notes, out = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif[ExifTags.Base.Artist], exif[ExifTags.Base.Orientation] = mark.decode(), orientation
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: mark.decode()}
    notes.add_text("Author", mark.decode())
    notes.add(b"prVt", mark, after_idat=True)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + mark
    hidden = {"exif": exif.tobytes(), "xmp": mark, "comment": mark, "icc_profile": profile}
    image.save(out, kind, pnginfo=notes, **hidden | options)
    return out.getvalue()


def opened(data):
    image = Image.open(io.BytesIO(data))
    image.load()
    return image


def assert_bare(data):
    assert MARK not in data
    assert not opened(data).getexif()
    assert not {"icc_profile", "xmp", "comment", "Author"} & opened(data).info.keys()


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {}),
        ("JPEG", "RGB", {"progressive": True, "restart_marker_rows": 1}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        ("JPEG", "CMYK", {}),
        ("JPEG", "L", {}),
        ("MPO", "RGB", {"save_all": True, "append_images": [NOISE.rotate(90)]}),
        ("PNG", "RGBA", {}),
        ("PNG", "P", {"transparency": 3}),
        ("WEBP", "RGB", {}),
        ("GIF", "P", {}),
        ("TIFF", "RGB", {}),
    ],
)
def test_the_pixels_stay_and_all_else_goes(kind, mode, options):
    original = tagged(NOISE.convert(mode), kind, **options)
    assert MARK in original
    bare, suffix = without_metadata(original + b"\xff\xd8 a motion photo's video " + MARK)
    assert_bare(bare)
    assert Image.registered_extensions()[suffix] == opened(bare).format
    assert opened(bare).convert("RGBA").tobytes() == opened(original).convert("RGBA").tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_a_photo_taken_sideways_comes_out_upright(kind):
    stored = Image.new("RGB", (60, 40), "blue")
    stored.paste("red", (0, 0, 30, 40))
    bare, _ = without_metadata(tagged(stored, kind, orientation=6))
    assert_bare(bare)
    # EXIF's 6: the stored left side is the top.
    assert opened(bare).size == (40, 60)
    assert opened(bare).getpixel((20, 5)) == pytest.approx((255, 0, 0), abs=8)


def test_a_wide_gamut_photo_keeps_its_colours():
    # A profile whose red is sRGB's green, and the other way round.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")
    bare, _ = without_metadata(tagged(Image.new("RGB", (9, 9), "red"), "JPEG", icc_profile=swapped))
    assert_bare(bare)
    assert opened(bare).getpixel((4, 4)) == pytest.approx((0, 255, 0), abs=8)


def test_a_jpeg_that_lacks_only_its_end_marker_is_whole():
    original = tagged(NOISE, "JPEG")
    assert without_metadata(original[:-2]) == without_metadata(original)
