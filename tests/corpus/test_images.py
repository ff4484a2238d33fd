import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from goldstd.corpus.duplicates import KnownPictures
from goldstd.corpus.images import MAX_IMAGE_BYTES, prepare_image
from goldstd.errors import Refusal
from tests.corpus.pictures import jpeg, picture, saved


def shown(data):
    return Image.open(io.BytesIO(prepare_image(data, "a").shown))


def difference(one, other):
    return np.abs(np.asarray(one, dtype=float) - np.asarray(other)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF"])
def test_every_format_shows_the_same_picture(kind):
    assert difference(shown(saved(picture(), kind)), picture()) < 12


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_the_shown_copy_is_upright_and_tells_nothing(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.ImageDescription] = "secret"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    on_its_side = picture().transpose(Image.Transpose.ROTATE_90)
    data = saved(on_its_side, kind, exif=exif, comment="secret", xmp=b"secret", icc_profile=profile)
    prepared = prepare_image(data, "a")
    assert (prepared.width, prepared.height) == (400, 300)
    assert difference(shown(data), picture()) < 12
    for copy in (prepared.shown, prepared.thumbnail):
        assert b"secret" not in copy
        assert [marker for marker, _ in Image.open(io.BytesIO(copy)).applist] == ["APP0"]


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (9, 9), (0, 128)), "PNG", (127, 127, 127)),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("1", (9, 9), 1), "TIFF", (255, 255, 255)),
    ],
)
def test_other_colour_modes_become_rgb_on_white(image, kind, colour):
    assert shown(saved(image, kind)).getpixel((4, 4)) == pytest.approx(colour, abs=3)


@pytest.mark.parametrize(("kind", "dtype"), [("PNG", "<u2"), ("TIFF", ">u2"), ("TIFF", "f4")])
def test_deep_greys_are_scaled_not_clipped(kind, dtype):
    ramp = np.tile(np.arange(256), (16, 1))
    data = saved(Image.fromarray((ramp * 257).astype(dtype)), kind)
    assert difference(shown(data).convert("L"), ramp) < 2


def test_a_large_picture_is_scaled_down():
    prepared = prepare_image(jpeg(size=(4000, 1000)), "a")
    sizes = [Image.open(io.BytesIO(copy)).size for copy in (prepared.shown, prepared.thumbnail)]
    assert (prepared.width, sizes) == (1600, [(1600, 400), (320, 80)])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"<html>Not found</html>", "is not a JPEG"),
        (lambda: saved(picture(), "BMP"), "is not a JPEG"),
        (lambda: jpeg()[:2000], "damaged or cut short"),
        (lambda: bytes(MAX_IMAGE_BYTES + 1), "limit of 50 MB"),
        # Only the header is there, so this is refused before any pixel is decoded.
        (lambda: saved(Image.new("1", (9000, 9000)), "PNG")[:100], "64 million pixels"),
        (lambda: saved(Image.new("1", (14000, 14000)), "PNG")[:100], "64 million pixels"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(make, cause):
    with pytest.raises(Refusal, match=f"^cat.jpg .*{cause}"):
        prepare_image(make(), "cat.jpg")


def test_a_picture_is_known_again_when_resaved_or_resized():
    files = [
        jpeg(1),
        jpeg(2),
        saved(picture(1).resize((200, 150)), quality=40),
        saved(picture(1), "PNG"),
        jpeg(2),
        saved(Image.new("RGB", (50, 50), "red")),
        saved(Image.new("RGB", (50, 50), "blue")),
    ]
    known, found = KnownPictures(), []
    for number, data in enumerate(files):
        fingerprint = prepare_image(data, "a").fingerprint
        found.append(known.find(fingerprint))
        known.add(fingerprint, number)
    assert found == [None, None, 0, 0, 1, None, None]
