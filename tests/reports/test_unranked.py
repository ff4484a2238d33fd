"""A run of under 90% of the items is never ranked, bold or marked beside full ones."""

import pytest

from goldstd.reports.build import build_report
from goldstd.reports.choices import ANALYSES, Choices
from goldstd.reports.evidence import Evidence, ItemEvidence, RunEvidence
from goldstd.reports.render.exhibits import Table
from goldstd.reports.render.output import charts_of, exhibits, printed


def report_of(covered, baseline="poor"):
    """Of twenty items, `few` is right on all that it covers, `good` half right, `poor` seldom."""

    def items():
        for n in range(20):
            ranked = {"good": ["dog", "cat"], "poor": ["cat" if n else "dog"]}
            if n < covered:
                ranked["few"] = ["dog", "ball"]
            yield ItemEvidence(f"{n:02}", {"dog", "ball"}, {"dog": 5, "ball": 3}, ranked, {"dog"})

    runs = {system: RunEvidence(f"{system}-1", system) for system in ("few", "good", "poor")}
    other = Evidence("pets", Choices("intuition", rule="union", cutoffs=(2,)), list(items()), runs)
    choices = Choices("context", rule="union", cutoffs=(2,), analyses=ANALYSES, baseline=baseline)
    return build_report(Evidence("pets", choices, list(items()), runs, other=other))


@pytest.mark.parametrize(("covered", "best"), [(1, "good"), (17, "good"), (18, "few")])
def test_only_a_run_of_nine_items_in_ten_can_be_best(covered, best):
    report = report_of(covered)
    tables = [table for table in exhibits(report) if isinstance(table, Table)]
    tables += [table.on_page for table in tables if table.on_page]
    bold = {(t.name, row[0].text) for t in tables for row in t.rows if any(c.best for c in row)}
    names = ("scores", "scores-three-votes", "ranked", "intervals-2", "golds-order-2")
    assert {name for name, system in bold if system == best} == set(names)
    assert ("few" in {system for _, system in bold}) == (best == "few")
    assert report.head_to_head.first == best
    ranks = {row.system: row.context_rank for row in report.golds.orders[0].systems}
    assert (ranks[best], ranks["few"]) == (1, 1 if best == "few" else None)


def test_it_comes_last_with_its_figures_and_no_mark():
    report = report_of(17)
    marks = {score.system: score.marks["f"] for score in report.scores}
    assert (bool(marks["few"]), bool(marks["good"])) == (False, True)
    for table in ("scores", "intervals-2"):
        [row] = [line for line in printed(report, "latex", [table]).split("\n") if "(only" in line]
        assert "few (only 17 of 20)" in row
        assert "100.00" in row
        assert "textbf" not in row
        assert "^" not in row
    assert "not ranked" in printed(report, "table")
    assert [bar.label for bar in charts_of(report, "scores")[0].bars] == [
        "good",
        "poor",
        "few (only 17 of 20)",
    ]
