import csv
import io
import json
import re

import pytest

from tests.factories import add_item, answer
from tests.results.studies import TYPED, analysed_study, stop_an_import, typed_study


@pytest.fixture
def evaluate(study, command):
    def run(*arguments, refused=False):
        done = command("evaluate", "pets", "--gold=intuition", *arguments, check=False)
        assert bool(done.returncode) == refused, done.stderr
        return done.stdout, done.stderr

    return run


def test_the_command_does_its_job_and_prints_json(study, command):
    unknown = command("evaluate", "zoo", "--gold", "alt", check=False)
    assert unknown.returncode
    assert "no study called" in unknown.stderr
    typed_study(study)
    done = command("evaluate", "pets", "--gold", "intuition", "--format", "json")
    report = json.loads(done.stdout)
    assert (report["gold"], report["items"]) == ("intuition", 2)
    assert report["agreement"].keys() >= {"majority_share", "alpha"}
    expected = {"system": "sem", "run": "sem-1", "k": 10, "correct": 4, "proposed": 6}
    expected |= {"relevant": 10, "precision": 2 / 3, "recall": 0.4, "f": 0.5}
    assert report["scores"][0].items() >= expected.items()
    assert report["scores"][0]["p_values"]["tfidf"].keys() == {"precision", "recall", "f"}


def test_figures_are_always_fresh(study, evaluate):
    typed_study(study)
    assert "2 test items" in evaluate()[0]
    answer(add_item(study, "later"), "intuition", *TYPED)
    out, err = evaluate()
    assert "3 test items" in out
    assert "sem-1 does not cover 1 item (later)" in err


def test_the_table_is_laid_out_like_the_papers(study, evaluate):
    typed_study(study)
    lines = [line.split() for line in evaluate("--k", "1,10")[0].splitlines()]
    assert ["Sem", "100.00", "20.00", "33.33", "66.67", "40.00", "50.00", "sem-1"] in lines


def test_csv_has_a_row_for_each_system_and_k(study, evaluate):
    typed_study(study)
    rows = list(csv.DictReader(io.StringIO(evaluate("--format", "csv")[0])))
    assert len(rows) == 6
    assert (rows[0]["system"], rows[0]["k"], rows[0]["f"]) == ("sem", "10", "0.5")


def test_any_table_can_be_asked_for(study, evaluate):
    typed_study(study)
    assert "A person" in evaluate("--format", "latex", "--table", "reference")[0]
    assert "Were there enough people?" in evaluate("--table", "all")[0]
    assert "5 participants" in evaluate("--format", "methods")[0]
    assert re.search("no table called “x”.* growth", evaluate("--table", "x", refused=True)[1])


def test_with_no_full_ballot_it_says_what_to_do(study, evaluate):
    answer(add_item(study, "a"), "intuition", ["dog"])
    out, err = evaluate("--format", "json")
    assert json.loads(out)["items"] == 0
    assert "1 item still short of answers" in err
    assert "--provisional" in err


def test_it_warns_of_half_done_work(study, evaluate):
    typed_study(study)
    stop_an_import(study)
    assert "“Importing answers” was stopped part-way" in evaluate()[1]


def test_it_scores_subsets_and_groups(study, evaluate):
    analysed_study(study)
    chosen = ("--where", "book=art", "--system", "mine", "--k", "2", "--format", "json")
    [score] = json.loads(evaluate(*chosen)[0])["scores"]
    # On each of two images, the first of six gold words is at rank 1.
    assert (score["items"], score["correct"], score["map"]) == (2, 2, pytest.approx(1 / 6))
    groups = evaluate("--by", "book", "--k", "2")[0]
    assert ["art", "2", "small", "12", "37.50", "25.00"] in map(str.split, groups.splitlines())
    rows = csv.DictReader(io.StringIO(evaluate("--by", "book", "--format", "csv")[0]))
    assert next(rows).keys() >= {"book", "System", "F interval"}


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["--analysis", "errors"], "Not on the page"),
        (["--table", "missed-mine"], "that mine misses most often"),
        (["--pair", "mine", "tfidf"], "mine against tf*idf"),
        (["--analysis", "golds", "--format", "latex"], "What the two golds share"),
        (["--matching", "lenient"], "Every pair that lenient matching credited"),
        (["--format", "items"], "a,mine,mine-1,10,2,3,6,"),
    ],
)
def test_it_prints_each_analysis(study, evaluate, arguments, printed):
    analysed_study(study)
    assert printed in evaluate(*arguments)[0]


def test_it_saves_files_under_names_that_say_what_they_are(study, evaluate, tmp_path):
    analysed_study(study)
    evaluate("--where", "book=art", "--k", "2", "--out", str(tmp_path))
    evaluate("--image", "c", "--system", "mine", "--out", str(tmp_path))
    assert {path.name for path in tmp_path.iterdir()} >= {
        "pets-intuition-test-micro-exact-book-art-f-at-2.pdf",
        "pets-intuition-test-image-exact-book-art-ranked.tex",
        "pets-intuition-exact-k10-c.jpg",
    }
    assert "idf" not in (tmp_path / "pets-intuition-exact-k10-c.tex").read_text("utf-8")
    _, told = evaluate("--image", "c", "--matching=lenient", "--out", tmp_path, refused=True)
    assert "takes only" in told
