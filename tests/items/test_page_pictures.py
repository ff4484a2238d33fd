"""Which pictures of a page become drafts, and what is said of them."""

import base64

import pytest
from PIL import Image

from goldstd.core.errors import Refusal
from goldstd.files.fetching import configured_fetcher
from goldstd.files.folders import DiskFolder
from goldstd.items import webpages
from goldstd.items.contents import page_files, parts_folders
from goldstd.items.webpages import saved_page
from tests.items.pictures import jpeg, saved
from tests.items.samples import TEXT, page, write
from tests.items.website import website
from tests.outside import shared


def read(folder, name="a.html", all_images=False, fetcher=None):
    return saved_page(DiskFolder(folder), name, fetcher).drafts(False, all_images)


def figure(name):
    image = f'<img src="{name}.jpg" alt="Alt {name}">'
    return f"<figure>{image}<figcaption>{name} bird</figcaption></figure>"


FIRST, SECOND = TEXT.split("\n\n")
THREE = {
    "a.html": f"<article><h1>Pets</h1>{figure('red')}<p>{FIRST}</p>{figure('dot')}{figure('green')}"
    f"<p>Alt blue</p><p>{SECOND}</p>{figure('blue')}</article>",
    "dot.jpg": jpeg(size=(9, 9)),
    **{f"{name}.jpg": jpeg(seed) for seed, name in enumerate(["red", "green", "blue"])},
}


def test_every_picture_has_its_own_caption_and_place(tmp_path):
    found = read(write(tmp_path, THREE), all_images=True)
    assert [
        (each.key, each.image, each.fields["caption"], each.fields["paragraphs_before_image"])
        for each in found.drafts
    ] == [
        ("a", jpeg(0), "red bird", 0),
        ("a-2", jpeg(1), "green bird", 1),
        ("a-3", jpeg(2), "blue bird", 2),
    ]
    assert (found.passed_over, found.problems) == (0, ())
    assert len({each.page for each in found.drafts}) == 1


def test_no_caption_or_alt_text_of_any_picture_is_in_the_text(tmp_path):
    drafts = read(write(tmp_path, THREE), all_images=True).drafts
    assert [each.fields["text"] for each in drafts] == [TEXT] * 3
    assert [each.fields["alt"] for each in drafts] == ["Alt red", "Alt green", "Alt blue"]


def test_otherwise_the_further_pictures_are_counted(tmp_path):
    found = read(write(tmp_path, THREE))
    assert (found.drafts, found.passed_over) == (read(tmp_path, all_images=True).drafts[:1], 2)


def test_a_missing_first_picture_is_named_and_the_page_is_still_known(tmp_path):
    (whole,) = read(write(tmp_path, THREE)).drafts
    (tmp_path / "red.jpg").unlink()
    (draft,) = read(tmp_path).drafts
    assert (draft.image_path, draft.doubts, draft.page) == ("green.jpg", ("not_first",), whole.page)
    assert "first picture is missing" in draft.remark
    assert "red.jpg was not saved" in draft.remark

    found = read(tmp_path, all_images=True)
    assert [(each.key, each.doubts) for each in found.drafts] == [("a-2", ()), ("a-3", ())]
    assert [problem[:31] for problem in found.problems] == ["its image red.jpg was not saved"]


def test_another_page_has_another_identity(tmp_path):
    (one,) = read(write(tmp_path, THREE)).drafts
    (other,) = read(write(tmp_path, {"a.html": THREE["a.html"].replace("dog", "fox")})).drafts
    assert one.page != other.page


def test_pictures_past_a_pages_limit_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(webpages, "_MAX_BYTES_OF_ALL_IMAGES", len(jpeg(0) + jpeg(1)))
    found = read(write(tmp_path, THREE), all_images=True)
    assert len(found.drafts) == 2
    assert "blue.jpg is past the limit" in found.problems[0]


def lazy(source, real="https://site.test/heron.jpg"):
    return page(f'{source}" data-src="{real}')


