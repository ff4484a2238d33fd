import base64
from email.message import EmailMessage

import pytest

from tests.items.pictures import jpeg
from tests.items.samples import TEXT, notes, page, write, zipped
from tests.items.website import website
from tests.outside import shared


def web_archive():
    message = EmailMessage()
    location = ["Content-Location: http://site.test/pets/"]
    message.set_content(page("a.jpg"), "text", "html", cte="base64", headers=location)
    location = ["Content-Location: http://site.test/pets/a.jpg"]
    message.add_related(jpeg(), "image", "jpeg", headers=location)
    return bytes(message)


COMPLETE = {
    "My pets.html": page("./My%20pets_files/a.jpg?w=400"),
    "My pets_files/a.jpg": jpeg(),
    "My pets_files/advert.html": page("a.jpg", title="Buy"),
}
INLINE = f"data:image/jpeg;base64,{base64.encodebytes(jpeg()).decode()}"
SAVED_AS = {
    "complete page": (COMPLETE, "My pets.html"),
    "folder": (COMPLETE, "."),
    "zip": ({"a.zip": zipped(COMPLETE)}, "a.zip"),
    "one file": ({"a.htm": page(INLINE)}, "a.htm"),
    "web archive": ({"a.mhtml": web_archive()}, "a.mhtml"),
    "mirror": ({"blog/p/index.html": page("/media/a.jpg"), "media/a.jpg": jpeg()}, "."),
    "part of a mirror": ({"index.html": page("/blog/p/a.jpg"), "a.jpg": jpeg()}, "index.html"),
    "upload from a Finnish browser": (
        {"a.html": page("a_tiedostot/b.jpg"), "b.jpg": jpeg()},
        "a.html",
    ),
    "after an icon": (
        {"a.html": page("i.jpg", "a.jpg"), "a.jpg": jpeg(), "i.jpg": jpeg(1, (16, 16))},
        "a.html",
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_page_gives_the_same_item_however_it_was_saved(bring, study, tmp_path, way):
    files, source = SAVED_AS[way]
    assert notes(bring(write(tmp_path, files) / source)) == []
    item = study.items.get()
    assert (item.title, item.text, item.caption, item.alt) == ("Pets", TEXT, "At rest", "Whiskers")
    assert (item.paragraphs_before_image, item.read_image()) == (1, jpeg())
    assert bring(tmp_path / source).result["already_there"] == 1


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (page(), "it has no content image"),
        (b"<html><script>render()</script></html>", "it has no main text"),
        (page("lost.jpg"), "its image lost.jpg was not saved with it"),
        (page("../private.jpg"), "outside the folder that was imported"),
        (page("http://site.test/a.jpg"), "download images"),
        (page("data:image/png;base64," + "A" * 401), "damaged"),
    ],
    ids=range(6),
)
def test_a_skipped_page_has_its_reason(bring, study, tmp_path, html, reason):
    write(tmp_path, {"pages/a.html": html, "private.jpg": jpeg()})
    (note,) = notes(bring(tmp_path / "pages/a.html"))
    assert note.startswith("a.html: ")
    assert reason in note
    assert not study.items.exists()


def test_the_papers_filter_keeps_one_image_of_275_to_1000_pixels(bring, study, tmp_path):
    sizes = {"fit": (275, 1000), "low": (400, 274), "wide": (1001, 400), "icon": (20, 20)}
    files = {f"{name}.jpg": jpeg(n, size) for n, (name, size) in enumerate(sizes.items())}
    files |= {f"{name}.html": page(f"{name}.jpg", "icon.jpg") for name in sizes}
    job = bring(write(tmp_path, files | {"two.html": page("fit.jpg", "low.jpg")}), paper_filter=1)
    assert study.items.get().key == "fit"
    reasons = ["no content image", "400 × 274", "several content images", "1001 × 400"]
    assert all(reason in note for reason, note in zip(reasons, notes(job), strict=True))


@pytest.fixture
def site(settings):
    settings.GOLDSTD_FETCH_PRIVATE = True
    with website() as server:
        server.pages["/old"] = (301, {"Location": "/pets/cats.html"}, b"")
        server.pages |= {"/pets/cats.html": page("a.jpg"), "/pets/a.jpg": jpeg()}
        yield server


def test_a_list_of_addresses_is_fetched_and_each_failure_named(bring, study, site, tmp_path):
    site.pages["/paper"] = (200, {"Content-Type": "application/pdf"}, b"%PDF")
    lines = (
        f"URL\r\n{site.url}/old\r\n\r\n# later\r\n{site.url}/gone\r\n{site.url}/paper\r\nnot one"
    )
    job = bring(write(tmp_path, {"list.txt": lines.encode("utf-16")}) / "list.txt")
    item = study.items.get()
    assert (item.key, item.source_url) == ("cats", f"{site.url}/pets/cats.html")
    reasons = ["answered 404", "application/pdf, not a web page", "not a web address"]
    assert all(reason in note for reason, note in zip(reasons, notes(job), strict=True))


def test_a_private_address_needs_the_setting(bring, site, settings):
    settings.GOLDSTD_FETCH_PRIVATE = False
    assert "GOLDSTD_FETCH_PRIVATE" in notes(bring(f"{site.url}/old"))[0]
    assert site.asked == []


def test_a_saved_page_reaches_the_web_only_when_asked(bring, site, tmp_path):
    path = write(tmp_path, {"a.html": page(f"{site.url}/pets/a.jpg")}) / "a.html"
    assert (bring(path).result["added"], site.asked) == (0, [])
    assert bring(path, fetch_images=True).result["added"] == 1


@pytest.mark.parametrize(("name", "pages"), [("cc-blog", 15), ("wikipedia", 10)])
def test_every_real_page_with_its_images_is_imported(bring, name, pages):
    result = bring(shared(f"data/pages/{name}")).result
    assert (result["added"], result["skipped"]) == (pages, 0)
