import pytest

from goldstd.files.folders import DiskFolder
from goldstd.items.webpages import saved_page
from tests.items.chromium import save_complete, save_single_file
from tests.items.pictures import jpeg, picture, saved
from tests.items.samples import page
from tests.items.website import website

PARAGRAPHS = [
    "The harbour wakes before dawn, when the first boats come back with their nets full of fish.",
    "Gulls follow them in, and the café by the quay opens its shutters for the crews and buyers.",
    "A script adds that by noon the market has closed, and the boats lie still at their moorings.",
]
LONG_NAME = "gulls-" * 15
PAGE = f"""<!doctype html><title>Loading</title><article><h1>Harbour life</h1>
<p>{PARAGRAPHS[0]}</p>
<figure><img src="/img/côte d'or.jpg?w=400&amp;q=9" alt="A red trawler">
<figcaption>The catch</figcaption></figure>
<iframe src="/advert"></iframe>
<p>{PARAGRAPHS[1]}</p>
<figure><img id="seen" src="/wait.png" data-src="/{LONG_NAME}.jpg">
<figcaption>Gulls</figcaption></figure>
<p id="late"></p>
<figure><img src="/wait.png" data-src="/unseen.jpg"><figcaption>Noon</figcaption></figure>
</article><script>
onload = () => {{
  late.textContent = "{PARAGRAPHS[2]}";
  seen.onload = () => document.title = "Harbour life";
  seen.src = seen.dataset.src;
}};
</script>"""


@pytest.fixture(scope="module", params=[save_complete, save_single_file])
def saved_file(request, tmp_path_factory):
    html = {"Content-Type": "text/html; charset=windows-1252"}
    photo = {"Content-Type": "image/jpeg"}
    with website() as site:
        site.pages |= {
            "/": (200, html, PAGE.encode("cp1252")),
            "/advert": (200, html, page("boots.jpg", title="Buy boots")),
            "/boots.jpg": (200, photo, jpeg(3)),
            "/img/c%C3%B4te%20d'or.jpg?w=400&q=9": (200, photo, jpeg(1)),
            f"/{LONG_NAME}.jpg": (200, photo, jpeg(2)),
            "/wait.png": (
                200,
                {"Content-Type": "image/png"},
                saved(picture().point(lambda _: 238), "PNG"),
            ),
        }
        return request.param(site.url, "Harbour life", tmp_path_factory.mktemp("home"))


@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_page_saved_by_chromium_is_one_item(saved_file, bring, study, whole_folder):
    result = bring(saved_file.parent if whole_folder else saved_file).result
    item = study.items.get()
    assert (item.title, item.text) == ("Harbour life", "\n\n".join(PARAGRAPHS))
    assert (item.caption, item.alt, item.read_image()) == ("The catch", "A red trawler", jpeg(1))
    assert (item.paragraphs_before_image, result["skipped"]) == (1, 0)


def test_only_the_pictures_that_chromium_had_loaded_are_taken(saved_file):
    found = saved_page(DiskFolder(saved_file.parent), saved_file.name).drafts(False, True)
    assert [(each.image, each.fields["caption"], each.remark) for each in found.drafts] == [
        (jpeg(1), "The catch", ""),
        (jpeg(2), "Gulls", ""),
    ]
    (problem,) = found.problems
    assert "unseen.jpg was not saved" in problem
