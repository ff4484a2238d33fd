"""Systems and their results in a study that is not in English, or is of normaliser 1."""

import json
import shutil
import subprocess

import pytest

from annotator.vlm.prompts import LIST_PROMPT
from benchmarks.model_server import completion
from goldstd.core.errors import Refusal
from goldstd.golds.edits import merge_pairs
from goldstd.models import Output
from goldstd.reports.render.wording import methods_paragraph
from goldstd.results.browsing import ImageQuery, select
from goldstd.results.image import compare, comparison_files
from goldstd.runs.planning import plan_runs
from goldstd.runs.request import RunRequest, checked
from goldstd.web.access import create_study
from tests.factories import add_item, add_items, add_run, answer
from tests.publish.helping import run_in
from tests.results.studies import counts, report_of, score_of, typed_report, warning


def speaking(study, tag, normaliser=2):
    study.language_tag, study.normaliser = tag, normaliser
    study.save()
    return study


def words():
    return [output.words for output in Output.objects.filter(error="").order_by("item")]


@pytest.mark.parametrize("prompt", ["", "Name what you see."])
def test_a_model_is_asked_for_keywords_in_the_language(study, server, ask, prompt):
    add_items(speaking(study, "es"), 1)
    server.answer = lambda _: completion("Palabras clave: Año, moño, a caballo")
    ask(prompt=prompt)
    asked = server.received[0].body["messages"][0]["content"][1]["text"]
    assert asked == f"{prompt or LIST_PROMPT} Write every keyword in Spanish."
    assert words() == [["año", "moño", "a caballo"]]


def test_a_model_that_answers_in_another_script_is_not_paid_for_every_item(study, server, ask):
    add_items(speaking(study, "zh"), 20)
    server.answer = lambda _: completion("dog, ball, grass")
    assert "another script than Chinese" in ask(concurrency=1).error
    assert len(server.received) == 8


def test_a_lone_entry_is_a_keyword_only_if_one_was_asked_for(study, server, ask):
    add_items(study, 1)
    server.answer = lambda _: completion("Tennis ball")
    assert "too short for a list" in ask().error
    ask(reply="keyword")
    assert words() == [["tennis ball"]]


@pytest.mark.parametrize(
    "request_",
    [
        RunRequest(["lex"]),
        RunRequest(["siglip"]),
        RunRequest(["prior"], learn_from="alt"),
        RunRequest(["vlm"]),
        RunRequest(["vlm"], {"endpoint": "http://localhost/v1", "prompt": "Describe it."}),
    ],
)
def test_what_knows_only_english_refuses_with_that_cause(study, request_):
    add_items(speaking(study, "es"), 1)
    with pytest.raises(Refusal, match="English") as refusal:
        checked(study, request_)
    assert "Spanish" in str(refusal.value)


def test_the_pages_offer_nothing_that_knows_only_english(study, researcher, server, work):
    [item] = add_items(speaking(study, "es"), 1, caption="Un perro", alt="Un gato")
    answer(item, "intuition", *[["perro"]] * 5)
    add_run(study, "mine", {item: ["perro"]})
    for page in ("systems", "results/scores", "images", f"images/{item.pk}", "images/search"):
        researcher.get(address := f"/studies/{study.name}/{page}/")
        work()
        shown = researcher.get(address)
        assert shown.status_code == 200
        for value in ("lex", "siglip", "here", "description", "lenient", "alt", "gold:alt"):
            assert f'value="{value}"' not in shown.text, page
    for page in ("systems/settings/lex/", "results/scores/?matching=lenient", "images/?gold=alt"):
        assert "English" in researcher.get(f"/studies/{study.name}/{page}").text


def test_prior_learns_from_people_of_the_same_language(study, run_systems):
    add_item(speaking(study, "es"), "test")
    answer(add_item(study, "train", split="train"), "intuition", *[["moño"]] * 5)
    run_systems()
    assert words() == [["moño"]]
    with pytest.raises(Refusal, match="is in English"):
        plan_runs(study, RunRequest(models_from=create_study("Other").pk), lambda *_: None)


def test_a_file_is_read_in_the_language_and_questioned_in_another_script(study):
    add_item(speaking(study, "zh"), "a")
    add_item(study, "b")
    run_in(study, "item,reply\na,关键词：狗、球\nb,图片模糊\n")
    assert words() == [["狗", "球"]]
    english = "item,rank,keyword\na,1,the dogs\n"
    with pytest.raises(Refusal, match="another script than Chinese"):
        run_in(study, english)
    run_in(study, english, other_script=True)
    assert ["the dogs"] in words()
    with pytest.raises(Refusal, match="only in English"):
        run_in(study, json.dumps([{"image_id": "a", "caption": "一只狗"}]))


def test_outside_english_only_the_same_keyword_counts(study, api, work):
    # To WordNet, an auto is a car, and a taxi is narrower.
    [item] = add_items(speaking(study, "fr"), 1)
    answer(item, "intuition", *[["car", "rue"]] * 5)
    add_run(study, "mine", {item: ["auto", "taxi", "rue"]})
    api.get(address := f"/api/v1/studies/{study.name}/summary/")
    work()
    summary = api.get(address).json()
    assert summary["systems"][0]["coverage"] == 0.5
    assert "In French, only the same keyword counts" in summary["verdict"]
    report = typed_report(study, "intuition", analyses=("errors",))
    assert (report.errors.systems[0].counts["near_miss"], report.errors.page) == (0, None)
    assert "in French" in methods_paragraph(report)
    with pytest.raises(Refusal, match="WordNet, which knows only English"):
        typed_report(study, "intuition", matching="lenient")


@pytest.mark.parametrize("normaliser", [1, 2])
def test_people_and_systems_lose_their_articles_alike(study, user, normaliser):
    item = add_item(speaking(study, "en", normaliser), "a")
    answer(item, "intuition", *[["a dog", "the beach"]] * 5)
    run_in(study, "item,rank,keyword\na,1,a dog\na,2,the beach\n")
    report = report_of(study, "intuition")
    [system] = {run["system"] for run in report["runs"]}
    if normaliser == 1:  # Its scores stay as they were, until the researcher merges.
        assert counts(score_of(report, system)) == (0, 2, 2)
        assert "2 keywords, such as “a dog”" in warning(report, "articles")
        merge_pairs(study, [("a dog", "dog"), ("the beach", "beach")], user)
        report = report_of(study, "intuition")
    assert counts(score_of(report, system)) == (2, 2, 2)
    assert not warning(report, "articles")


def test_search_finds_a_keyword_in_any_script(study, api, work):
    [item] = add_items(speaking(study, "ar"), 1)
    add_run(study, "mine", {item: ["كلب", "عشب"]})
    query = {"q": "كَلْب، قط", "by": "system:mine"}
    [hit] = api.get(f"/api/v1/studies/{study.name}/search/", query).json()["results"]
    assert [match["keyword"] for match in hit["matches"]] == ["كلب"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_an_images_table_in_arabic_and_chinese_is_set_by_pdflatex(study, tmp_path):
    [item] = add_items(speaking(study, "ar"), 1)
    answer(item, "intuition", *[["كلب", "狗"]] * 5)
    add_run(study, "mine", {item: ["كلب", "草地"]})
    files = comparison_files(study, compare(study, item, select(study, ImageQuery())))
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    table = next(iter(files))
    assert "كلب" in files[table].decode()
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(rf"{start}\input{{{table}}}\end{{document}}")
    latex = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    assert subprocess.run(latex, cwd=tmp_path, check=False).returncode == 0
