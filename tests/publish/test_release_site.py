"""A release's pages, opened from disk."""

from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

from tests.accessibility import faults_of
from tests.publish.releasing import MARKUP

LINKS = "all => all.map(each => each.href?.baseVal ?? each.href ?? each.src)"


def test_every_page_is_reached_with_no_broken_link_script_or_outside_request(release, page):
    requested, failed, outside = set(), [], set()
    page.on("request", lambda request: requested.add(request.url))
    page.on("requestfailed", lambda request: failed.append(request.url))
    pages = [(release / "index.html").as_uri()]
    for address in pages:
        page.goto(address)
        assert page.locator("script, i, [onerror]").count() == 0
        for link in page.locator("a[href], link, img").evaluate_all(LINKS):
            target, fragment = urldefrag(link)
            if not target.startswith(release.as_uri()):
                outside.add(urlsplit(link).hostname)
                continue
            assert Path(unquote(urlsplit(target).path)).is_file(), (address, link)
            assert not fragment or page.locator(f"#{fragment}").count() == 1
            pages += [target] * (target.endswith(".html") and target not in pages)
    assert sorted(pages) == sorted(file.as_uri() for file in release.rglob("*.html"))
    assert all(url.startswith(release.as_uri()) for url in requested)
    assert (failed, outside) == ([], {"doi.org", "example.org"})


def test_each_kind_of_page_passes_axe(release, page):
    names = ["index.html", "datasheet.html", "images/page-1.html", "images/1.html"]
    faults = {}
    for file in [*map(release.joinpath, names), *release.glob("results/context/*.html")]:
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        faults[file.name] = faults_of(page)
    assert len(faults) == 11
    assert {name: found for name, found in faults.items() if found} == {}


def test_a_stranger_goes_from_the_leaderboard_to_an_image_and_markup_stays_text(release, page):
    page.goto((release / "index.html").as_uri())
    assert page.locator("h1").inner_text() == f"Pets {MARKUP}"
    board = page.locator("#leaderboard-intuition")
    # Two of the three runs leave out too many images to have a place.
    rows = board.locator("tbody tr").all()
    assert ["(only " in row.inner_text() for row in rows] == [False, True, True]
    assert [row.locator("strong").count() for row in rows] == [1, 0, 0]
    assert MARKUP in board.inner_text()
    assert " to " in board.locator("tbody tr", has_text="tf*idf").inner_text()
    page.get_by_role("link", name="Agreement").first.click()
    assert "Krippendorff" in page.locator("#table-agreement").inner_text()
    page.get_by_role("link", name="Images", exact=True).click()
    page.get_by_role("link", name=MARKUP, exact=True).click()
    assert page.locator("h1").inner_text() == MARKUP
    assert "<i>dog</i>" in page.locator("table.words").inner_text()
    assert page.locator(".picture img").evaluate("image => image.naturalWidth") == 320
