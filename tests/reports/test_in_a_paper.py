"""Every table and chart, compiled by pdfLaTeX in two columns."""

import io
import shutil
import subprocess
from zipfile import ZipFile

import pytest
from django.urls import reverse

from goldstd.reports.choices import ANALYSES
from goldstd.reports.render.drawing import draw
from goldstd.reports.render.output import files
from goldstd.reports.render.wording import saved_name
from tests.factories import add_item, add_run, answer
from tests.outside import missing
from tests.results.studies import analysed_study, same_for, text_of, ticked_study, typed_report

AWKWARD = ["a_b & 100%", r"[x] \input{y} #1 ~^$", "*<b>é</b>|", "β-модель 犬", "prompt " * 8 + "z"]


def compile_paper(folder, contents, packages="booktabs,graphicx"):
    if not shutil.which("pdflatex"):
        missing("needs pdflatex with booktabs")
    body = []
    for name, content in contents.items():
        (folder / name).write_bytes(content)
        if name.endswith(".tex"):
            body.append(rf"\input{{{name}}} Text. \clearpage")
        elif name.endswith(".pdf"):
            body.append(rf"\noindent\includegraphics[width=\linewidth]{{{name}}}\par")
    preamble = rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "paper.tex").write_text("\n".join([preamble, *body, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-1500:]
    return log


def test_every_table_and_chart_fits_whatever_things_are_called(study, tmp_path):
    items = analysed_study(study)
    study.items.update(extra={"the_book": "50% $a$", "year": 1})
    for name in [*AWKWARD, *"abcd"]:
        add_run(study, name, same_for(items, "puppy", "car", "ΩΩ", "łąka_#"))
    choices = {"by": "the_book", "where": (("year", "1"),), "matching": "lenient"}
    report = typed_report(study, "context", analyses=ANALYSES, **choices)
    writers = files(report, draw)
    assert {"curves.tex", "pairs-10.tex", "credited.tex", "golds-order-10.tex"} <= set(writers)
    assert "part 2 of 2" in text_of(report, "pairs-10.tex")
    contents = {saved_name(report, n): w() for n, w in writers.items() if n[-3:] in ("tex", "pdf")}
    log = compile_paper(tmp_path, contents)
    assert "too large" not in log
    assert [line for line in log.splitlines() if line.startswith("Overfull")] == []


def test_a_table_compiles_without_graphicx_too(study, tmp_path):
    ticked_study(study)
    latex = text_of(typed_report(study, "context"), "curves.tex")
    compile_paper(tmp_path, {"curves.tex": latex.encode()}, "booktabs")


def test_a_caption_explains_the_judged_column_only_where_it_is_printed(study):
    items = ticked_study(study)
    assert "Judged is" not in text_of(typed_report(study, "context"), "scores.tex")
    add_run(study, "newcomer", same_for(items, "leash"))
    report = typed_report(study, "context")
    assert "Judged is" in text_of(report, "scores.tex")
    assert "unjudged" in text_of(report, "f-at-10.svg")


@pytest.mark.parametrize("client_name", ["researcher", "api"])
def test_an_images_comparison_compiles_with_its_picture(study, tmp_path, request, client_name):
    analysed_study(study)
    item = add_item(study, "../50% #1", credit="A_B & co")
    answer(item, "intuition", *[["dog", "r&d"]] * 5)
    add_run(study, "[x] & y", {item: ["dog", "sky"], study.items.get(key="a"): ["dog", "leash"]})
    client, contents = request.getfixturevalue(client_name), {}
    for pk in (item.pk, study.items.get(key="a").pk):
        address = "/api/v1" * (client_name == "api") + reverse("compare-latex", args=["pets", pk])
        archive = ZipFile(io.BytesIO(client.get(address, {"gold": "intuition"}).content))
        contents |= {name: archive.read(name) for name in archive.namelist()}
    latex = contents["pets-intuition-exact-k10-a.tex"].decode()
    assert r"\textbf{\underline{dog}}, leash$^\dagger$ & 1/2" in latex
    assert "Overfull" not in compile_paper(tmp_path, contents)
