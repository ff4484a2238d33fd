import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import connections
from django.urls import reverse

from goldstd.collect import participants
from goldstd.core.errors import Conflict, Refusal
from goldstd.golds import edits
from goldstd.golds.edits import set_rules
from goldstd.publish import freezing, views
from goldstd.publish.freezing import start_freezing
from goldstd.reports.render.output import SECTIONS
from goldstd.reports.voting import Rule
from tests.factories import add_item, add_run, answer
from tests.results.studies import report_of, stop_an_import

API = "/api/v1/studies/pets/versions/"


@pytest.fixture
def version(study, pets, work):
    job = work(start_freezing(study, "v1"))
    assert job.state == "done", job.error
    return study.versions.get()


def downloaded(api, name="v1"):
    return b"".join(api.get(f"{API}{name}/file/").streaming_content)


def test_the_file_has_its_checksum_the_golds_with_votes_and_the_scores(version, api, ask):
    data = downloaded(api)
    assert hashlib.sha256(data).hexdigest() == ask("versions/v1/")["sha256"]
    intuition = json.loads(data)["golds"]["intuition"]
    assert intuition["items"][0] == {
        "item": "dog",
        "split": "test",
        "keywords": {"dog": 3, "grass": 2, "ball": 1, "pup": 1},
        "people": 5,
    }
    lex = intuition["report"]["scores"][0]
    assert (lex["run"], lex["correct"], lex["proposed"], lex["relevant"]) == ("lex-1", 4, 7, 9)


def test_it_names_no_person(study, version, api):
    text = downloaded(api).decode() + json.dumps(version.summary)
    for person in study.participants.all():
        assert person.pseudonym not in text
        assert f'"{person.platform_id}"' not in text


def test_a_keyword_that_is_struck_out_is_not_published(study, pets, work, api):
    edits.strike(study, ["grass"])
    edits.merge(study, ["pup"], "dog")
    work(start_freezing(study, "v1"))
    assert b"grass" not in downloaded(api)
    assert json.loads(downloaded(api))["merged"] == {"pup": "dog"}


def test_later_answers_edits_rules_runs_and_erasures_change_nothing(
    study, pets, version, api, visit
):
    def everything():
        sections = [
            visit("version-section", "v1", "intuition", section).css_first("main").html
            for section in ("keywords", "significance")
        ]
        return downloaded(api), sections, api.get(f"{API}v1/intuition/files/scores.tex").content

    before = everything()
    assert b"toprule" in before[2]
    participants.erase(study.participants.get(platform_id="p0"))
    answer(pets["dog"], "intuition", ["wolf"], first_person=7)
    edits.strike(study, ["dog"])
    set_rules(study, {"intuition": Rule(3)})
    add_run(study, "lex", {pets["dog"]: ["wolf"]}, built_in="lex")
    assert everything() == before


def test_every_section_of_a_version_can_be_opened(version, visit):
    links = visit("version", "v1").css("tbody a")
    assert len(links) == 8
    for section in SECTIONS:
        assert visit("version-section", "v1", "context", section).css("main table")


def test_the_keywords_are_paged_from_the_file(study, work, visit, monkeypatch):
    monkeypatch.setattr(views, "PER_PAGE", 2)
    for key in ("é,", "b\u2028", "c"):
        answer(add_item(study, key), "intuition", *[["море"]] * 5)
    work(start_freezing(study, "v1"))
    pages = [visit("version-section", "v1", "intuition", "keywords", page=n) for n in (1, 2)]
    cells = [[cell.text().split()[0] for cell in page.css("tbody th")] for page in pages]
    assert cells == [["é,", "b"], ["c"]]
    assert "море\xa0(5)" in pages[1].css_first("tbody td").text()


def test_a_name_is_used_once_and_must_suit_an_address(study, version):
    with pytest.raises(Conflict):
        start_freezing(study, " v1 ")
    for name in ("", "..", "a/b", "a" * 61):
        with pytest.raises(Refusal, match="letters and digits"):
            start_freezing(study, name)


def test_the_page_and_the_api_freeze_and_delete(study, pets, researcher, api, work, ask):
    fields = {"name": "camera ready", "split": "test", "average": "image"}
    researcher.post(reverse("versions", args=[study.name]), fields)
    assert api.post(API, {"name": "v2"}, format="json").status_code == 202
    assert [row["name"] for row in ask("versions/")["results"]] == ["v2", "camera-ready"]
    frozen = json.loads(downloaded(api, "camera-ready"))
    assert frozen["golds"]["context"]["report"]["average"] == "image"

    files = [version.file.name for version in study.versions.all()]
    researcher.post(reverse("version-delete", args=[study.name, "v2"]))
    api.delete(f"{API}camera-ready/")
    assert not study.versions.exists()
    assert not any(map(default_storage.exists, files))


def test_a_job_that_is_repeated_keeps_the_version_that_it_made(study, version, work):
    study.jobs.update(state="queued", finished=None)
    assert work(study.jobs.get()).result["sha256"] == version.sha256
    assert study.versions.count() == 1