GREY = Image.new("RGB", (800, 450), "#eee")
GREY.paste("black", (380, 200, 420, 250))
CLEAR = base64.b64encode(saved(Image.new("RGBA", (800, 450)), "PNG")).decode()


@pytest.mark.parametrize(
    "source", ["default.png", f"data:image/png;base64,{CLEAR}"], ids=["grey", "clear"]
)
def test_a_plain_stand_in_is_never_the_picture(tmp_path, settings, source):
    write(tmp_path, {"a.html": lazy(source), "default.png": saved(GREY, "PNG")})
    with pytest.raises(Refusal, match=r"heron\.jpg was not saved"):
        read(tmp_path)
    settings.GOLDSTD_FETCH_PRIVATE = True
    with website() as site:
        site.pages["/heron.jpg"] = jpeg()
        write(tmp_path, {"a.html": lazy(source, f"{site.url}/heron.jpg")})
        assert read(tmp_path, fetcher=configured_fetcher()).drafts[0].image == jpeg()


@pytest.mark.parametrize(("name", "is_noted"), [("heron(1).jpg", False), ("7f3.jpg", True)])
def test_a_picture_that_a_script_had_loaded_is_taken(tmp_path, name, is_noted):
    (draft,) = read(write(tmp_path, {"a.html": lazy(name), name: jpeg()})).drafts
    assert (draft.image, "may be only a preview" in draft.remark) == (jpeg(), is_noted)


@pytest.mark.parametrize("parts", ["a_files", "a_tiedostot", "a-Dateien", "a.files", "a_ファイル"])
def test_a_pages_parts_are_known_in_any_language(tmp_path, parts):
    files = {"a.html": page(f"{parts}/b.jpg"), f"{parts}/b.jpg": jpeg(), f"{parts}/ad.html": page()}
    assert parts_folders(DiskFolder(write(tmp_path, files)), ["a.html"]) == {parts: "a.html"}


@pytest.mark.parametrize(
    "markup", [b"", page("a-europe/b.jpg") + b'<a href="a-europe/b.html">'], ids=range(2)
)
def test_a_section_of_a_site_is_not_the_parts_of_a_page(tmp_path, markup):
    files = {"a.html": markup, "a-europe/b.jpg": jpeg(), "a-europe/b.html": page("b.jpg")}
    assert parts_folders(DiskFolder(write(tmp_path, files)), ["a.html"]) == {}


def test_every_file_that_a_page_may_load_is_found(tmp_path):
    names = ["a b.jpg", "b.jpg", "c.jpg", "d.jpg", "e&f.jpg", "é.jpg"]
    markup = (
        '<meta charset="latin1"><img SRC="a b.jpg" srcset="b.jpg 1x,c.jpg 2x"><img data-lazy=d.jpg>'
        "<noscript>&lt;img src='e&amp;f.jpg'&gt;</noscript><img src=é.jpg>"
    )
    write(tmp_path, {"a.html": markup, "other.jpg": b"", **dict.fromkeys(names, b"")})
    assert page_files(DiskFolder(tmp_path), "a.html") == set(names)


@pytest.mark.parametrize(
    ("case", "picture"),
    [
        ("hex-id-taken-for-advert/page.html", "heron.jpg"),
        ("lead-image-passed-over/hero.html", "heron.jpg"),
        ("lead-image-passed-over/mushroom.html", "button-mushroom.jpg"),
        ("mojibake/utf8-says-latin1.html", "heron.jpg"),
    ],
)
def test_reported_pages_give_the_right_picture_and_letters(case, picture):
    path = shared(f"cases/{case}")
    (draft,) = read(path.parent, path.name).drafts
    assert draft.image_path.endswith(picture)
    assert ("café" in draft.fields["text"]) == ("mojibake" in case)


@pytest.mark.parametrize("name", ["clear-datauri.html", "grey-placeholder.html"])
def test_reported_stand_ins_are_named_as_not_saved(name):
    with pytest.raises(Refusal, match=r"heron\.jpg was not saved"):
        read(shared("cases/lazy-placeholder-as-image"), name)
