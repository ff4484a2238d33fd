"""Importing and looking over items, with a real browser, server and worker."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.factories import jpeg
from tests.installation import Installation, eventually
from tests.items.samples import write
from tests.outside import shared

WAIT = {"timeout": 120_000}


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("site")).migrated() as installed:
        installed.serve("--workers=1")
        with browser.new_context() as context:
            installed.sign_up(context.new_page())
            installed.login = context.storage_state()
        yield installed


@pytest.fixture
def import_page(site, browser, request):
    """Call it to open a new study's import page. A script error or CSP violation fails the test."""
    contexts, errors = [], []

    def opened(**options):
        contexts.append(browser.new_context(storage_state=site.login, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(WAIT["timeout"])
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line))
        page.goto(site.url)
        page.get_by_label("Title of the new study").fill(request.node.name)
        press(page, "Create study")
        follow(page, "Import items")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def drop(page, *paths):
    """As from the desktop, which alone can give a page a folder."""
    box = page.locator("#drop").bounding_box()
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for stage in ("dragEnter", "dragOver", "drop"):
        event = {"type": stage, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        devtools.send("Input.dispatchDragEvent", event)


def counts(page):
    page.locator(".counts").wait_for()
    return [int(count) for count in page.locator(".counts td").all_inner_texts()]


def test_a_dropped_folder_goes_in_and_its_doubtful_photo_is_removed(import_page, tmp_path):
    photos = tmp_path / "photos"
    for kind in ("hérons", "owls"):
        (photos / kind).mkdir(parents=True)
        (photos / kind / "1.jpg").write_bytes(jpeg(kind))
    Image.new("RGB", (400, 300), "white").save(photos / "white.png")
    (photos / "broken.jpg").write_text("no picture")
    page = import_page()
    drop(page, photos)
    expect(page.locator("#chosen")).to_contain_text("4 files")

    page.get_by_text("Options:").click()
    page.get_by_label("Split", exact=True).fill("half")
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("Write the split as", **WAIT)
    page.get_by_label("Split", exact=True).fill("")
    page.get_by_role("button", name="Import", exact=True).dblclick()
    assert counts(page) == [3, 0, 1, 4]
    expect(page.locator(".report")).to_contain_text("broken.jpg")

    follow(page, "Check the items")
    cards = page.locator(".items li")
    expect(cards).to_contain_text(["The picture is blank", "hérons", "owls"])
    cards.first.get_by_role("checkbox").check()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Remove")
    expect(cards).to_have_count(2, **WAIT)
    page.get_by_label("Tick all on this page").check()
    press(page, "Hold back")
    expect(page.get_by_role("status")).to_contain_text("2 items are held back", **WAIT)


def test_folders_and_a_table_are_dropped_together_and_its_columns_chosen(import_page, tmp_path):
    files = {"photos/a.jpg": jpeg("a"), "set/b.jpg": jpeg("b"), "set/t.csv": "image\nb.jpg\n"}
    write(tmp_path, files | {"birds.csv": "Snap,Name\na.jpg,Gull\n"})
    page = import_page()
    drop(page, *tmp_path.iterdir())
    expect(page.locator("#chosen")).to_contain_text("4 files")
    press(page, "Import")
    assert counts(page) == [2, 0, 1, 3]
    page.get_by_label("Image", exact=True).select_option(label="Snap")
    page.get_by_label("Title", exact=True).select_option(label="Name")
    press(page, "Import with these columns")
    expect(page.locator(".job")).to_contain_text("read again with these columns: 1", **WAIT)
    follow(page, "Check the items")
    expect(page.locator(".items li")).to_have_count(2)
    expect(page.locator(".items")).to_contain_text("Gull")


def test_a_table_with_other_headings_goes_in_without_javascript(import_page, tmp_path):
    (tmp_path / "cat.jpg").write_bytes(jpeg("cat"))
    (tmp_path / "pets.csv").write_text("Snap,Name\ncat.jpg,Tom\n")
    page = import_page(java_script_enabled=False)

    def send_and_reload_until(button, locator):
        with page.expect_navigation():  # Chromium cannot reload a page that is still arriving.
            press(page, button)
        eventually(lambda: page.reload() and locator.count())

    page.get_by_label("Files").set_input_files([tmp_path / "cat.jpg", tmp_path / "pets.csv"])
    send_and_reload_until("Import", page.get_by_text("Choose the columns"))
    page.get_by_label("Image", exact=True).select_option(label="Snap")
    page.get_by_label("Title", exact=True).select_option(label="Name")
    send_and_reload_until("Import with these columns", page.locator(".counts"))
    follow(page, "Check the items")
    expect(page.locator(".items li")).to_contain_text(["Tom"])


def test_coco_gives_five_answers_an_image_agreement_and_a_human_reference(import_page):
    coco = shared("data/coco")
    page = import_page()
    page.locator("#folder").set_input_files(coco)
    press(page, "Import")
    assert counts(page)[:3] == [159, 0, 0]

    for captions in sorted((coco / "annotations").glob("captions_*.json")):
        page.locator(".tabs").get_by_role("link", name="Export and import").click()
        page.locator(".subtabs").get_by_role("link", name="Import").click()
        form = page.locator("form", has_text="Answers collected elsewhere")
        form.locator("[type=file]").set_input_files(captions)
        press(page, "Import answers")
        page.get_by_role("link", name="See the results").wait_for()

    follow(page, "Overview")
    steps = page.locator("#steps")
    expect(steps).to_contain_text("159 items with no text")
    expect(steps).to_contain_text("795 of 795 answers")
    expect(steps).to_contain_text("extracted automatically from descriptions")
    follow(page, "Results")
    follow(page, "Can I trust the gold?")
    alpha = page.get_by_role("row", name="Krippendorff").get_by_role("cell").first
    assert 0 < float(alpha.inner_text()) < 1
    expect(page.locator("main")).to_contain_text("159 test items")
    person = page.get_by_role("row", name="A person")
    person.wait_for()
    *scores, answers = person.get_by_role("cell").all()
    assert answers.inner_text() == str(159 * 5)
    assert [0 < float(score.inner_text()) < 100 for score in scores] == [True] * 3
