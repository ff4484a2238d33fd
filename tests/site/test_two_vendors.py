"""From an empty site to a verdict on two vendors' models, in the browser alone."""

import base64

from playwright.sync_api import expect

from benchmarks.crowd import ThroughPages, all_at_once
from benchmarks.model_server import ModelServer, completion
from tests.accessibility import faults_of
from tests.factories import jpeg
from tests.site.test_whole_study import WAIT, click, new_link

SEEN = ["dog", "ball", "grass", "tree", "sky"]
DROP = """(zone, photos) => {
  const dataTransfer = new DataTransfer();
  photos.forEach((photo, n) => {
    const bytes = Uint8Array.from(atob(photo), (c) => c.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], `${n}.jpg`, { type: "image/jpeg" }));
  });
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class Truthful(ThroughPages):
    def next_turn(self):
        if turn := super().next_turn():
            return turn[0], [word for word in turn[1] if word in SEEN], turn[2]
        return None

    def answer(self, address, field, keywords):
        super().answer(address, field, keywords if field == "tick" else SEEN)


def test_two_vendors_are_compared(new_installation, page):
    site = new_installation
    site.serve("--workers=1")
    site.sign_up(page)
    page.get_by_label("Title of the new study").fill("Park")
    click(page, "Create study", "button")
    click(page, "Import items")
    page.locator("#drop:visible").evaluate(
        DROP, [base64.b64encode(jpeg(n)).decode() for n in range(12)]
    )
    expect(page.locator("#chosen")).to_contain_text("12")
    click(page, "Import", "button")
    click(page, "Go to the next step")
    page.locator(".tabs").get_by_role("link", name="Systems").click()
    click(page, "Add an endpoint")

    with ModelServer("sk-marked-north") as north, ModelServer("sk-marked-south") as south:
        north.answer = lambda _: completion("dog, ball, grass, tree")
        south.answer = lambda _: completion("dog, piano, dragon")
        for name, vendor, model in [("North", north, "keen"), ("South", south, "dreamer")]:
            form = page.get_by_role("form", name="Add an endpoint")
            typed = {"Name": name, "Address": vendor.url, "Model": model, "Key": north.key}
            for label, text in typed.items():
                form.get_by_label(label).fill(text)
            form.get_by_role("button", name="Save and test").click()
            page.get_by_text(f"“{name}” is saved").wait_for()
        expect(page.get_by_role("alert")).to_contain_text("Incorrect API key provided: [key]")
        assert faults_of(page) == []
        form = page.get_by_role("form", name="South")
        form.get_by_label("Key").fill(south.key)
        form.get_by_role("button", name="Save and test").click()
        expect(page.get_by_text("The test passed: dreamer replied")).to_be_visible()

        click(page, "Back to the systems")
        page.get_by_label("Where it runs").select_option(label="North (keen)")
        page.get_by_text("Add another model").first.click()
        page.get_by_label("Where model 2 runs").select_option(label="South (dreamer)")
        click(page, "Try on five images", "button")
        expect(page.get_by_role("row", name="dreamer 7 700 49 5")).to_be_visible(**WAIT)
        assert faults_of(page) == []
        click(page, "Run on every item", "button")
        expect(page.get_by_text("2 systems have run")).to_be_visible(**WAIT)
        assert [len(north.received), len(south.received)] == [1 + 12, 2 + 12]

    click(page, "Pool them for the context task")
    click(page, "Freeze the pools", "button")
    page.get_by_text("The context task is open").wait_for()
    page.locator(".tabs").get_by_role("link", name="Collect").click()
    click(page, "Open the intuition task", "button")
    page.get_by_role("button", name="Close the task").nth(1).wait_for()
    for task in ("Intuition", "Context"):
        link = new_link(page, task)
        all_at_once([Truthful(link, f"{task}{n}") for n in range(5)])

    page.locator(".tabs").get_by_role("link", name="Results").click()
    # It names four of the five things that everyone types.
    expect(page.locator("#verdict")).to_contain_text("keen is best: it covers 80%", **WAIT)

    files = [file for file in site.folder.rglob("*") if file.is_file()]  # With the server's log.
    assert [file.parent.name for file in files if b"sk-marked" in file.read_bytes()] == ["keys"] * 2
