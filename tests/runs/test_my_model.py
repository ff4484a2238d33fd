"""A researcher's own model, with the real command, server and browser."""

import os
import re
import shlex
import signal
import sys
from pathlib import Path
from threading import Event

import pytest
from playwright.sync_api import expect

from benchmarks.model_server import ModelServer, completion
from tests.accessibility import faults_of
from tests.factories import jpeg
from tests.installation import eventually

README = Path(__file__).parents[2] / "README.md"


@pytest.fixture
def site(live, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "nice", lambda more: 0)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for number in range(6):
        Path("photos", f"{number}.jpg").write_bytes(jpeg(number))
    with ModelServer() as server:
        live.model, live.env["GOLDSTD_ENDPOINTS"] = server, server.url
        yield live
    sys.modules.pop("mine", None)


def test_the_readmes_three_commands_and_then_a_new_prompt_and_a_function(site, page):
    block = re.search(r"(?is)my model on my photos.*?```sh\n(.*?)```", README.read_text())[1]
    block = re.sub(r"endpoint=\S+", f"endpoint={site.model.url}", block).replace("\\\n", "")
    first, second, third = (shlex.split(line, comments=True)[1:] for line in block.splitlines())
    site.run(*first)
    assert "qwen2.5vl-1: 6 items" in site.run(*second).stdout
    site.serve(*third[1:], command=third[0])
    site.sign_up(page)
    study = first[1]
    systems = f"{site.url}/studies/{study}/systems/"
    page.goto(systems)
    assert faults_of(page) == []
    page.get_by_role("link", name="qwen2.5vl", exact=True).click()
    expect(page.get_by_role("cell", name="dog, ball")).to_have_count(6)
    expect(page.get_by_role("cell", name="1. A dog")).to_have_count(6)

    page.goto(systems)
    page.get_by_label("Prompt", exact=True).fill("Which birds?")
    page.get_by_label("Name in tables", exact=True).fill("birds")
    page.get_by_label("Where it runs").select_option(site.model.url)
    typed = Event()
    site.model.answer = lambda _: typed.wait(120) and completion("Sure! Here you go:\n- an owl")
    page.get_by_role("button", name="Try on five images").click()
    page.wait_for_url("**/tries/*/")
    page.get_by_label("Name in tables", exact=True).fill("owls")
    typed.set()
    expect(page.get_by_text("owl", exact=True)).to_have_count(5, timeout=120_000)
    expect(page.get_by_label("Name in tables", exact=True)).to_have_value("owls")
    assert faults_of(page) == []
    page.get_by_role("button", name="Run on every item").click()
    page.get_by_text("1 system has run.").wait_for()
    assert len(site.model.received) == 6 + 6

    Path("mine.py").write_text("def tag(document):\n    return ['A heron']\n")
    site.run("run_systems", study, "--function", "mine:tag", "--name", "../a/b")
    page.reload()
    page.get_by_role("link", name="../a/b").click()
    expect(page.get_by_role("cell", name="heron", exact=True)).to_have_count(6)


@pytest.mark.slow
def test_ctrl_c_keeps_the_replies_that_were_on_their_way(site):
    site.run("import_items", "mine", "photos")
    site.model.answer = lambda _: completion("- dog", seconds=2)
    run = ["run_systems", "mine", "--system=vlm", f"--set=endpoint={site.model.url}"]
    process = site.start(*run, "--set=concurrency=2")
    eventually(lambda: len(site.model.received) >= 2)
    process.send_signal(signal.SIGINT)
    assert process.wait() != 0
    assert len(site.model.received) < 6
    assert "vlm-1: 6 items" in site.run(*run).stdout
    assert len(site.model.received) == 6
