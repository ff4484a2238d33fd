"""The participant's pages in a real browser, against a real server."""

import io
import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.installation import Installation
from tests.recruit.scripted import WORDS

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 640}
WCAG_21_AA = {"runOnly": {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}}
SECRETS = {
    "id": "okapi-id",
    "image": "okapi-file.jpg",
    "title": "okapi title",
    "text": "An okapi text.",
    "caption": "okapi caption",
    "alt": "okapi alt",
    "source_url": "https://okapi.example/",
    "credit": "okapi credit",
}

SET_UP = """
import json
from goldstd.web.access import create_study, find_study
from goldstd.collect.ballots import open_intuition
from goldstd.models import Link
from goldstd.recruit.links import default_link, join_url, save_link
from tests.factories import add_items, open_context

study = create_study("Crowd", people_per_item=50)
items = add_items(study, 4)
open_intuition(study)
long = ["telecommunications", "counterrevolutionaries"]
open_context(study, dict.fromkeys(items, ["dog", *long, *(f"candidate {n}" for n in range(57))]))
blind = find_study("blind")
open_intuition(blind)
links = {"blind": default_link(blind, "intuition")}
links["open"] = default_link(study, "intuition", "open")
for task in ("intuition", "context"):
    links[task] = default_link(study, task)
    links[f"prolific {task}"] = save_link(Link(
        study=study, task=task, kind="prolific", images_per_person=2, comprehension_check=True,
        attention_checks=1, completion_code="CDONE123",
    ))
links["pausing"] = save_link(Link(study=study, task="intuition", kind="generic", name="pausing"))
links["paused"] = save_link(Link(study=study, task="context", state="paused"))
print(json.dumps({name: join_url(link) for name, link in links.items()}))
"""


def sideways_photo(path):
    """Upright it is tall, with red above blue. It is stored on its side, as a phone stores it."""
    upright = Image.new("RGB", (300, 400), "blue")
    upright.paste("red", (0, 0, 300, 200))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.ImageDescription] = "okapi exif"
    upright.rotate(90, expand=True).save(path, exif=exif, comment="okapi comment")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recruit")
    sideways_photo(folder / SECRETS["image"])
    (folder / "items.jsonl").write_text(json.dumps(SECRETS))
    with Installation(folder).migrated() as installed:
        installed.run("import_items", "blind", folder / "items.jsonl")
        installed.links = json.loads(installed.python(SET_UP))
        installed.server = installed.serve("--no-worker")
        yield installed


@pytest.fixture
def new_page(browser):
    contexts = []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": DESKTOP} | options))
        contexts[-1].set_default_timeout(60_000)
        return contexts[-1].new_page()

    expect.set_options(timeout=60_000)
    yield open_page
    for context in contexts:
        context.close()


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def reaches(page, heading):
    expect(page.locator("h1")).to_have_text(heading)
    page.wait_for_load_state()


def start(page, site, link, participant):
    page.goto(f"{site.links[link]}?participant={participant}")
    press(page, "I agree")
    press(page, "Start")
    reaches(page, "Image 1")
    return page


def fill(page, words=WORDS):
    for box, word in zip(page.locator("[name=keyword]").all(), words, strict=True):
        box.fill(word)


def typed(page):
    return [box.input_value() for box in page.locator("[name=keyword]").all()]


def stored(site, participant):
    query = f"Answer.objects.filter(participant__platform_id={participant!r}).order_by('pk')"
    return json.loads(site.python(f"import json; print(json.dumps([a.keywords for a in {query}]))"))


def send_as_a_plain_form(page, heading):
    page.locator("form:has([name=keyword])").evaluate("form => form.submit()")
    reaches(page, heading)


def is_accessible(page):
    found = Axe().run(page, options=WCAG_21_AA)
    assert found.response["passes"]
    assert not found.violations_count, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("task", ["intuition", "context"])
