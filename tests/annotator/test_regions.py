import hashlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from annotator.document import Picture
from annotator.vision.regions import DIRECTIONS, WAVELENGTHS, ZIGZAG, region_features

FEATURE_NAMES = (
    *(
        f"{space} {channel} {statistic}"
        for statistic in ("mean", "deviation")
        for space in ("RGB", "LUV", "LAB")
        for channel in space
    ),
    *(f"DCT {down},{across}" for down, across in ZIGZAG),
    *(f"Gabor {direction}° {length} px" for direction in DIRECTIONS for length in WAVELENGTHS),
    *(f"edges {direction}°" for direction in DIRECTIONS),
    "edge ratio",
)


WIDTH, HEIGHT = 192, 160
INNER_CELLS = [row * 6 + column for row in (1, 2, 3) for column in (1, 2, 3, 4)]
Y, X = np.mgrid[:HEIGHT, :WIDTH]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GOLDSTD_CACHE", str(tmp_path))
    return tmp_path


def picture_of(image, kind="PNG", **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return Picture(hashlib.sha256(file.getvalue()).hexdigest(), file.getvalue)


def features(image, kind="PNG", **options):
    table = region_features(picture_of(image, kind, **options))
    return dict(zip(FEATURE_NAMES, table.T, strict=True))


def means(found, space):
    return np.array([found[f"{space} {channel} mean"] for channel in space]).T


def with_lightness(lightness):
    """A grey image of this CIE lightness (0 to 1), by the CIE and sRGB formulas."""
    luminance = ((100 * lightness + 16) / 116) ** 3
    return Image.fromarray(np.round(255 * (1.055 * luminance ** (1 / 2.4) - 0.055)).astype("uint8"))


def stripes(direction, wavelength):
    angle = np.radians(direction)
    across = X * np.sin(angle) + Y * np.cos(angle)
    return with_lightness(0.55 + 0.4 * np.sin(2 * np.pi * across / wavelength + 0.3))


def test_there_are_46_features_for_each_of_30_regions():
    assert region_features(picture_of(Image.new("RGB", (203, 152)))).shape == (30, 46)


def test_flat_red_has_its_cie_coordinates_and_nothing_else():
    found = features(Image.new("RGB", (203, 152), "red"))
    # sRGB red under D65, as colour-science references print it.
    assert np.allclose(means(found, "RGB"), [1, 0, 0])
    assert np.allclose(means(found, "LAB"), [53.24, 80.09, 67.20], atol=0.01)
    assert np.allclose(means(found, "LUV"), [53.24, 175.01, 37.76], atol=0.02)
    assert np.allclose([found[name] for name in found if "mean" not in name], 0, atol=1e-5)


def test_regions_are_six_across_and_five_down_in_reading_order():
    pixels = np.zeros((500, 600), dtype="uint8")
    pixels[100:200, 400:500] = 255
    brightness = features(Image.fromarray(pixels))["RGB R mean"]
    assert np.flatnonzero(brightness > 0.1).tolist() == [10]


def test_half_black_and_half_white_deviates_by_a_half():
    found = features(Image.fromarray(X % 32 < 16))
    assert np.allclose(found["RGB G deviation"], 0.5)
    assert np.allclose(found["LAB L deviation"], 50, atol=0.01)


@pytest.mark.parametrize("wavelength", WAVELENGTHS)
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_stripes_excite_the_gabor_filter_of_their_direction_and_scale(direction, wavelength):
    found = features(stripes(direction, wavelength))
    gabor = {name: found[name][INNER_CELLS].mean() for name in found if "Gabor" in name}
    # A sine is two complex waves of half its amplitude, and the filter passes one of them.
    assert gabor.pop(f"Gabor {direction}° {wavelength} px") == pytest.approx(0.2, abs=0.005)
    assert max(gabor.values()) < 0.11


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_stripes_have_edges_of_their_direction_only(direction):
    found = features(stripes(direction, 16))
    edges = {other: found[f"edges {other}°"][INNER_CELLS] for other in DIRECTIONS}
    assert edges.pop(direction).min() > 0.1
    assert not np.any(list(edges.values()))


def test_rising_stripes_are_45_degrees():
    rising = Image.fromarray((X + Y) % 24 < 12)
    assert features(rising)["edges 45°"].min() > 0.05


def test_the_edge_ratio_is_edge_to_non_edge_pixels():
    # Two edges in every 16 columns.
    assert np.allclose(features(stripes(90, 16))["edge ratio"][INNER_CELLS], 2 / 14)


def test_a_cosine_across_the_cell_is_one_dct_coefficient():
    found = features(with_lightness(0.55 + 0.4 * np.cos(np.pi * 2 * (X + 0.5) / 32)))
    dct = {name: values for name, values in found.items() if "DCT" in name}
    # Orthonormal, so the coefficient is the wave's length as a vector: 0.4 · √(32 · 32 / 2).
    assert np.allclose(dct.pop("DCT 0,2"), 0.4 * 512**0.5, rtol=0.01)
    assert np.max(list(dct.values())) < 0.05


@pytest.mark.parametrize(
    ("image", "kind", "options", "rgb"),
    [
        (Image.new("L", (40, 30), 51), "PNG", {}, [0.2, 0.2, 0.2]),
        (Image.new("1", (40, 30), 1), "PNG", {}, [1, 1, 1]),
        (Image.new("I;16", (40, 30), 0x3333), "PNG", {}, [0.2, 0.2, 0.2]),
        (Image.new("I;16B", (40, 30), 0x3333), "TIFF", {}, [0.2, 0.2, 0.2]),
        (Image.new("RGBA", (40, 30), (0, 0, 0, 0)), "PNG", {}, [1, 1, 1]),
        (Image.new("RGBA", (40, 30), (255, 0, 0, 51)), "PNG", {}, [1, 0.8, 0.8]),
        (Image.new("LA", (40, 30), (0, 0)), "PNG", {}, [1, 1, 1]),
        (Image.new("P", (40, 30), 0), "GIF", {"transparency": 0}, [1, 1, 1]),
        (Image.new("CMYK", (40, 30), (0, 255, 255, 0)), "JPEG", {}, [1, 0, 0]),
        (Image.new("RGB", (1, 1), "blue"), "PNG", {}, [0, 0, 1]),
        (Image.new("RGB", (3000, 1), "blue"), "PNG", {}, [0, 0, 1]),
    ],
)
def test_any_kind_of_image_has_the_colour_that_a_person_sees(image, kind, options, rgb):
    found = features(image, kind, **options)
    assert np.allclose(means(found, "RGB"), rgb, atol=0.01)
    assert np.isfinite(list(found.values())).all()


def test_a_photograph_stored_on_its_side_is_described_upright():
    upright = stripes(45, 16)
    exif = Image.Exif()
    exif[0x0112] = 6
    on_its_side = picture_of(upright.transpose(Image.Transpose.ROTATE_90), exif=exif)
    assert np.array_equal(region_features(on_its_side), region_features(picture_of(upright)))


def test_an_image_is_read_once():
    picture = picture_of(stripes(0, 8))
    first = region_features(picture)
    unreadable = Picture(picture.sha256, lambda: pytest.fail("read again"))
    assert np.array_equal(region_features(unreadable), first)


@pytest.mark.parametrize("kept", [0, 20, 1000])
def test_a_cache_file_that_was_cut_short_is_made_again(cache, kept):
    picture = picture_of(stripes(0, 8))
    first = region_features(picture)
    [stored] = cache.rglob("*.npy")
    stored.write_bytes(stored.read_bytes()[:kept])
    assert np.array_equal(region_features(picture), first)
