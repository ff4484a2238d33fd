"""Two cuts of one photo, on scikit-image's sample photos."""

import io
from dataclasses import replace

import pytest
from PIL import Image, ImageEnhance
from skimage import data

from annotator.vision import crops as _crops
from annotator.vision.crops import crops
from tests.annotator.lessons import picture_of

NAMES = ("astronaut", "coffee", "chelsea", "rocket", "camera")
PHOTOS = [Image.fromarray(getattr(data, name)()).convert("RGB") for name in NAMES]
ASTRONAUT, COFFEE, *_ = PHOTOS


@pytest.fixture(autouse=True)
def cold(tmp_path, monkeypatch):
    monkeypatch.setattr(_crops, "cache_folder", lambda *parts: tmp_path)


def cut(photo, left, top, right, bottom):
    width, height = photo.size
    return photo.crop((left * width, top * height, right * width, bottom * height))


def resaved(photo):
    file = io.BytesIO()
    ImageEnhance.Brightness(photo.reduce(2)).enhance(1.2).convert("L").save(file, "JPEG")
    return Image.open(file)


def beside(one, other):
    both = Image.new("RGB", (one.width + other.width, max(one.height, other.height)), "white")
    both.paste(one)
    both.paste(other, (one.width, 0))
    return both


@pytest.mark.parametrize(
    "changed",
    [
        cut(ASTRONAUT, 0.15, 0.15, 0.85, 0.85),
        cut(ASTRONAUT, 0, 0, 1, 0.6),
        resaved(cut(ASTRONAUT, 0.3, 0, 1, 1)),
        beside(COFFEE, ASTRONAUT),
    ],
    ids=["middle", "top", "smaller, lighter and grey", "one of two panels"],
)
def test_a_crop_is_known_whichever_is_in_the_test_split(changed):
    part, whole = picture_of(changed), picture_of(ASTRONAUT)
    others = [picture_of(photo) for photo in PHOTOS[2:]]
    assert crops([part, *others], [whole]) == {part}
    assert crops([whole, *others], [part]) == {whole}


def test_a_shared_logo_does_not_make_two_photos_one():
    marked = [photo.resize((500, 400)) for photo in PHOTOS[1:]]
    for photo in marked:
        photo.paste(ASTRONAUT.resize((90, 90)), (400, 300))
    first, *others = map(picture_of, marked)
    assert crops(others, [first]) == set()


@pytest.mark.parametrize("size", [(1, 1), (300, 200), (4000, 1), (2, 3000)])
def test_plain_pictures_of_any_shape_are_no_crops(size):
    red, blue = (picture_of(Image.new("RGB", size, colour)) for colour in ("red", "blue"))
    assert crops([red], [blue, picture_of(COFFEE)]) == set()


def test_a_verdict_is_kept_for_the_same_test_photos_only():
    part = picture_of(cut(ASTRONAUT, 0, 0, 1, 0.6))
    assert crops([part], [picture_of(COFFEE)]) == set()
    unreadable = replace(part, read=lambda: pytest.fail("read again"))
    assert crops([unreadable], [picture_of(COFFEE), picture_of(ASTRONAUT)]) == {part}
