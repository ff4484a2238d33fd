"""A researcher's whole way with a judge. The figures are those worked out in `taggers.py`."""

import csv
import json

from playwright.sync_api import expect

from benchmarks.model_server import ModelServer, completion
from goldstd.web.access import create_study
from tests.accessibility import faults_of
from tests.factories import add_run
from tests.publish.releasing import frozen, released
from tests.results.studies import same_for
from tests.results.taggers import made_up_taggers, tick


def lenient(request):
    """It rejects "cat", lets "car" through, and says nothing about "kite"."""
    words = json.loads(request.text.splitlines()[-1])
    return completion(json.dumps({word: word != "cat" for word in words if word != "kite"}))


def test_from_a_judge_and_a_sample_to_the_corrected_summary(live, page, command, tmp_path):
    true = made_up_taggers(study := create_study("Pets"), 40, ticks=False)
    results = f"{live.url}/studies/pets/results/"

    def row(system):
        return page.locator("#table-summary tbody tr", has_text=system).locator("th, td")

    def judge():
        page.get_by_label("Where it runs").select_option(label=server.url)
        page.get_by_label("Model", exact=True).fill("seer")
        page.get_by_role("button", name="Judge the words").click()
        expect(page.locator("main")).to_contain_text("seer has judged")

    def look():
        assert faults_of(page) == []

    expect.set_options(timeout=60_000)
    with ModelServer() as server:
        server.answer, live.env["GOLDSTD_ENDPOINTS"] = lenient, server.url
        site = live.serve("--workers", 1)
        live.sign_up(page)
        page.goto(results)
        expect(row("hallucinator")).to_have_count(4)
        look()
        page.get_by_role("link", name="let a model judge the words").click()
        judge()
        look()

        page.goto(results)
        expect(row("hallucinator")).to_contain_text(["judge only", "90%", "not known", "20%", "5"])
        expect(page.locator("#verdict")).not_to_contain_text("is best:")
        look()
        page.locator(".ruling .button").click()
        page.get_by_label("Random sample").fill("30")
        look()
        page.get_by_role("button", name="Freeze the pools").click()
        expect(page.locator("main")).to_contain_text("30 images")
        tick(study, true)

        page.goto(results)
        expect(row("hallucinator")).to_contain_text(["contender", "90%", "40%", "40%", "20%", "5"])
        # Of an image's 14 words it is wrong on one, and the people all tick alike.
        expect(page.locator("#judge")).to_contain_text(
            "It agreed with people on 93% of the words; a person agrees with the others on 100%"
        )
        look()

        add_run(study, "newcomer", same_for(true, "dog", "cat", "ball", "bench"))
        page.reload()
        page.get_by_role("link", name="Judge the new words").click()
        judge()
        page.goto(results)
        figures = ["judge only", "40%", "not known", "not known", "25%", "4"]
        expect(row("newcomer")).to_contain_text(figures)
        expect(page.locator(".answer svg")).to_contain_text("newcomer: 40%, 25% in a model's op")
        look()

    item = study.ballots.filter(task="context").first().item
    add_run(study, "unjudged", same_for(true, "kite", "cat"))
    page.goto(f"{live.url}/studies/pets/images/{item.pk}/")
    marks = ["accepts dog, frisbee, grass, car; rejects cat.", "rejects cat; has not judged kite."]
    for text in marks:
        expect(page.locator(".by-judge", has_text=text)).to_have_count(1)
    look()
    study.runs.filter(system="unjudged").update(hidden=True)
    study.touch()
    page.goto(f"{results}scores/?gold=context")
    expect(page.locator(".scope")).to_contain_text("only a random sample of 30 images")
    look()

    live.kill(site)
    first, *_ = csv.DictReader(command("evaluate", "pets", "--format=csv").stdout.splitlines())
    assert (first["People alone (0 to 1)"], first["Judge's opinion (0 to 1)"]) == ("0.4", "0.2")
    study.refresh_from_db()
    drawn = f"random sample of 30 images, drawn with seed {study.sample_seed}"
    assert drawn in command("evaluate", "pets", "--gold=context", "--format=methods").stdout
    methods = command("evaluate", "pets", "--format=methods").stdout
    for fact in (drawn, "(seer)", "in no gold", "Angelopoulos, Duchi and Zrnic 2023"):
        assert fact in methods

    folder = released(frozen(study), tmp_path / "release")
    page.goto((folder / "index.html").as_uri())
    expect(row("newcomer")).to_contain_text(figures)
    expect(page.locator(".answer svg")).to_be_visible()
    look()
    page.goto((folder / "images" / "1.html").as_uri())
    expect(page.locator(".by-judge", has_text=marks[0])).to_have_count(1)
    look()
