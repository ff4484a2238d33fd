from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from goldstd.web.access import create_study
from tests.accessibility import faults_of
from tests.factories import add_items, answer
from tests.results.studies import TYPED, typed_study
from tests.results.taggers import made_up_taggers


def test_the_dashboard_follows_answers_and_choices_by_itself(live, page):
    live.serve("--workers", 1)
    live.sign_up(page)
    typed_study(study := create_study("Pets"))
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(f"{live.url}/studies/pets/results/scores/")
    scope = page.locator(".scope")
    expect(scope).to_contain_text("2 test items", timeout=120_000)

    answer(add_items(study, 1)[0], "intuition", *TYPED)
    expect(scope).to_contain_text("3 test items", timeout=240_000)

    expect(page.get_by_role("img", name="F (%) at k = 10")).to_be_visible()
    assert not [text for text in complaints if "Content Security Policy" in text]
    assert Axe().run(page).response["violations"] == []
    with page.expect_download(timeout=120_000) as download:
        page.get_by_label("at k = 10, with 95% intervals as PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")

    page.get_by_text("Change the split").click()
    page.get_by_label("Average").select_option("image")
    expect(scope).to_contain_text("averaged over images", timeout=120_000)
    page.go_back()
    expect(scope).to_contain_text("micro-averaged")
    expect(page.get_by_label("Average")).to_have_value("micro")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_answer_fits_one_screen_and_is_settled_without_javascript(live, page, browser):
    made_up_taggers(create_study("Pets"))  # Before a worker could take its jobs.
    live.serve("--workers", 1)
    live.sign_up(page)
    page.goto(f"{live.url}/studies/pets/results/")
    expect(page.locator("#verdict")).to_contain_text("trade-off", timeout=120_000)
    expect(page.locator(".examples")).to_be_in_viewport(ratio=1)
    assert faults_of(page) == []

    state = page.context.storage_state()
    with browser.new_context(java_script_enabled=False, storage_state=state) as context:
        plain = context.new_page()
        plain.goto(page.url)
        plain.get_by_label("How many wrong words can you bear?").fill("10")
        plain.get_by_role("button", name="Decide").click()
        page.goto(plain.url)
        page.locator("#verdict").wait_for()
        plain.reload()
        expect(plain.locator("#verdict")).to_contain_text("specific is best")
