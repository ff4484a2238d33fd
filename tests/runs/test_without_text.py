"""A system that reads text does not cover an item without any (rule 7)."""

from dataclasses import replace

from annotator.systems import prior
from goldstd.models import Answer
from goldstd.runs.current import current_runs
from tests.factories import add_item, add_items, add_run, answer

PHOTO = {"title": "", "text": ""}
READERS = ["sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf", "tf"]


def covered(run):
    return sorted(run.outputs.values_list("item__key", flat=True))


def test_a_photo_is_reported_and_is_neither_empty_nor_a_failure(study, run_systems, researcher):
    add_item(study, "page")
    add_item(study, "photo", **PHOTO)
    [warning] = run_systems(*READERS).result["warnings"]
    assert "tfidf-1 and tf-1 do not cover 1 item with no text" in warning
    found = [(covered(r), r.covered, r.failures, r.without_text) for r in study.runs.all()]
    assert found == [(["page"], 1, 0, 1)] * len(READERS)
    assert "1 without text not covered" in researcher.get("/studies/pets/systems/").text
    assert "1 item with no text" in researcher.get("/studies/pets/systems/runs/lex-1/").text


def test_a_system_covers_the_items_that_have_a_part_that_it_reads(study, run_systems):
    add_item(study, "titled", title="A cat", text="")
    add_item(study, "captioned", caption="A dog.", **PHOTO)
    add_item(study, "no nouns", title="", text="Oh!")
    run_systems("lex", "doctitle")
    assert {(run.system, run.caption): covered(run) for run in study.runs.all()} == {
        ("lex", "seen"): ["captioned", "no nouns"],
        ("lex", "withheld"): ["no nouns"],
        ("doctitle", "seen"): ["no nouns", "titled"],
        ("doctitle", "withheld"): ["no nouns", "titled"],
    }


def test_a_study_of_photos_says_which_systems_cannot_run_and_makes_no_run(
    study, run_systems, researcher
):
    add_items(study, 2, **PHOTO)
    job = run_systems("lex", "doctitle", "fusion")
    assert job.error == (
        "lex, doctitle and fusion did not run. No item of this study has any text to read."
    )
    assert not study.runs.exists()
    page = researcher.get("/studies/pets/systems/").text
    assert 'value="lex"' not in page
    assert 'value="prior">' in page
    assert "No item has any text" in researcher.get("/studies/pets/systems/pool/").text


def test_the_pool_page_says_which_images_get_no_ballot(study, researcher):
    add_item(study, "photo", **PHOTO)
    add_run(study, "lex", {add_item(study, "page", split="dev"): ["dog"]})
    page = researcher.get("/studies/pets/systems/pool/").text
    assert "no word for any image" in page
    assert "Freeze the pools" not in page
    add_run(study, "tf", {add_item(study, "other"): ["dog"]})
    assert "will get no context gold" in researcher.get("/studies/pets/systems/pool/").text


def test_a_learner_that_reads_text_learns_only_from_items_with_some(study, run_systems):
    for n in range(12):
        add_item(study, f"page{n}", split="train", text=f"A dog at gate {n}.", alt="A dog.")
    add_items(study, 3, split="train", alt="A zebra.", **PHOTO)
    add_item(study, "page")
    add_item(study, "photo", **PHOTO)
    run_systems("prior", "fusion")
    found = [(run.chosen["train_items"], covered(run)) for run in current_runs(study, "alt")]
    assert found == [(15, ["page", "photo"]), (12, ["page"])]


def test_the_caption_models_run_on_captioned_photos_by_the_image(study, run_systems):
    add_items(study, 40, split="train", caption="A dog.", **PHOTO)
    add_item(study, "photo", **PHOTO)
    [warning] = run_systems("lavrenko03", "extmodel").result["warnings"]
    assert warning.startswith("extmodel did not run. Training needs the caption gold of items with")
    run_systems("extmodel", parameters={"document": "no"})
    assert [run.outputs.get().words for run in current_runs(study, "alt")] == [["dog"]] * 2


def test_descriptions_are_answers_that_no_system_is_shown(study, run_systems, monkeypatch):
    for split, word in (("train", "fur"), ("test", "zebra")):
        answer(add_item(study, split, split=split, **PHOTO), "intuition", *[[word]] * 5)
        Answer.objects.filter(ballot__item__key=split).update(description=f"Some {word}.")
    shown = []

    def watched(work):
        return lambda given, setup: shown.append(repr(given)) or work(given, setup)

    spy = replace(prior.SYSTEM, rank=watched(prior.rank), learn=watched(prior.learn))
    monkeypatch.setattr(prior, "SYSTEM", spy)
    run_systems("prior")
    [run] = current_runs(study, "intuition")
    assert (run.learnt_from, run.outputs.get().words) == ("intuition", ["fur"])
    assert len(shown) == 2
    assert not any("zebra" in given or "Some" in given for given in shown)