def test_a_study_with_no_finished_gold_is_not_frozen(study, work):
    answer(add_item(study, "dog"), "intuition", ["dog"])
    assert "nothing to freeze" in work(start_freezing(study, "v1")).error


@pytest.mark.django_db(transaction=True)
def test_a_version_is_of_one_moment_while_answers_keep_arriving(
    study, pets, work, api, monkeypatch
):
    before, read = report_of(study, "intuition"), freezing.read_in_snapshot

    words = ["grass", "ball", "cat", "dog"]

    def answer_and_edit(gold):
        answer(add_item(study, f"later {gold}"), "intuition", *[["dog"]] * 5)
        edits.strike(study, [words.pop()])
        connections.close_all()

    def read_after_a_change(study, choices):
        with ThreadPoolExecutor(1) as someone:
            someone.submit(answer_and_edit, choices.gold).result()
        return read(study, choices)

    monkeypatch.setattr(freezing, "read_in_snapshot", read_after_a_change)
    job = work(start_freezing(study, "v1"))
    assert job.state == "done", job.error
    frozen = json.loads(downloaded(api))
    intuition = frozen["golds"]["intuition"]
    assert (intuition["report"], frozen["struck_out"]) == (before, 0)
    assert len(intuition["items"]) == before["items"]
    assert report_of(study, "intuition")["items"] == before["items"] + 4


def test_a_split_with_no_gold_is_not_frozen(study, pets, work):
    assert "No image of the dev split" in work(start_freezing(study, "v1", "dev")).error
    assert not study.versions.exists()


def test_a_gold_outside_the_scored_split_has_keywords_and_no_scores(study, work, api, visit):
    answer(add_item(study, "dog"), "intuition", *[["dog"]] * 5)
    add_item(study, "cat", split="train", caption="A cat")
    work(start_freezing(study, "v1"))
    caption = json.loads(downloaded(api))["golds"]["caption"]
    assert (len(caption["items"]), caption["report"]) == (1, None)
    links = [link.text() for link in visit("version", "v1").css("tbody a")]
    assert links == ["Keywords", "Scores", "Keywords"]
    assert (
        "cat" in visit("version-section", "v1", "caption", "keywords").css_first("tbody td").text()
    )


def test_a_run_that_is_unfinished_is_named(study, pets, work, visit):
    study.runs.create(system="slow", label="slow-1", fingerprint="slow")
    warnings = work(start_freezing(study, "v1")).result["warnings"]
    assert "Run slow-1 is unfinished, so the version does not hold it." in warnings
    assert "unfinished: slow-1" in visit("version", "v1").text()


def test_half_done_work_is_not_frozen(study, pets, work):
    queued = start_freezing(study, "v1")
    stop_an_import(study)
    with pytest.raises(Conflict, match="stopped part-way"):
        start_freezing(study, "v2")
    assert "stopped part-way" in work(queued).error
    assert not study.versions.exists()


@pytest.mark.parametrize("killed_in", ["study_transaction", "default_storage.listdir"])
def test_a_freeze_that_is_killed_and_repeated_gives_one_version(
    study, pets, work, monkeypatch, killed_in
):
    def die(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(f"{freezing.__name__}.{killed_in}", die)
        with pytest.raises(KeyboardInterrupt):
            work(start_freezing(study, "v1"))
    study.jobs.update(state="queued")  # as the other workers do with a silent one's job
    with pytest.raises(Conflict, match="another split or average"):
        start_freezing(study, "v1", average="word")
    job = work(start_freezing(study, "v1"))
    version = study.versions.get()
    assert job.result["sha256"] == version.sha256
    assert list(Path(version.file.path).parent.iterdir()) == [Path(version.file.path)]


def test_a_worker_draws_a_versions_charts_once(study, pets, version, researcher, visit, work, api):
    address = reverse("version-section", args=[study.name, "v1", "intuition", "scores"])
    assert "no worker is alive to draw it" in researcher.get(address).text
    work()
    edits.strike(study, ["dog"])
    assert visit("version-section", "v1", "intuition", "scores").css("figure svg")
    assert api.get(f"{API}v1/intuition/files/f-at-10.pdf").content.startswith(b"%PDF")
    assert study.jobs.filter(kind="results.charts").count() == 1


def test_a_damaged_file_is_not_served(version, api):
    Path(version.file.path).write_text("{}")
    reply = api.get(f"{API}v1/file/")
    assert (reply.status_code, "checksum" in reply.json()["detail"]) == (409, True)


def test_the_command_saves_a_copy_and_prints_its_checksum(study, command, tmp_path):
    answer(add_item(study, "dog"), "intuition", *[["dog"]] * 5)
    printed = command("freeze", "pets", "v1", "--out", tmp_path).stdout
    copy = tmp_path / "pets-v1.json"
    assert printed == f"{hashlib.sha256(copy.read_bytes()).hexdigest()}  {copy}\n"
    copy.unlink()  # as if the command had been killed, and a worker had finished its job
    assert command("freeze", "pets", "v1", "--out", tmp_path).stdout == printed
    assert copy.exists()
    again = command("freeze", "pets", "v1", check=False)
    assert (again.returncode, "never changes" in again.stderr) == (1, True)
