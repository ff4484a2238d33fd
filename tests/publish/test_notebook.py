"""`goldstd.load`, and the example notebook."""

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import goldstd
from goldstd.core.errors import Refusal
from goldstd.runs.functions import run_function
from tests.factories import add_item, answer
from tests.publish.releasing import (
    MARKUP,
    NEEDS_ANSWERS,
    frozen,
    furnish,
    my_words,
    released,
    scored,
    write_run,
)
from tests.results.studies import report_of

ROOT = Path(__file__).parents[2]


def tagger(document):
    return ["1. **The Dogs**", ("ball", 0.5), *document.caption.split()]


def test_the_example_runs_with_only_a_release_and_shows_its_results(release, tmp_path):
    (tmp_path / "pets-v1").symlink_to(release)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("DJANGO", "DATABASE"))}
    environment |= {"GOLDSTD_HOME": str(tmp_path / "home"), "PYTHONPATH": str(ROOT)}
    notebook = nbformat.read(ROOT / "docs/score-a-release.ipynb", as_version=4)
    NotebookClient(notebook, startup_timeout=300).execute(cwd=tmp_path, env=environment)
    shown = [cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"]
    richest = [min(data, key=lambda kind: kind == "text/plain") for data in shown]
    assert richest[1:] == [
        "image/jpeg",
        "text/plain",
        "text/html",
        "text/html",
        "image/png",
        "text/html",
    ]
    assert "my_tagger" in shown[3]["text/html"]
    assert not (tmp_path / "home").exists()


def test_a_function_scores_as_it_does_in_the_study(study, tmp_path):
    furnish(study)
    loaded = goldstd.load(released(frozen(study), tmp_path))
    run_function(study, f"{__name__}:tagger", "", lambda *_: None)
    ours = loaded.score(tagger, "context", matching="lenient").report.as_json()
    assert ours == report_of(study, "context", matching="lenient") | NEEDS_ANSWERS
    # With the caption withheld, it has only its first two words for each of five items.
    frame = loaded.score(tagger, "caption", k=10).to_pandas().set_index("system")
    assert frame.loc["tagger", "proposed"] == 2 * 5


def test_a_dictionary_and_a_file_score_as_the_command_does(release, tmp_path):
    study = goldstd.load(release)
    words = my_words([item.id for item in study]) | {"photo1": []}
    run = write_run(tmp_path / "mine.csv", words | {"photo1": [""]})
    expected = scored(release, run, "--gold=context", "--average=word", "--k=3")
    for system in (words, run):
        assert study.score(system, "context", average="word", k=3).report.as_json() == expected


def test_the_frame_has_the_figures_worked_by_hand(study):
    answer(add_item(study, "7"), "intuition", ["dog", "ball", "grass"], *[["dog"]] * 4)
    loaded = goldstd.load(frozen(study).file.path)
    for words in (["Dogs", "dog", "cat"], {"cat": 0.1, "dogs": 0.9}, "1. A dog\n2. cats"):
        [row] = loaded.score({7: words}, k=2).to_pandas().to_dict("records")
        assert (row["precision"], row["recall"], row["f"]) == pytest.approx((1 / 2, 1 / 3, 0.4))
    with pytest.raises(Refusal, match="no images or texts for a function"):
        loaded.score(tagger)
    with pytest.raises(Refusal, match="“8”"):
        loaded.score({8: ["dog"]})


def test_items_have_their_golds_and_what_a_system_may_see(release):
    study = goldstd.load(str(release))
    assert (len(study), len(study.items("dev")), len(study.items("test", "intuition"))) == (8, 2, 5)
    first = study.items()[0]
    assert (first.document.title, first.document.picture.read()[:2]) == (MARKUP, b"\xff\xd8")
    assert list(first.golds) == ["intuition", "context", "caption", "alt"]
    assert not any(item.document.caption for item in study.items(gold="caption"))
    with pytest.raises(Refusal, match="no split “val”"):
        study.items("val")


def test_a_functions_error_names_its_item(release):
    with pytest.raises(ZeroDivisionError) as raised:
        goldstd.load(release).score(lambda document: 1 / 0)
    assert "'photo0'" in raised.value.__notes__[0]


def test_scores_show_markup_as_text_and_name_what_they_have(release, tmp_path):
    scores = goldstd.load(release).score()
    assert "<script" not in scores._repr_html_()
    assert "&lt;script" in scores._repr_html_()
    assert "Precision, recall and F" in repr(scores)
    assert r"\toprule" in scores.to_latex()
    scores.plot("curve-f").savefig(tmp_path / "curve.pdf")
    assert (tmp_path / "curve.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(Refusal, match="They have: scores, "):
        scores.to_pandas("nothing")


def test_a_reply_that_is_not_understood_is_not_scored(release):
    study = goldstd.load(release)
    replies = {item.id: "dog, ball" for item in study}
    refused = study.score(replies | {"photo1": "I see no image"}, "context").report
    del replies["photo1"]
    assert refused.as_json()["runs"] == study.score(replies, "context").report.as_json()["runs"]
    assert "“I see no image”" in refused.warnings[-1].text
    for system in ({"photo1": "I see no image"}, lambda _: "I see no image"):
        with pytest.raises(Refusal, match="I see no image"):
            study.score(system, "context")
