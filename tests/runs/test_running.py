import subprocess
import sys
from dataclasses import replace

import pytest

from annotator.systems import tfidf
from annotator.vision.embeddings import ModelUnavailable
from goldstd.collect.ballots import open_intuition
from goldstd.core.errors import Refusal
from goldstd.runs.current import current_runs
from goldstd.runs.tasks import retry_failures
from tests.factories import add_item, add_items, add_run


def words(run):
    return {output.item.key: output.words for output in run.outputs.filter(error="")}


def labels(study, gold):
    return [run.label for run in current_runs(study, gold)]


def test_a_study_with_captions_gets_both_kinds_of_run(study, run_systems):
    add_item(study, "a", text="A dog. A zebra.", caption="A zebra.", alt="A giraffe.")
    run_systems("tfidf")
    [seen], [withheld] = current_runs(study, "alt"), current_runs(study, "caption")
    assert set(words(seen)["a"]) == {"dog", "zebra"}
    assert words(withheld) == {"a": ["dog"]}


def test_a_study_without_captions_gets_one(study, run_systems):
    add_items(study, 2)
    assert run_systems("tfidf").result["runs"] == ["tfidf-1"]


def test_asking_for_the_same_run_makes_no_new_one(study, run_systems):
    add_items(study, 2)
    run_systems("lex")
    assert run_systems("lex").result["runs"] == ["lex-1"]


def test_a_changed_setting_makes_a_new_run_and_the_last_asked_for_is_current(study, run_systems):
    add_items(study, 1)
    run_systems("combined")
    run_systems("combined", parameters={"depth": "3"})
    assert labels(study, "context") == ["combined-2"]
    assert study.runs.get(label="combined-2").parameters["depth"] == 3
    run_systems("combined")
    assert labels(study, "context") == ["combined-1"]


def test_a_named_variant_stands_beside_the_original(study, run_systems):
    add_items(study, 1)
    run_systems("combined", "tfidf")
    run_systems("combined", parameters={"depth": 3}, name="a shallow one")
    assert labels(study, "context") == ["combined-1", "a shallow one-1", "tfidf-1"]


def test_new_items_make_a_new_run_and_leave_the_old_one_alone(study, run_systems):
    add_items(study, 30)
    run_systems("tfidf")
    add_items(study, 1)
    run_systems("tfidf")
    assert [run.outputs.count() for run in study.runs.order_by("pk")] == [30, 31]


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ({"parameters": {"depht": 3}}, "No chosen system has a setting “depht”"),
        ({"parameters": {"depth": "deep"}}, "a whole number from 1 to 100"),
        ({"parameters": {"threshold": "nan"}}, "a number from"),
        ({"knowledge": "wiki"}, "no knowledge base called “wiki”"),
        ({"name": "lex"}, "a name of its own"),
        ({"learn_from": "title"}, "gold is one of"),
        ({"parameters": {"\ud800": 1}}, "not a character of text"),
        ({"seed": -1}, "A seed is"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(study, run_systems, request_, reason):
    add_items(study, 1)
    with pytest.raises(Refusal, match=reason):
        run_systems("combined", **request_)


def test_the_page_and_the_api_give_the_same_reason_and_the_page_keeps_its_ticks(
    study, researcher, api
):
    add_items(study, 1)
    reason = "A seed is a whole number from 0 to 2147483647."
    asked = api.post("/api/v1/studies/pets/runs/", {"seed": -1}, format="json")
    assert (asked.status_code, asked.json()) == (400, {"detail": reason})
    page = researcher.post("/studies/pets/systems/", {"system": "lex", "seed": -1}).text
    assert reason in page
    assert page.count(" checked>") == page.count('value="lex" checked>') == 1
    page = researcher.post("/studies/pets/systems/settings/combined/", {"set_depth": 0}).text
    assert "is a whole number from 1 to 100, not “0”" in page


def test_nothing_begins_on_a_half_imported_study(study, run_systems):
    add_items(study, 1)
    study.jobs.create(kind="corpus.import", title="Importing items", unsettled=True)
    for begin in (lambda: run_systems("tfidf"), lambda: open_intuition(study)):
        with pytest.raises(Refusal, match="“Importing items” is still under way"):
            begin()


def test_one_item_that_raises_fails_alone_is_shown_and_can_be_retried(
    study, run_systems, work, researcher, monkeypatch
):
    add_items(study, 2)
    add_item(study, "poison", title="Poison")

    def choking(document, setup):
        if document.title == "Poison":
            raise MemoryError("too big")
        return tfidf.rank(document, setup)

    with monkeypatch.context() as patch:
        patch.setattr(tfidf, "SYSTEM", replace(tfidf.SYSTEM, rank=choking))
        job = run_systems("tfidf", "lex")
    run = study.runs.get(system="tfidf")
    assert (run.state, run.covered, run.failures) == ("done", 2, 1)
    assert study.runs.get(system="lex").covered == 3
    assert "tfidf-1 failed on 1 item" in job.result["warnings"][0]
    assert "MemoryError: too big" in researcher.get("/studies/pets/systems/runs/tfidf-1/").text

    work(retry_failures(run))
    run.refresh_from_db()
    assert (run.covered, run.failures) == (3, 0)
    assert words(run)["poison"] == words(run)["item0"]


def test_a_model_that_cannot_be_had_fails_its_system_at_the_first_item(
    study, run_systems, monkeypatch
):
    add_items(study, 30)
    tries = []

    def offline(document, setup):
        tries.append(document)
        raise ModelUnavailable("There is no network.")

    monkeypatch.setattr(tfidf, "SYSTEM", replace(tfidf.SYSTEM, rank=offline))
    result = run_systems("tfidf", "doctitle").result
    assert (result["runs"], len(tries)) == (["doctitle-1"], 1)
    assert result["warnings"] == ["tfidf did not run. There is no network."]


@pytest.mark.parametrize(
    ("taught", "gold", "current"),
    [
        (["intuition", "alt", "caption"], "intuition", "intuition"),
        (["intuition", "alt", "caption"], "context", "alt"),
        (["caption", "intuition"], "context", "caption"),
        (["intuition"], "context", "intuition"),
    ],
)
def test_a_learners_current_run_is_taught_on_that_gold_else_alt_else_caption(
    study, taught, gold, current
):
    for learnt_from in taught:
        add_run(study, "fusion", {}, learnt_from=learnt_from)
    assert [run.learnt_from for run in current_runs(study, gold)] == [current]


def test_the_systems_page_runs_what_is_ticked(study, researcher, work):
    add_items(study, 1)
    researcher.post("/studies/pets/systems/", {"system": ["doctitle", "tfidf"]})
    work()
    assert labels(study, "alt") == ["doctitle-1", "tfidf-1"]


def test_the_api_runs_a_system_and_gives_its_keywords(study, api, work):
    add_item(study, "a", title="Cats and dogs")
    asked = api.post("/api/v1/studies/pets/runs/", {"systems": ["doctitle"]}, format="json")
    assert asked.status_code == 202
    work()
    [run] = api.get("/api/v1/studies/pets/runs/").json()["results"]
    keywords = api.get(f"/api/v1/studies/pets/runs/{run['id']}/keywords/").json()["results"]
    assert keywords == [{"item": "a", "words": ["cat", "dog"], "error": ""}]


def test_declaring_the_jobs_imports_no_heavy_library():
    script = """
import sys, django
django.setup()
import goldstd.runs.tasks
print(*{"nltk", "scipy", "sklearn", "torch", "urllib3", "wordfreq"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
