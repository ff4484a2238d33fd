"""Both tasks in the other two browser engines, against a real server."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.installation import Installation
from tests.outside import missing
from tests.recruit.scripted import WORDS

pytestmark = pytest.mark.slow

SET_UP = """
import json
from goldstd.web.access import create_study
from goldstd.collect.ballots import open_intuition
from goldstd.recruit.links import bare_url, default_link
from tests.factories import add_items, open_context

study = create_study("Crowd")
items = add_items(study, 2)
open_intuition(study)
open_context(study, dict.fromkeys(items, ["dog", *(f"candidate {n}" for n in range(59))]))
terms = {"attention_checks": 1, "comprehension_check": True, "completion_code": "CDONE123"}
links = [default_link(study, task, "prolific", 2, **terms) for task in ("intuition", "context")]
print(json.dumps({link.task: bare_url(link) for link in links}))
"""


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(f"needs {names[0]}")


@contextmanager
def firefox(site):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    # Its calls home for updates and settings end at our own server. Loopback is never proxied.
    options.set_preference("network.proxy.type", 1)
    for scheme in ("http", "ssl"):
        options.set_preference(f"network.proxy.{scheme}", "127.0.0.1")
        options.set_preference(f"network.proxy.{scheme}_port", site.port)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit(site):
    driver_program = program("WebKitWebDriver")
    screen = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24"]
    with subprocess.Popen(screen, stdout=subprocess.PIPE, text=True) as display:
        try:
            env = os.environ | {"DISPLAY": f":{display.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(driver_program, env=env)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            display.terminate()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("engines")).migrated() as installed:
        installed.links = json.loads(installed.python(SET_UP))
        installed.serve("--no-worker")
        yield installed


@pytest.fixture(scope="module", params=[firefox, webkit])
def driver(request, site):
    with request.param(site) as started:
        yield started


class Person:
    def __init__(self, driver, site, task):
        self.driver, self.site, self.name = driver, site, f"{driver.name}-{task}"
        driver.get(f"{site.links[task]}?PROLIFIC_PID={self.name}")
        self.press("I agree", "Instructions")
        right = "describe the image" if task == "intuition" else "is a good keyword"
        self.label(right).click()
        self.press("Start", "Image 1 of 2")
        self.until("document.querySelector('.stage img').naturalWidth > 0")
        self.until("document.documentElement.scrollWidth <= innerWidth")

    def until(self, condition):
        wait = WebDriverWait(self.driver, 60, 0.1, ignored_exceptions=[WebDriverException])
        wait.until(lambda driver: driver.execute_script(f"return {condition}"), condition)

    def reaches(self, heading):
        is_there = f"document.querySelector('h1').textContent == {json.dumps(heading)}"
        self.until(f"{is_there} && document.readyState == 'complete'")
        if self.all("#answer"):  # A browser gives the focus when it next draws the page.
            self.until("document.activeElement.matches('#answer input')")

    def press(self, button, leads_to):
        self.driver.find_element("xpath", f"//button[.='{button}']").click()
        self.reaches(leads_to)

    def label(self, text):
        return self.driver.find_element("xpath", f"//label[contains(., '{text}')]")

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def reload(self, heading):
        self.driver.refresh()
        self.reaches(heading)

    def is_done_with(self, answers):
        self.reaches("Thank you")
        assert self.all("#code")[0].text == "CDONE123"
        theirs = f"Answer.objects.filter(participant__platform_id={self.name!r}).order_by('pk')"
        stored = self.site.python(f"print([[a.keywords, a.pasted] for a in {theirs}])")
        assert stored == repr(answers)


def test_keywords_are_typed_kept_through_a_reload_and_stored(driver, site):
    person = Person(driver, site, "intuition")
    person.type("dog", Keys.ENTER, "Dog", Keys.ENTER)
    person.until("document.getElementById('message').textContent.includes('is there twice')")
    person.reload("Image 1 of 2")
    boxes = person.all("[name=keyword]")
    assert [box.get_property("value") for box in boxes] == ["dog", "Dog", "", "", ""]
    boxes[1].clear()
    boxes[1].click()
    person.type(*(word + Keys.ENTER for word in WORDS[1:]))
    person.reaches("Attention check")
    person.type(person.all(".order strong")[0].text)
    person.press("Send", "Image 2 of 2")
    second = ["café", "tree", "sky", "path", "leaf"]
    for box, word in zip(person.all("[name=keyword]"), second, strict=True):
        box.send_keys(word)
    person.press("Send", "Thank you")
    person.is_done_with([[WORDS, False], [second, False]])


def test_words_are_ticked_by_mouse_and_keyboard_and_stored(driver, site):
    person = Person(driver, site, "context")
    second = person.all("[name=tick]")[1].get_property("value")
    person.type(Keys.ARROW_RIGHT, Keys.SPACE)
    person.reload("Image 1 of 2")
    assert [tick.get_property("value") for tick in person.all("[name=tick]:checked")] == [second]
    person.type(Keys.ENTER)
    person.reaches("Attention check")
    person.label(person.all(".order strong")[0].text).click()
    person.press("Send", "Image 2 of 2")
    person.label("None of these").click()
    person.press("Send", "Thank you")
    person.is_done_with([[[second], False], [[], False]])
