"""A study from import to export, with a real server and worker."""

import csv
import json
import re
import zipfile

from playwright.sync_api import expect

from benchmarks.crowd import ThroughApi, all_at_once
from goldstd.studies.demo.studies import demo_pages, write_manifest
from tests.installation import eventually
from tests.outside import shared
from tests.site.helpers import SEVEN, statuses

PAGES = len(demo_pages())
WAIT = {"timeout": 180_000}


def click(page, name, role="link"):
    page.get_by_role(role, name=name).first.click()


def answer_one_image_by_keyboard(page, link, keys):
    page.goto(f"{link}?participant=in-a-browser")
    click(page, "I agree", "button")
    click(page, "Start", "button")
    page.get_by_role("heading", name="Image 1").wait_for()
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key) if key in ("Enter", "Space") else page.keyboard.type(key)
    page.get_by_role("heading", name="Image 2").wait_for()


def new_link(page, task):
    page.locator(".tabs").get_by_role("link", name="Collect").click()
    card = page.get_by_role("region", name=task)
    card.get_by_label("Recruit through").select_option("generic")
    card.get_by_role("button", name="New link").click()
    page.get_by_label("Images a person").fill("")
    page.locator("main form").get_by_role("button").first.click()
    return re.search(r"http\S+/join/[\w-]+/", page.locator("main").inner_text())[0]


def test_a_researcher_does_a_whole_study_in_the_browser(new_installation, page, browser, tmp_path):
    site, folder = new_installation, tmp_path / "pages"
    folder.mkdir()
    write_manifest(folder)
    with zipfile.ZipFile(tmp_path / "pages.zip", "w") as archive:
        for file in folder.iterdir():
            archive.write(file, file.name)
    site.serve("--workers=1")
    site.sign_up(page)
    page.get_by_label("Title of the new study").fill("Walk")
    click(page, "Create study", "button")

    click(page, "Import items")
    page.get_by_label("Files").set_input_files(tmp_path / "pages.zip")
    click(page, "Import", "button")
    click(page, "Go to the next step")

    click(page, "Choose systems")
    click(page, "Run the systems", "button")
    expect(page.get_by_text("8 systems have run")).to_be_visible(**WAIT)  # The seven, and tf.
    click(page, "Go to the next step")
    click(page, "Open the intuition task")
    click(page, "Open the intuition task", "button")
    page.get_by_role("button", name="Close the task").wait_for()
    click(page, "Choose the runs and open")
    click(page, "Freeze the pools", "button")
    page.get_by_text("The context task is open").wait_for()
    links = {task: new_link(page, task) for task in ("Intuition", "Context")}

    guest = browser.new_page()
    typed = ["Kites", "Enter", "sand", "Enter", "wave", "Enter", "towel", "Enter", "gull", "Enter"]
    answer_one_image_by_keyboard(guest, links["Intuition"], typed)
    answer_one_image_by_keyboard(guest, links["Context"], ["Space", "Enter"])
    site.python("Assignment.objects.filter(state='open').update(lease_ends='2000-01-01 00:00Z')")

    page.locator(".tabs").get_by_role("link", name="Results").click()
    page.get_by_role("link", name="How do they score").click()
    page.get_by_role("link", name="GSintuition").click()
    for task, link in links.items():
        all_at_once([ThroughApi(link, f"{task}{n}") for n in range(5)])
    assert statuses(site, "walk") == [["counted"] * 5] * PAGES * 2
    expect(page.locator(".scope")).to_contain_text(f"{PAGES} test items", **WAIT)  # With no reload.
    expect(page.get_by_role("row", name="Doc Title").first).to_be_visible()
    expect(page.locator("figure svg").first).to_be_visible()

    page.locator(".tabs").get_by_role("link", name="Images").click()
    page.locator("main a:has(img)").first.click(**WAIT)
    expect(page.get_by_role("row", name="GScontext 5 people")).to_be_visible()
    expect(page.get_by_role("row", name="Lex lex-1")).to_be_visible()

    page.locator(".tabs").get_by_role("link", name="Export").click()
    page.locator("form:has([name=format][value=csv])").get_by_role("button").click()
    with page.expect_download(**WAIT) as download:
        click(page, "Download")
    with download.value.path().open(encoding="utf-8-sig") as file:
        golds = list(csv.DictReader(file))
    assert [(row["gold"], row["votes"]) for row in golds if row["keyword"] == "kite"] == [
        ("intuition", "1")
    ]


def test_the_papers_study_runs_on_180_real_pages_from_the_command_line(live, tmp_path):
    site = live
    site.serve("--workers=1")
    researcher = site.researcher()
    site.run("import_items", "s", shared("data/openstax/items-180.jsonl"))
    site.run("run_systems", "s", *SEVEN)
    for task in ("intuition", "context"):
        link = site.open_task("s", task)
        all_at_once([ThroughApi(link, f"{task}{n}") for n in range(20)])
        report = json.loads(site.run("evaluate", "s", "--gold", task, "--format=json").stdout)
        assert (report["items"], len(report["scores"])) == (70, 7 * 3)
        scores = f"{site.url}/studies/s/results/?gold={task}"
        assert eventually(lambda page=scores: "70 test items" in researcher.get(page).text)
    assert statuses(site, "s") == [["counted"] * 5] * 140

    site.run("export", "s", "--format=csv", "--out", tmp_path / "golds.csv")
    with (tmp_path / "golds.csv").open(encoding="utf-8-sig") as file:
        ticked = [row for row in csv.DictReader(file) if row["gold"] == "context"]
    assert {score["relevant"] for score in report["scores"]} == {len(ticked)}
    assert sum(int(row["votes"]) for row in ticked) == 70 * 5 * 5
    item = site.python("print(Item.objects.filter(split='test').first().pk)")
    assert "GScontext" in researcher.get(f"{site.url}/studies/s/images/{item}/").text
