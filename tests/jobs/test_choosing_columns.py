"""A table with other headings: in the browser, through the API and on the command line."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from goldstd.models import Job
from goldstd.recruit.people import erase
from tests import factories
from tests.publish.helping import add_item, answers_in, stored_answers

API = "/api/v1/studies/pets"
SURVEY = b'When,Worker,Photo,"First\nword",Second <b>word\nnoon,W1,cat.jpg,fur,paw\n'
COLUMNS = ["item=Photo", "participant=Worker", "keyword=First\nword", "keyword=Second <b>word"]


@pytest.fixture
def pets(study):
    add_item(study, "cat")
    return study


def send(api, work, name="survey.csv", **more):
    reply = api.post(f"{API}/imports/answers/", {"file": SimpleUploadedFile(name, SURVEY), **more})
    return work(Job.objects.get(pk=reply.json()["id"]))


def choose(api, job, columns):
    return api.post(f"{API}/jobs/{job.pk}/columns/", {"column": columns}, format="json")


def test_a_script_gives_the_columns_with_the_file(pets, api, work):
    assert send(api, work, column=COLUMNS).result["added"] == 1


def test_a_script_chooses_afterwards_and_may_choose_again(pets, api, work):
    asking = send(api, work)
    assert asking.result["rows"] == [["noon", "W1", "cat.jpg", "fur", "paw"]]
    assert not asking.unsettled
    assert choose(api, asking, ["picture=Photo"]).status_code == 400
    wrong = work(Job.objects.get(pk=choose(api, asking, ["item=When", *COLUMNS[1:]]).json()["id"]))
    assert "no item has the id or image name “noon”" in wrong.error
    assert choose(api, wrong, COLUMNS).json()["id"] == choose(api, wrong, COLUMNS).json()["id"]
    work()
    assert stored_answers(pets) == [("cat", "W1", ["fur", "paw"])]
    assert "W1" not in str(list(Job.objects.values()))
    assert not default_storage.exists(asking.arguments["path"])


def test_a_double_click_on_import_starts_one_job(pets, researcher):
    page = reverse("exchange-import", args=["pets"])
    replies = [
        researcher.post(page, {"import": "answers", "answers-file": SimpleUploadedFile(n, SURVEY)})
        for n in ("survey.csv", "survey.csv", "survey (1).csv")
    ]
    assert len({reply.url for reply in replies}) == Job.objects.count() == 1


def test_a_choice_without_keywords_is_asked_again(pets, api, researcher, work):
    address = reverse("job-columns", args=["pets", send(api, work).pk])
    reply = researcher.post(address, {"column-item": 2, "column-participant": 1, "column-task": 5})
    assert "Tick at least one column." in reply.text
    assert Job.objects.count() == 1


def test_an_erasure_clears_the_rows_that_a_waiting_import_shows(pets, api, work):
    answers_in(pets, "item,participant,task,keyword\ncat,W1,intuition,fur\n")
    send(api, work)
    erase(pets.participants.get())
    assert "W1" not in str(list(Job.objects.values()))


def test_items_answers_and_a_run_are_mapped_in_a_browser_or_by_flags(live, page, tmp_path):
    def given(name, content):
        Path(tmp_path, name).write_bytes(content)
        return tmp_path / name

    def pick(**columns):
        for label, heading in columns.items():
            page.locator(f"[name=column-{label}]").select_option(label=heading)
        page.get_by_role("button", name="Import with these columns").click()

    pictures = [given(f"{name}.jpg", factories.jpeg(name)) for name in ("cat", "dog")]
    live.serve("--workers=1")
    live.sign_up(page)
    live.run("import_items", "pets", pictures[0])
    page.goto(f"{live.url}{reverse('items-import', args=['pets'])}")
    items = given("items.csv", b"Photo,Story\ndog.jpg,A dog runs.\n")
    page.locator("input[type=file]").first.set_input_files([items, pictures[1]])
    page.get_by_role("button", name="Import").click()
    pick(image="Photo", text="Story")
    expect(page.get_by_text("Added 1 item.").first).to_be_visible(timeout=60_000)

    page.goto(f"{live.url}{reverse('exchange-import', args=['pets'])}")
    page.locator("[name=answers-file]").set_input_files(given("survey.csv", SURVEY))
    page.get_by_role("button", name="Import answers").click()
    page.get_by_label("First word").check()
    page.get_by_label("Second <b>word").check()
    expect(page.get_by_role("cell", name="cat.jpg")).to_be_visible()
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()
    pick(item="Photo", participant="Worker", task="All rows: intuition")
    expect(page.get_by_text("Imported 1 answer.").first).to_be_visible(timeout=60_000)
    expect(page.get_by_text("this column was not read: “When”")).to_be_visible()

    run = given("run.csv", b"Photo,Place,Tag\ncat.jpg,1,fur\n")
    refused = live.run("import_run", "pets", "mine", run, check=False).stderr
    assert "“Photo”, “Place” and “Tag”. Choose each with --column" in refused
    flags = ["--column=item=Photo", "--column", "rank=Place", "--column", "keyword=Tag"]
    assert "Imported mine-1" in live.run("import_run", "pets", "mine", run, *flags).stdout
    flags = [f"--column={column}" for column in COLUMNS]
    again = live.run("import_answers", "pets", tmp_path / "survey.csv", *flags)
    assert "Already there: 1." in again.stdout
