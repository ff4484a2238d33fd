import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms
from scipy.fft import dctn

from annotator.vision.pixels import upright_rgb
from goldstd.core.errors import Refusal
from goldstd.items.images import MAX_IMAGE_BYTES, fingerprint, first_alike, prepare_image
from tests.items.pictures import jpeg, picture, saved
from tests.outside import shared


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


for_people_and_systems = pytest.mark.parametrize("seen", [shown, upright_rgb])


@for_people_and_systems
@pytest.mark.parametrize("bits", [8, 10, 12, 14])
def test_a_16_bit_file_with_fewer_bits_used_is_not_black(seen, bits):
    ramp = np.tile(np.arange(256), (16, 1))
    values = (ramp << (bits - 8)).astype("<u2")
    values[0, 255] = 0xFFFF  # A stuck pixel.
    assert difference(seen(saved(Image.fromarray(values), "PNG")).convert("L"), ramp) < 2


@for_people_and_systems
@pytest.mark.parametrize(("ink", "behind"), [("white", 96), ("#eee", 96), ("navy", 255)])
def test_a_shape_stands_out_from_what_is_put_behind_it(seen, ink, behind):
    image = Image.new("RGBA", (64, 64))
    image.paste(ink, (16, 16, 48, 48))
    visible = seen(saved(image, "PNG"))
    assert visible.getpixel((2, 2)) == pytest.approx((behind,) * 3, abs=3)
    assert visible.getpixel((32, 32)) == pytest.approx(image.getpixel((32, 32))[:3], abs=3)


@for_people_and_systems
@pytest.mark.parametrize(
    "name",
    ["deep-grey-black/bits12.tif", "deep-grey-black/bits8in16.png", "white-on-transparent/a.png"],
)
def test_reported_pictures_are_visible(seen, name):
    darkest, lightest = seen(shared(f"cases/{name}").read_bytes()).convert("L").getextrema()
    assert lightest - darkest > 128


@for_people_and_systems
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("exif", [b"not a TIFF header", b"II*\0", b"MM\0*\0\0\0\x08\xff\xff"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_exif_does_not_spoil_a_sound_picture(seen, kind, exif):
    assert difference(seen(saved(picture(), kind, exif=b"Exif\0\0" + exif)), picture()) < 12


@for_people_and_systems
def test_a_heic_photo_is_read_upright(seen):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    data = saved(picture().transpose(Image.Transpose.ROTATE_90), "HEIF", exif=exif.tobytes())
    assert difference(seen(data), picture()) < 12


@for_people_and_systems
@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("lost", [1, 2])
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(seen, progressive, lost):
    data = saved(picture(), progressive=progressive)
    assert seen(data[:-lost]).tobytes() == seen(data).tobytes()


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("kept", [0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
def test_a_jpeg_that_lacks_pixels_is_refused(progressive, kept):
    data = saved(picture(), progressive=progressive)
    with pytest.raises(Refusal, match="cut short"):
        prepare_image(data[: int(kept * len(data))], "a")


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = (
        srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    )
    data = saved(Image.new("RGB", (9, 9), "red"), "PNG", icc_profile=red_for_blue)
    assert shown(data).getpixel((4, 4)) == pytest.approx((0, 0, 255), abs=4)


@pytest.mark.parametrize(
    ("image", "doubts"),
    [
        (picture(), ()),
        (picture(size=(400, 99)), ("tiny",)),
        (Image.new("RGB", (400, 300), "teal"), ("blank",)),
        (Image.new("RGBA", (40, 30)), ("blank", "tiny")),
    ],
)
def test_a_blank_or_tiny_picture_is_doubted(image, doubts):
    assert prepare_image(saved(image, "PNG"), "a").doubts == doubts


def test_threads_give_what_one_does():
    files = [jpeg(seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as threads:
        prepared = list(threads.map(prepare_image, files, "a" * 8))
    assert prepared == [prepare_image(data, "a") for data in files]


@pytest.mark.parametrize(
    "image", [picture(size=(1500, 1100)), Image.linear_gradient("L").resize((900, 700))]
)
def test_a_stored_fingerprint_of_the_whole_picture_still_matches(image):
    whole = image.convert("RGB")
    known = {int(fingerprint(whole, whole), 16): 1}
    assert first_alike(prepare_image(saved(image, "PNG"), "a").fingerprint, known) == 1


def test_a_fingerprint_is_that_of_scipys_cosine_transform():
    image = picture().convert("RGB")
    shades = np.asarray(image.resize((64, 64), Image.Resampling.LANCZOS).convert("L"), dtype=float)
    lowest = dctn(shades, norm="ortho")[:16, :16]
    assert fingerprint(image, image) == bytes(np.packbits(lowest > np.median(lowest))).hex()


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
        (lambda: bytes(MAX_IMAGE_BYTES + 1), "limit of 100 MB"),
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
    known, found = {}, []
    for number, data in enumerate(files):
        prepared = prepare_image(data, "a")
        found.append(first_alike(prepared.fingerprint, known))
        known.setdefault(int(prepared.fingerprint, 16), number)
    assert found == [None, None, 0, 0, 1, None, None]
