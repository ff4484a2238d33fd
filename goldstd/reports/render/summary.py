"""The summary as a table, as files, and as a command prints it."""

import json
from dataclasses import replace

from goldstd.core.wording import counted
from goldstd.reports.render.exhibits import (
    Cell,
    Column,
    Table,
    count,
    label,
    number,
    percent,
    words,
)
from goldstd.reports.render.formats import as_csv, as_latex, as_text
from goldstd.reports.render.wording import file_part
from goldstd.reports.verdict import FIGURES, Summary, SystemSummary

_UNKNOWN = {
    "coverage": "nobody has typed keywords for its images",
    "rejected": "people are not known to have checked 95% of its words",
}


def summary_table(summary: Summary) -> Table | None:
    """Runs that are listed apart come last. A single figure is never marked as best."""
    if not (rows := [*summary.systems, *summary.apart]):
        return None
    columns = [label("System"), Column("Images"), Column("Words an image")]
    for figure in FIGURES:
        columns += [Column(f"{figure.title()} (%)")]
        columns += [Column(end, f"95% interval of {figure}") for end in ("Low (%)", "High (%)")]
    scope = (
        f"The top {summary.k} words on {counted(summary.items, f'shared {summary.split} image')}"
        f"{_subset(summary)}: {summary.typed_items:,} with typed keywords and "
        f"{summary.ticked_items:,} with ticks."
    )
    return Table(
        "summary",
        "Coverage and rejected words",
        "Higher coverage is better, and so are fewer rejected words.",
        [*columns, label("Run", printed=False)],
        [_row(row, is_apart=row in summary.apart) for row in rows],
        notes=[
            "Coverage is the share of people's typed keywords, each vote counted, that a system "
            f"covers. {summary.covering} Rejected is the share of its "
            "words that fewer than half of the people who saw them ticked."
        ],
        scope=scope,
        flags=summary.flags,
    )


def _subset(summary: Summary) -> str:
    return "".join(f", {field} = {' or '.join(values)}" for field, values in summary.where.items())


def summary_name(summary: Summary, name: str) -> str:
    """A file's name on someone's disk."""
    parts = [summary.study, summary.split, file_part(_subset(summary)), *summary.flags, name]
    return "-".join(filter(None, parts))


def _row(row: SystemSummary, is_apart: bool) -> list[Cell]:
    name = f"{row.name} (not compared)" if is_apart else row.name
    cells = [words(name), count(row.items), number(row.words, spec=".1f")]
    for figure in FIGURES:
        value, ends = getattr(row, figure), row.intervals[figure] or (None, None)
        why = _UNKNOWN[figure] if value is None else "an interval needs at least two images"
        cells += [percent(each, why) for each in (value, *ends)]
    return [*cells, words(row.run)]


def printed_summary(summary: Summary, form: str) -> str:
    """With nothing to put in a table, it is the verdict alone, or in CSV nothing."""
    if form == "json":
        return json.dumps(summary.as_json(), indent=1, allow_nan=False) + "\n"
    if not (table := summary_table(summary)):
        return {"table": f"{summary.verdict}\n", "latex": f"% {summary.verdict}\n", "csv": ""}[form]
    if form == "table":
        return f"{summary.verdict}\n\n{as_text(table)}"
    # A table in a paper goes without its page, so its caption has the verdict and the warnings.
    scope = " ".join([summary.verdict, table.scope, *summary.warnings])
    return as_csv(table) if form == "csv" else as_latex(replace(table, scope=scope))


def summary_files(summary: Summary) -> dict[str, bytes]:
    forms = {"json": "json", "tex": "latex", "csv": "csv"}
    return {
        f"summary.{suffix}": printed_summary(summary, form).encode(
            "utf-8-sig" if form == "csv" else "utf-8"
        )
        for suffix, form in forms.items()
        if form == "json" or summary.systems or summary.apart
    }
