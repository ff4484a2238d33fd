import base64

import pytest

from annotator.pages import UnreadablePage, read_page
from benchmarks.pages import measure
from tests.outside import shared

PARAGRAPHS = [
    "The harbour wakes before dawn, when the first boats come back with their nets full of fish.",
    "Gulls follow them in, and the café by the quay opens its shutters for the crews and buyers.",
    "By noon the market has closed, the ice has melted, and the boats lie still at their moorings.",
]
FIRST, SECOND, THIRD = (f"<p>{text}</p>" for text in PARAGRAPHS)
HEAD = "<title>Harbour life | The Coast Gazette</title>"


def html(figure="", head=HEAD, before="", after=""):
    return (
        f"<html><head>{head}</head><body>{before}<article><h1>Harbour life</h1>"
        f"<div>{FIRST}{figure}{SECOND}{THIRD}</div></article>{after}</body></html>"
    )


def page(*args, **kwargs):
    return read_page(html(*args, **kwargs).encode())


def test_a_page_gives_its_title_paragraphs_and_placed_image():
    found = page(
        '<figure><img src="boat.jpg" alt="A red trawler"><figcaption><span class="sr-only">Caption'
        '</span>The <b>morning</b> catch. <span class="credit">Agency</span></figcaption></figure>'
    )
    assert (found.title, found.text) == ("Harbour life", "\n\n".join(PARAGRAPHS))
    (image,) = found.images
    assert image.addresses == ("boat.jpg",)
    assert (image.caption, image.alt) == ("The morning catch.", "A red trawler")
    assert image.paragraphs_before == 1


@pytest.mark.parametrize(
    "figure",
    [
        '<p><img src="boat.jpg" alt="A red trawler" title="A red trawler"></p>',
        '<img src="boat.jpg" alt="A red trawler"><p>A red trawler.</p>',
        '<noscript>&lt;img src="boat.jpg" alt="A red trawler"&gt;</noscript>',
    ],
)
def test_alt_text_never_reaches_the_text(figure):
    found = page(figure)
    assert "trawler" not in found.text
    assert found.images[0].alt == "A red trawler"


INLINE = "data:image/png;base64," + base64.b64encode(bytes(400)).decode()


@pytest.mark.parametrize(
    ("figure", "addresses"),
    [
        ('<img src="img/blank.gif" data-src="a.jpg" width="1" height="1">', ("a.jpg",)),
        ('<img src="data:image/gif;base64,R0lGOD" data-lazy-src="a.jpg">', ("a.jpg",)),
        ('<img src="a.jpg" srcset="a.jpg 300w,w_9,h_9/b.jpg 900w">', ("w_9,h_9/b.jpg", "a.jpg")),
        ('<picture><source srcset="a.webp"><img src="a.jpg"></picture>', ("a.webp", "a.jpg")),
        ('<img class="lazy"><noscript><img src="a.jpg"></noscript>', ("a.jpg",)),
        ('<img data-src="a.jpg"><noscript><img src="a.jpg"></noscript>', ("a.jpg",)),
        pytest.param(f'<img src="{INLINE}">', (INLINE,), id="data URI"),
    ],
)
def test_the_real_address_is_found_once(figure, addresses):
    assert [image.addresses for image in page(figure).images] == [addresses]


@pytest.mark.parametrize(
    "figure",
    [
        '<div class="wp-caption"><img src="a.jpg"><p class="wp-caption-text">The quay</p></div>',
        '<div><div><img src="a.jpg"></div><div class="thumbcaption">The quay</div></div>',
        '<table><tr><td><img src="a.jpg"><br>The quay</td></tr></table>',
        '<p><img src="a.jpg"></p><p><em>The quay</em></p>',
        '<p><img src="a.jpg"><br><small>The quay</small></p>',
    ],
)
def test_a_caption_is_found_and_leaves_the_text(figure):
    found = page(figure)
    assert (found.images[0].caption, found.text) == ("The quay", "\n\n".join(PARAGRAPHS))


def test_a_sentence_beside_an_image_is_not_its_caption():
    found = page('<p><img src="a.jpg"><em>Marigold</em> is the oldest boat in the fleet.</p>')
    assert found.images[0].caption == ""
    assert "Marigold is the oldest" in found.text


def test_a_fact_box_above_the_prose_is_left_out_but_its_image_is_not():
    box = '<table><tr><td><img src="a.jpg"></td></tr><tr><th>Founded</th><td>1840</td></tr></table>'
    found = read_page(html().replace(FIRST, box + FIRST).encode())
    assert found.text == "\n\n".join(PARAGRAPHS)
    assert [image.paragraphs_before for image in found.images] == [0]


def test_furniture_is_not_content():
    found = page(
        '<img src="t.gif" width="1" height="1"><img class="avatar" src="u/7.jpg">'
        '<img src="site-logo.png"><aside><img src="other.jpg"></aside><img src="boat.jpg">'
        '<div class="relatedStories"><img src="more.jpg"></div>',
        before='<header><img src="top.jpg"></header>',
        after='<div><a href="/next"><img src="next.jpg"></a></div><div><img src="end.jpg"></div>',
    )
    assert [image.addresses for image in found.images] == [("boat.jpg",)]


def test_a_lead_image_outside_the_paragraphs_comes_before_them():
    found = read_page(html().replace("</h1>", '</h1><div><img src="a.jpg"></div>').encode())
    assert [image.paragraphs_before for image in found.images] == [0]


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<title>Tides and nets - Gazette</title>", "Tides and nets"),
        ("<title>Gazette | Tides and nets</title><h1>Tides and nets</h1>", "Tides and nets"),
        ('<title>Tides | Gazette</title><h1><a href="/">Gazette</a></h1><h2>Tides</h2>', "Tides"),
        ('<meta property="og:title" content="Tides - a guide">', "Tides - a guide"),
        ("<h1>Tides</h1>", "Tides"),
        ("", ""),
    ],
)
def test_the_title_is_the_headline_without_the_site(markup, title):
    assert read_page(markup.encode()).title == title


@pytest.mark.parametrize(
    ("encoding", "meta", "header"),
    [
        ("utf-8-sig", "", None),
        ("utf-16", '<meta charset="utf-8">', None),
        ("cp1252", "", None),
        ("cp1252", '<meta charset="iso-8859-1">', None),
        ("mac_roman", "", "text/html; charset=macintosh"),
    ],
)
def test_a_page_reads_the_same_in_any_encoding(encoding, meta, header):
    assert read_page(html(head=meta + HEAD).encode(encoding), header) == page()


def test_a_page_that_declares_the_wrong_encoding_is_not_misread():
    with pytest.raises(UnreadablePage, match="declares the encoding utf-8"):
        read_page(html(head='<meta charset="utf-8">').encode("cp1252"))


def test_a_page_past_the_limit_is_refused():
    with pytest.raises(UnreadablePage, match="100,000 elements"):
        read_page(b"<p>a" * 100_001)


def test_news_pages_give_the_titles_and_text_that_readability_expects():
    results = [measure(path.parent) for path in shared("data/pages/news").glob("*/source.html")]
    assert sum(result.right_title for result in results) >= 17
    assert sum(result.f1 for result in results) / len(results) >= 0.95
    assert all(result.images for result in results)
