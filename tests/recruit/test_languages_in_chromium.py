"""Studies in other languages, on a phone's screen, from consent to the catalogue."""

import csv
import re
from collections import defaultdict

import pytest
from django.utils import translation
from django.utils.translation import gettext
from playwright.sync_api import expect

from goldstd.collect.ballots import open_intuition
from goldstd.models import Answer, Link
from goldstd.recruit import questions, texts
from goldstd.recruit.links import join_url, save_link
from goldstd.web.access import create_study
from tests.factories import add_items, open_context
from tests.outside import shared
from tests.recruit.test_catalogues import catalogue, english, messages
from tests.recruit.test_in_chromium import PHONE, fill

EVERYTHING_SAID = """() => [
  document.title,
  document.body.textContent,
  ...[...document.querySelectorAll("[alt], [aria-label]")].map((n) => n.alt || n.ariaLabel),
  ...Object.values(document.querySelector("#message")?.dataset ?? {}),
].join(" ").replace("{word}", "")"""


def english_only_words():
    """The words of our English pages, less the few that are Spanish too."""
    said = " ".join(map(english, messages(catalogue("es").read_bytes())))
    return set(re.findall("[a-z]+", said.lower())) - {"a", "no", "me", "singular", "plural"}


def chinese_answers():
    """The five commonest names of each of two objects in ManyNames."""
    names = defaultdict(list)
    with shared("data/languages/manynames-zh.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            names[row["vg_object_id"]].append(row["name"])
    chosen = [each[:5] for each in names.values() if len(each) >= 5]
    with_one_character = next(each for each in chosen[1:] if min(map(len, each)) == 1)
    return [chosen[0], with_one_character]


ANSWERS = {
    "es": lambda: [
        ["mono", "moño", "año", "niño", "árbol"],
        ["coche", "luz", "gata", "gato", "flor"],
    ],
    "ar": lambda: [["كلب", "كرة", "عشب", "حديقة", "مقعد"], ["بحر", "قارب", "شمس", "رمل", "موج"]],
    "zh": chinese_answers,
}
QUESTION = {"es": "¿Edad?", "ar": "العمر؟", "zh": "年龄？"}


@pytest.fixture
def phone(browser):
    context = browser.new_context(viewport=PHONE, is_mobile=True, has_touch=True, locale="en-GB")
    context.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    yield context.new_page()
    context.close()


class Person:
    """Presses buttons by their English names, and reads every page that they come to."""

    def __init__(self, page, tag, folder):
        self.page, self.code, self.folder = page, texts.page_language(tag), folder

    def local(self, text):
        with translation.override(self.code):
            return gettext(text)

    def press(self, label, role="button"):
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=self.local(label), exact=True).click()
        self.read()

    def read(self):
        said = self.page.evaluate(EVERYTHING_SAID)
        said = re.sub(r"\bC[2-9A-Z]{7}\b|Prolific|\bIP\b", "", said).lower()
        latin = set(re.findall(r"[a-záéíóúñ]+", said))
        assert not (latin & english_only_words() if self.code == "es" else latin)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert self.page.evaluate("document.dir") == ("rtl" if self.code == "ar" else "ltr")
        number = len(list(self.folder.glob("*.png")))
        self.page.screenshot(path=self.folder / f"{number:02}.png", full_page=True)

    def join(self, link):
        self.page.goto(join_url(link, "1234"))
        self.read()
        self.press("I agree")


@pytest.mark.parametrize("tag", ANSWERS)
def test_from_consent_to_catalogue_with_no_english_word(live, phone, tag, tmp_path):
    answers = ANSWERS[tag]()
    study = create_study("Museum", language_tag=tag, people_per_item=1)
    add_items(study, 2)
    open_intuition(study)
    questions.replace_questions(study, questions.from_lines(f"{QUESTION[tag]}\n- 18–40\n- 41+"))
    terms = {"kind": "prolific", "images_per_person": 2, "comprehension_check": True}
    live.serve("--no-worker")
    person = Person(phone, tag, tmp_path)

    def typed(word):
        phone.locator("[name=keyword]").first.fill(word)

    def ticked(word):
        phone.get_by_label(word, exact=True).check()

    def begin(task):
        person.join(save_link(Link(study=study, task=task, attention_checks=1, **terms)))
        if task == "intuition":
            person.press("Continue")
        ticked(texts.briefing_for(study, task).right_answer)
        person.press("Start")

    def pass_check(enter):
        enter(phone.locator(".order strong").inner_text())
        person.press("Send")

    begin("intuition")
    fill(phone, [answers[0][0]] * 5)
    phone.get_by_role("button", name=person.local("Send")).click()
    expect(phone.locator("[aria-invalid=true]")).to_have_count(5)
    person.read()
    fill(phone, answers[0])
    person.press("Send")
    pass_check(typed)
    fill(phone, answers[1])
    person.press("Send")
    expect(phone.locator("#code")).to_be_visible()

    open_context(study, {each.ballot.item: each.keywords for each in Answer.objects.all()})
    begin("context")
    phone.locator(".pool input").first.check()
    person.press("Send")
    pass_check(ticked)
    ticked(person.local("None of these"))
    person.press("Send")
    expect(phone.locator("#code")).to_be_visible()

    live.run("export", study.name, "--format", "catalogue", "--out", tmp_path / "catalogue.csv")
    with (tmp_path / "catalogue.csv").open(encoding="utf-8-sig") as file:
        rows = [sorted(row["keywords"].split("; ")) for row in csv.DictReader(file)]
    assert sorted(rows) == sorted(map(sorted, answers))

    person.press("Withdraw", "link")
    person.press("Withdraw my answers")


def test_composing_repeats_and_the_question_about_script(live, phone, tmp_path):
    def opened(tag):
        study = create_study(tag, language_tag=tag, keywords_per_answer=2)
        add_items(study, 2)
        open_intuition(study)
        phone.goto(join_url(save_link(Link(study=study, task="intuition")), "1"))
        phone.locator("[name=consent]").click()
        phone.locator("form[action$='instructions/'] button").click()
        expect(phone.locator(".keys")).not_to_have_attribute("hidden", "")
        return phone.locator("[name=keyword]").all()

    live.serve("--no-worker")
    first, last = opened("ja")
    # Safari's Enter comes after the composition has ended.
    first.fill("犬")
    first.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    expect(first).to_be_focused()
    phone.evaluate("document.addEventListener('submit', () => (window.sent = true))")
    last.focus()
    composition = {"text": "ねこ", "selectionStart": 2, "selectionEnd": 2}
    phone.context.new_cdp_session(phone).send("Input.imeSetComposition", composition)
    phone.keyboard.press("Enter")
    assert not phone.evaluate("window.sent")

    fill(phone, ["собака", "кошка"])
    phone.locator("#answer button").click()
    expect(phone.locator("#message")).to_contain_text("もう一度送信")
    assert not Answer.objects.exists()
    phone.locator("#answer button").click()
    expect(phone.locator("h1")).to_have_text("画像 2")
    assert Answer.objects.get().keywords == ["собака", "кошка"]

    first, last = opened("tr")
    for words, repeats in [(["KIR", "kir"], 0), (["KIR", "kır"], 2)]:
        fill(phone, words)
        first.focus()
        assert phone.locator("[aria-invalid=true]").count() == repeats