def test_from_a_prolific_link_to_the_completion_address(site, new_page, task, viewport):
    def arrives_at(heading):
        reaches(page, heading)
        is_accessible(page)

    def answer(word):
        if task == "intuition":
            fill(page, [word, *WORDS[1:]] if word == "dog" else [word, "", "", "", ""])
        else:
            page.get_by_label(word, exact=True).check()
        press(page, "Send")

    page = new_page(viewport=viewport)
    link = site.links[f"prolific {task}"].replace(
        "{{%PROLIFIC_PID%}}", f"{task}{viewport['width']}"
    )
    page.goto(link.replace("{{%STUDY_ID%}}", "study1").replace("{{%SESSION_ID%}}", "session1"))
    arrives_at("Before you take part")
    press(page, "I agree")
    arrives_at("Instructions")
    page.get_by_label("describe the image" if task == "intuition" else "is a good keyword").check()
    press(page, "Start")
    arrives_at("Image 1 of 2")
    answer("dog")
    arrives_at("Attention check")
    answer(page.locator(".order strong").inner_text())
    reaches(page, "Image 2 of 2")
    answer("dog")
    arrives_at("Thank you")
    way_back = page.get_by_role("link", name="Return to Prolific").get_attribute("href")
    assert way_back == "https://app.prolific.com/submissions/complete?cc=CDONE123"
    assert page.context.cookies() == []


def test_the_pages_off_the_usual_way_are_accessible_too(site, new_page):
    page = new_page(viewport=PHONE)
    for address in (site.links["prolific context"], site.links["paused"]):
        page.goto(address)
        is_accessible(page)
    page.goto(f"{site.links['prolific context'].split('?')[0]}?PROLIFIC_PID=unwilling")
    press(page, "No, thank you")
    reaches(page, "You are not taking part")
    is_accessible(page)

    start(page, site, "intuition", "wanderer")
    press(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("exactly 5")
    page.get_by_text("Report this image").click()
    is_accessible(page)
    page.get_by_role("link", name="Withdraw").click()
    is_accessible(page)
    press(page, "Withdraw my answers")
    reaches(page, "You have withdrawn")
    is_accessible(page)


def test_so_are_the_pages_that_say_try_again_already_answered_and_wait(site, new_page):
    page = start(new_page(viewport=PHONE), site, "pausing", "interrupted")
    stale = new_page(viewport=PHONE)
    stale.goto(page.url)
    fill(page)
    with site.locked():
        send_as_a_plain_form(page, "Please try again")
    is_accessible(page)
    site.python("Link.objects.filter(name='pausing').update(state='paused')")
    press(page, "Try again")
    reaches(page, "The study is paused")
    is_accessible(page)
    fill(stale, list("vwxyz"))
    send_as_a_plain_form(stale, "That image already has your answer")
    is_accessible(stale)


def test_both_tasks_are_answered_by_keyboard_and_duplicates_are_pointed_out(site, new_page):
    page = start(new_page(), site, "intuition", "typist")
    page.keyboard.type("dog\nDog\n")
    expect(page.get_by_role("alert")).to_contain_text("“dog” is there twice")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("ball\ngrass\npark\nDogs\n")
    expect(page.get_by_role("alert")).to_contain_text("“dog” and “Dogs” count as the same")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("bench\n")
    reaches(page, "Image 2")

    start(page, site, "context", "typist")
    second = page.locator("[name=tick]").nth(1).get_attribute("value")
    for key in ("ArrowRight", "Space", "Enter"):
        page.keyboard.press(key)
    reaches(page, "Image 2")
    for key in ("Space", "End", "Space", "Enter"):
        page.keyboard.press(key)
    reaches(page, "Image 3")
    assert stored(site, "typist") == [WORDS, [second], []]


def test_no_word_is_lost_or_stored_twice_whatever_happens_on_the_way(site, new_page):
    page = start(new_page(), site, "intuition", "unlucky")
    fill(page)
    page.reload()
    assert typed(page) == WORDS
    page.go_back()
    page.go_forward()
    reaches(page, "Image 1")
    assert typed(page) == WORDS
    page.get_by_role("button", name="Send").dblclick()
    reaches(page, "Image 2")
    assert typed(page) == [""] * 5

    def drop_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/answer/", drop_the_reply, times=1)
    fill(page)
    press(page, "Send")
    reaches(page, "Image 3")

    fill(page)
    site.kill(site.server)
    press(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("not stored yet")
    assert typed(page) == WORDS
    site.server = site.serve("--no-worker")
    reaches(page, "Image 4")

    fill(page)
    site.python(
        "from goldstd.collect.assignments import let_go;"
        "let_go(Participant.objects.get(platform_id='unlucky'))"
    )
    page.reload()
    press(page, "Send")
    reaches(page, "Thank you")
    assert stored(site, "unlucky") == [WORDS] * 4


def test_a_stale_tab_keeps_its_words_in_view(site, new_page):
    first = start(new_page(), site, "intuition", "twice")
    second = new_page()
    second.goto(f"{site.links['intuition']}?participant=twice")
    fill(first)
    press(first, "Send")
    reaches(first, "Image 2")
    fill(second, list("vwxyz"))
    press(second, "Send")
    expect(second.get_by_role("alert")).to_contain_text("was not stored")
    assert typed(second) == list("vwxyz")
    second.get_by_role("link", name="Go on").click()
    reaches(second, "Image 2")


def test_a_locked_database_says_try_again_with_and_without_javascript(site, new_page):
    plain = start(new_page(java_script_enabled=False), site, "intuition", "plain")
    scripted = start(new_page(), site, "intuition", "scripted")
    with site.locked():
        for page in (scripted, plain):
            fill(page)
            press(page, "Send")
        reaches(plain, "Please try again")
        expect(scripted.get_by_role("alert")).to_contain_text("not stored yet")
        assert typed(plain) == typed(scripted) == WORDS
    press(plain, "Try again")
    reaches(plain, "Image 2")
    reaches(scripted, "Image 2")


def test_a_draft_survives_a_reload_where_cookies_and_storage_are_blocked(site, new_page):
    page = new_page()
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException() }})"
    )
    start(page, site, "context", "private").get_by_label("dog").check()
    page.reload()
    assert page.get_by_label("dog").is_checked()
    press(page, "Send")
    reaches(page, "Image 2")


