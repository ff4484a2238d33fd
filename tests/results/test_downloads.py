import csv
import io
from dataclasses import replace
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from django.urls import reverse

from goldstd.models import Answer
from goldstd.publish.freezing import start_freezing
from goldstd.reports.render.drawing import BAR, draw
from goldstd.reports.render.output import files
from goldstd.reports.types import Caution, Report
from goldstd.results.showing import download
from tests.factories import add_run
from tests.results.studies import same_for, text_of, ticked_study, typed_report, typed_study

AWKWARD = ["a_b & 100%", r"[x] \input{y} #1 ~^$", "*<b>é</b>|", "=1+1"]


@pytest.fixture
def awkward(study):
    items = ticked_study(study, 8)
    for name in AWKWARD:
        add_run(study, name, same_for(items, "dog", "new"))
    add_run(study, "doctitle", {item: ["owner", "dog"][: 1 + (item.pk % 4 == 0)] for item in items})
    return typed_report(study, "context")


def test_names_stay_text_in_latex(awkward):
    assert r"a\_b \& 100\%" in text_of(awkward, "scores.tex")
    assert r"$^{\ast" in text_of(awkward, "scores.tex")


def test_names_stay_text_in_charts_and_spreadsheets(awkward):
    labels = {
        element.text for element in ElementTree.fromstring(text_of(awkward, "f-at-10.svg")).iter()
    }
    assert labels >= set(AWKWARD)
    systems = [row["System"] for row in csv.DictReader(io.StringIO(text_of(awkward, "scores.csv")))]
    assert {"a_b & 100%", "'=1+1"} <= set(systems)


def test_the_best_is_bold_and_so_are_its_equals(study):
    add_run(study, "twin", same_for(typed_study(study), "dog", "owner", "ball"))
    latex = text_of(typed_report(study, "intuition", cutoffs=(10,)), "scores.tex")
    for name in ("Sem", "twin"):
        assert name + r" & \textbf{66.67} & \textbf{40.00} & \textbf{50.00} \\" in latex
    assert r"tf{*}idf & 50.00 & 20.00 & 28.57 \\" in latex
    assert "sem-1, tfidf-1, twin-1" in latex


def test_a_tables_caption_names_its_own_gold_and_any_unjudged_words(study):
    add_run(study, "newcomer", same_for(ticked_study(study), "leash"))
    latex = text_of(typed_report(study, "context"), "scores-three-votes.tex")
    assert "at least 3 votes): 2 test items with 4 gold keywords" in latex
    assert "Nobody was shown some words of newcomer" in latex


def test_csv_figures_are_unrounded_ratios(study):
    typed_study(study)
    sem = next(csv.DictReader(io.StringIO(text_of(typed_report(study, "intuition"), "scores.csv"))))
    assert (sem["Run"], float(sem["P (k = 10)"])) == ("sem-1", 2 / 3)


def test_no_csv_file_calls_a_ratio_a_percentage(study):
    typed_study(study)
    report = typed_report(study, "intuition")
    tables = {name: text_of(report, name) for name in files(report, draw) if name.endswith(".csv")}
    assert [name for name, text in tables.items() if "%" in text] == []
    # Four of the ten keywords have one vote.
    assert next(csv.DictReader(io.StringIO(tables["votes.csv"])))["Share (0 to 1)"] == "0.4"


def test_a_bar_is_as_long_as_its_score(study):
    typed_study(study)
    chart = ElementTree.fromstring(text_of(typed_report(study, "intuition"), "f-at-10.svg"))
    bars = [
        path.get("d").split() for path in chart.iterfind(".//{*}path") if path.get("fill") == BAR
    ]
    sem, tfidf = (float(bar[4]) - float(bar[1]) for bar in bars)
    assert sem / tfidf == pytest.approx((1 / 2) / (2 / 7), rel=0.01)


def test_every_file_says_when_it_is_simulated_provisional_or_incomplete(study):
    ticked_study(study)
    report = replace(
        typed_report(study, "context", cutoffs=(2,)),
        simulated=True,
        provisional=True,
        warnings=[Caution("unsettled", "An import is incomplete.")],
    )
    response = download(report, "all.zip")
    archive = ZipFile(io.BytesIO(response.content))
    kinds = {name.split(".")[1] for name in archive.namelist()}
    assert kinds == {"tex", "csv", "svg", "pdf", "txt", "json"}
    for flag in ("simulated", "provisional", "incomplete"):
        assert flag in response["Content-Disposition"]
        for name in archive.namelist():
            assert name.endswith(".pdf") or flag in archive.read(name).decode().lower(), name


def test_no_download_needs_a_worker(study, api, researcher, work):
    typed_study(study)
    base, query = f"/studies/{study.name}", {"gold": "intuition", "k": "2"}
    api.get(f"/api/v1{base}/results/", query)
    work(start_freezing(study, "v1"))
    jobs = study.jobs.count()
    for reply in (
        api.get(f"/api/v1{base}/results/files/all.zip", query),
        researcher.get(f"{base}/results/files/all.zip", query),
    ):
        archive = ZipFile(io.BytesIO(reply.content))
        assert {"scores.tex", "f-at-2.svg"} <= set(archive.namelist())
        assert archive.read("f-at-2.pdf").startswith(b"%PDF")
    frozen = reverse("version-exhibit", args=[study.name, "v1", "intuition", "f-at-10.svg"])
    assert "Sem: 50.00" in researcher.get(frozen).text
    assert "Sem: 50.00" in api.get("/api/v1" + frozen.replace("/golds", "")).text
    assert study.jobs.count() == jobs


def test_the_methods_paragraph_holds_this_studys_facts(study):
    ticked_study(study)
    methods = text_of(typed_report(study, "context", average="image"), "methods.txt")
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


def test_keywords_from_descriptions_are_not_said_to_be_typed(study, work):
    first, _ = typed_study(study)
    answers = Answer.objects.all()
    answers.filter(ballot__item=first).update(description="A dog with a ball.")
    mixed = typed_report(study, "intuition")
    assert "5 are descriptions, whose keywords were extracted" in text_of(mixed, "methods.txt")
    assert "Some gold keywords were extracted" in text_of(mixed, "scores.tex")

    answers.update(description="A dog with a ball.")
    work(start_freezing(study, "v1"))
    frozen = study.versions.get().summary["golds"]["intuition"]
    assert (frozen["from_descriptions"], frozen["report"]["facts"]["described"]) == (True, 10)
    methods = text_of(Report.from_json(frozen["report"]), "methods.txt")
    assert "10 written descriptions, 5 for each image" in methods
    assert "keywords were extracted automatically" in methods
    for claim in ("typed", "participants", "Captions were given"):
        assert claim not in methods
