import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from goldstd.results.downloads import download, files
from tests.factories import add_run
from tests.outside import missing
from tests.results.studies import report_of, same_for, ticked_study, typed_study

AWKWARD = ["a_b & 100%", r"[x] \input{y} #1 ~^$", "*<b>é</b>|", "=1+1"]


@pytest.fixture
def awkward(study):
    items = ticked_study(study, 8)
    for name in AWKWARD:
        add_run(study, name, same_for(items, "dog", "new"))
    add_run(study, "doctitle", {item: ["owner", "dog"][: 1 + (item.pk % 4 == 0)] for item in items})
    return {name: write() for name, write in files(report_of(study, "context")).items()}


def test_every_latex_table_compiles_whatever_the_systems_are_called(awkward, tmp_path):
    if not shutil.which("pdflatex"):
        missing("needs pdflatex with booktabs")
    assert r"a\_b \& 100\%" in awkward["scores.tex"]
    assert r"$^{\ast" in awkward["scores.tex"]
    assert "longtable" in awkward["curves.tex"]
    tables = "\n".join(text for name, text in awkward.items() if name.endswith(".tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{tables}\n\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]


def test_names_stay_text_in_charts_and_spreadsheets(awkward):
    labels = {element.text for element in ElementTree.fromstring(awkward["f-at-10.svg"]).iter()}
    assert labels >= set(AWKWARD)
    systems = [row["System"] for row in csv.DictReader(io.StringIO(awkward["scores.csv"]))]
    assert {"a_b & 100%", "'=1+1"} <= set(systems)


def test_the_best_is_bold_and_so_are_its_equals(study):
    add_run(study, "twin", same_for(typed_study(study), "dog", "owner", "ball"))
    latex = files(report_of(study, "intuition", cutoffs=(10,)))["scores.tex"]()
    for name in ("Sem", "twin"):
        assert name + r" & \textbf{66.67} & \textbf{40.00} & \textbf{50.00} \\" in latex
    assert r"tf{*}idf & 50.00 & 20.00 & 28.57 \\" in latex
    assert "sem-1, tfidf-1, twin-1" in latex


def test_a_tables_caption_names_its_own_gold_and_any_unjudged_words(study):
    add_run(study, "newcomer", same_for(ticked_study(study), "leash"))
    latex = files(report_of(study, "context"))["scores-three-votes.tex"]()
    assert "at least 3 votes): 2 test items with 4 gold keywords" in latex
    assert "Nobody was shown some words of newcomer" in latex


def test_csv_figures_are_unrounded_ratios(study):
    typed_study(study)
    sem = next(csv.DictReader(io.StringIO(files(report_of(study, "intuition"))["scores.csv"]())))
    assert (sem["Run"], float(sem["P (k = 10)"])) == ("sem-1", 2 / 3)


def test_a_bar_is_as_long_as_its_score(study):
    typed_study(study)
    chart = ElementTree.fromstring(files(report_of(study, "intuition"))["f-at-10.svg"]())
    sem, tfidf = (float(bar.get("width")) for bar in chart.findall("{*}rect"))
    assert sem / tfidf == pytest.approx((1 / 2) / (2 / 7), rel=0.01)


@pytest.mark.parametrize("flag", ["simulated", "provisional"])
def test_every_file_says_when_it_is_simulated_or_provisional(study, flag):
    ticked_study(study)
    response = download(report_of(study, "context") | {flag: True}, "all.zip")
    assert flag in response["Content-Disposition"]
    archive = ZipFile(io.BytesIO(response.content))
    assert {name.split(".")[1] for name in archive.namelist()} == {
        "tex",
        "csv",
        "svg",
        "txt",
        "json",
    }
    for name in archive.namelist():
        assert flag in archive.read(name).decode().lower(), name


def test_the_methods_paragraph_holds_this_studys_facts(study):
    ticked_study(study)
    methods = files(report_of(study, "context", average="image"))["methods.txt"]()
    for fact in (
        "2 images of the test split",
        "5 participants gave 10 answers",
        "top 20 words of 2 runs (sem-1 and tfidf-1)",
        "the union of the answers, 6 keywords",
        "66.67% of the keywords",
        "k = 10, 15 and 20, averaged over images",
    ):
        assert fact in methods
    # These answers were imported, so nothing is known of how the words were presented.
    assert "shuffled" not in methods