def test_a_volunteer_who_comes_back_goes_on_unless_they_are_someone_else(site, new_page):
    page = new_page()
    page.goto(site.links["open"])
    press(page, "I agree")
    press(page, "Start")
    fill(page)
    press(page, "Send")
    reaches(page, "Image 2")
    for same_person, heading in [(True, "Image 2"), (False, "Instructions")]:
        page.goto(site.links["open"])
        page.get_by_label("took part in this browser before").set_checked(same_person)
        press(page, "I agree")
        reaches(page, heading)


def test_no_byte_tells_of_the_item_and_a_sideways_photo_is_upright(site, new_page):
    page, received = new_page(), []

    def keep(route):
        response = route.fetch(max_redirects=0)
        received.append((route.request.url, response.headers, response.body()))
        route.fulfill(response=response)

    page.route("**/*", keep)
    start(page, site, "blind", "seer")
    page.reload()  # Playwright does not intercept the end of a redirect.
    image = page.locator(".stage img").evaluate("image => image.src")
    fill(page)
    press(page, "Send")
    reaches(page, "Thank you")

    assert any(b"Image 1" in body for _, _, body in received)
    assert "okapi" not in repr(received).lower()
    headers, picture = next((headers, body) for url, headers, body in received if url == image)
    assert not {"content-disposition", "etag", "last-modified"} & set(headers)
    shown = Image.open(io.BytesIO(picture))
    assert (shown.size, dict(shown.getexif())) == ((300, 400), {})
    assert shown.getpixel((150, 50))[0] > 200 > shown.getpixel((150, 350))[0]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_pool_of_sixty_is_light_and_leaves_the_image_in_view(site, new_page, viewport):
    address = start(new_page(), site, "context", f"ticker{viewport['width']}").url
    cold, responses = new_page(viewport=viewport), []
    cold.on("response", lambda response: responses.append(response))
    cold.goto(address, wait_until="networkidle")
    others = [response for response in responses if response.request.resource_type != "image"]
    assert len(others) == len(responses) - 1 <= 5
    assert sum(len(response.body()) for response in others) <= 50_000

    ticks = cold.locator("[name=tick]")
    assert ticks.count() == 60
    for tick in (ticks.nth(30), ticks.last, ticks.first):
        tick.check()
        expect(cold.locator(".stage img")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_long_word_is_not_broken_and_arrows_follow_the_rows(site, new_page, viewport):
    page = start(new_page(viewport=viewport), site, "context", f"reader{viewport['width']}")
    for word in ("telecommunications", "counterrevolutionaries"):
        lines = """span => {
            const range = document.createRange();
            range.selectNodeContents(span);
            return range.getClientRects().length;
        }"""
        assert page.get_by_text(word).evaluate(lines) == 1
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    first = page.locator("[name=tick]").first
    page.keyboard.press("ArrowDown")
    below, above = page.locator(":focus").bounding_box(), first.bounding_box()
    assert (below["x"], below["y"] > above["y"]) == (above["x"], True)
    page.keyboard.press("ArrowUp")
    expect(first).to_be_focused()


def test_pasting_is_recorded_even_after_a_reload_but_moving_ones_own_words_is_not(site, new_page):
    page = start(new_page(), site, "intuition", "paster")
    page.keyboard.type("dog")
    for key in ("ControlOrMeta+a", "ControlOrMeta+x", "Tab", "ControlOrMeta+v"):
        page.keyboard.press(key)
    assert typed(page)[:2] == ["", "dog"]
    fill(page)
    press(page, "Send")
    reaches(page, "Image 2")

    page.keyboard.press("ControlOrMeta+v")  # To this page, the clipboard's word is from outside.
    page.reload()
    assert typed(page)[0] == "dog"
    fill(page)
    press(page, "Send")
    reaches(page, "Image 3")
    answers = "Answer.objects.filter(participant__platform_id='paster').order_by('pk')"
    assert site.python(f"print([answer.pasted for answer in {answers}])").strip() == "[False, True]"


def test_the_browser_that_earned_a_code_finds_it_again_and_another_does_not(site, new_page):
    page = start(new_page(), site, "intuition", "anna")
    fill(page)
    press(page, "Send")
    reaches(page, "Image 2")
    press(page, "Finish here")
    reaches(page, "Thank you")
    code = page.locator("#code").inner_text()
    # With a set number, coming back leads to the last page and not to more images.
    site.python(
        "from goldstd.models import Enrolment\n"
        "Enrolment.objects.filter(participant__platform_id='anna').update(images_per_person=1)"
    )
    page.goto(f"{site.links['intuition']}?participant=anna")
    expect(page.locator("#code")).to_have_text(code)
    other = new_page()
    other.goto(f"{site.links['intuition']}?participant=anna")
    expect(other.locator("main")).to_contain_text("someone else has used this id")
    assert code not in other.content()


def test_someone_who_is_erased_while_typing_is_told_so(site, new_page):
    page = start(new_page(), site, "intuition", "erased-meanwhile")
    fill(page)
    site.python(
        "from goldstd.models import Participant\nfrom goldstd.recruit.people import erase\n"
        "erase(Participant.objects.get(platform_id='erased-meanwhile'))"
    )
    press(page, "Send")
    expect(page.locator("main")).to_contain_text("erased, that has been done")
