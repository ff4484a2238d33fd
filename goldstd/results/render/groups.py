"""The Subsets tab: groups of items side by side."""

from dataclasses import replace

from goldstd.results.render.chart import BarChart, Chart
from goldstd.results.render.scores import f_bar, highest_of
from goldstd.results.render.significance import INTERVAL_COLUMNS, interval_cells
from goldstd.results.render.table import Cell, Column, Table, count, label, percent, words
from goldstd.results.render.wording import file_parts
from goldstd.results.render.words import linked
from goldstd.results.report.groups import SMALL
from goldstd.results.report.types import Group, Report

_SMALL = f"A small group has fewer than {SMALL} items: trust neither its score nor its interval."


def groups_section(report: Report) -> list[Table | Chart]:
    if not report.groups:
        return []
    if not report.runs:
        return [_side_by_side(report)]
    return [_side_by_side(report), *_charts(report), _in_full(report)]


def _first_cells(report: Report, group: Group) -> list[Cell]:
    name = words(group.value)
    if group.values == 1 and group.items:
        name = replace(name, link="subset", query={"where": f"{report.by}={group.value}"})
    size = [words("small" if group.small else "")] if any(g.small for g in report.groups) else []
    return [name, linked(group.items, "group", about=group.value), *size]


def _first_columns(report: Report) -> list[Column]:
    columns = [label(report.by or ""), Column("Items")]
    if any(group.small for group in report.groups):
        columns.append(Column("Size", numeric=False, note=_SMALL))
    return columns


def _side_by_side(report: Report) -> Table:
    k = report.cutoffs[0]
    sizes = {"Left out": "left_out", "Gold words": "relevant"}
    if not any(group.left_out for group in report.groups):
        del sizes["Left out"]
    columns = [*_first_columns(report), *map(Column, sizes)]
    return Table(
        "groups",
        f"F at k = {k} by {report.by}" if report.runs else f"Items by {report.by}",
        "Each group is scored on its own. Where two groups' intervals overlap widely, the "
        "difference may be chance.",
        columns + [Column(run.name, "F (%)") for run in report.runs],
        [
            _first_cells(report, group)
            + [count(getattr(group, size)) for size in sizes.values()]
            + [percent(score.f, score.reason) for score in group.scores if score.k == k]
            for group in report.groups
        ],
    )


def _in_full(report: Report) -> Table:
    columns = [*_first_columns(report), label("System"), Column("k"), *INTERVAL_COLUMNS]
    rows = [
        [
            *_first_cells(report, group),
            words(report.names[score.system]),
            count(score.k),
            *interval_cells(score, {}),
        ]
        for group in report.groups
        for score in group.scores
    ]
    return Table(
        "group-scores",
        f"Every score by {report.by}, with intervals",
        "The interval is where the score would probably fall on other images of that group.",
        columns,
        rows,
        ["Percentages, with 95% bootstrap intervals over images."],
        folded=True,
    )


def _charts(report: Report) -> list[BarChart]:
    k, named = report.cutoffs[0], report.names
    bars = {
        system: tuple(
            f_bar(f"{group.value} ({group.items:,}{', small' if group.small else ''})", score)
            for group in report.groups
            for score in group.scores
            if (score.system, score.k) == (system, k)
        )
        for system in named
    }
    highest = highest_of(bar for each in bars.values() for bar in each)
    return [
        BarChart(
            f"groups-{part}",
            f"{named[system]}: F (%) at k = {k} by {report.by}, with 95% intervals",
            bars[system],
            highest,
        )
        for system, part in file_parts(report).items()
    ]
