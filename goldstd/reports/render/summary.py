"""The summary as a table, as files, and as a command prints it."""

import json
from dataclasses import replace

from goldstd.core.wording import counted, listed
from goldstd.reports import verdict
from goldstd.reports.render import exhibits
from goldstd.reports.render.exhibits import Cell, Column, Table, count, label, percent, words
from goldstd.reports.render.formats import as_csv, as_latex, as_text
from goldstd.reports.render.wording import file_part, sample_sentence
from goldstd.reports.verdict import FIGURES, Summary, SystemSummary

_UNKNOWN = {
    "coverage": "nobody has typed keywords for its images",
    "rejected": "people are not known to have checked 95% of its words",
}
_DEFINITIONS = (
    "Coverage is the share of people's typed keywords, each vote counted, that a system covers. "
    "{} Rejected is the share of its words that fewer than half of the people who saw them ticked."
)


def summary_table(summary: Summary) -> Table | None:
    """Runs that are listed apart come last. A single figure is never marked as best."""
    if not (rows := [*summary.systems, *summary.apart]):
        return None
    columns = [label("System"), Column("Images"), Column("Words an image")]
    for figure in FIGURES:
        columns += [Column(f"{figure.title()} (%)")]
        columns += [Column(end, f"95% interval of {figure}") for end in ("Low (%)", "High (%)")]
    if summary.judge:
        columns += [label("Corrected"), Column("People alone (%)"), Column("Judge's opinion (%)")]
    return Table(
        "summary",
        "Coverage and rejected words",
        "Higher coverage is better, and so are fewer rejected words.",
        [*columns, label("Run", printed=False)],
        [_row(summary, row) for row in rows],
        notes=[_DEFINITIONS.format(summary.covering), *filter(None, [judge_note(summary)])],
        scope=f"The {_scope(summary)}",
        flags=summary.flags,
    )


def _scope(summary: Summary) -> str:
    drawn = f", from a random sample of {summary.sample:,}" if summary.sample else ""
    return (
        f"top {summary.k} words on {counted(summary.items, f'shared {summary.split} image')}"
        f"{_subset(summary)}: {summary.typed_items:,} with typed keywords and "
        f"{summary.ticked_items:,} with ticks{drawn}."
    )


def judge_note(summary: Summary) -> str:
    """Who the judge is, how far to trust it, and what was done about that."""
    if not (judge := summary.judge):
        return ""
    text = f"The judge is a model ({judge.name}) that ticked the words of "
    text += f"{counted(judge.images, 'image')}. "
    if judge.agreement is not None:
        text += f"It agreed with people on {verdict.percent(judge.agreement)} of the words"
        if judge.people_agreement is not None:
            text += (
                f"; a person agrees with the others on {verdict.percent(judge.people_agreement)}"
            )
        text += ". "
    if any(row.corrected for row in summary.systems):
        return f"{text}The corrected figure allows for the mistakes that it made on the sample."
    return f"{text}Its figure is only an opinion, and no other figure depends on it."


def summary_methods(summary: Summary) -> str:
    rows = summary.systems
    sentences = ["The answers are simulated: no person gave them."] if summary.simulated else []
    if summary.provisional:
        sentences.append("These figures are provisional: they include unfinished images.")
    systems = listed(f"{row.name} (run {row.run})" for row in rows)
    sentences += [
        f"We evaluated {systems} by their {_scope(summary)}",
        _DEFINITIONS.format(summary.covering),
    ]
    if summary.sample:
        sentences.append(sample_sentence(summary.sample, summary.sample_seed))
    if summary.judge:
        sentences += [judge_note(summary), "The judge's ticks are in no gold standard."]
    if corrected := [row.name for row in rows if row.corrected]:
        sentences.append(
            f"The rejected share of {listed(corrected)} was corrected by prediction-powered "
            "inference (PPI++; Angelopoulos, Duchi and Zrnic 2023)."
        )
    sentences.append(
        "Intervals are 95% Clopper-Pearson intervals on the effective sample size, with the "
        "image as the unit (Korn and Graubard 1998)."
    )
    if summary.gaps:
        sentences.append(
            "Systems were compared by two-sided paired tests over images, with Holm's correction "
            "over all pairs on both figures."
        )
    return " ".join([*sentences, *summary.warnings])


def _subset(summary: Summary) -> str:
    return "".join(f", {field} = {' or '.join(values)}" for field, values in summary.where.items())


def summary_name(summary: Summary, name: str) -> str:
    """A file's name on someone's disk."""
    parts = [summary.study, summary.split, file_part(_subset(summary)), *summary.flags, name]
    return "-".join(filter(None, parts))


def _row(summary: Summary, row: SystemSummary) -> list[Cell]:
    name = f"{row.name} (not compared)" if row in summary.apart else row.name
    cells = [words(name), count(row.items), exhibits.number(row.words, spec=".1f")]
    for figure in FIGURES:
        value, ends = getattr(row, figure), row.intervals[figure] or (None, None)
        why = _UNKNOWN[figure] if value is None else "an interval needs at least two images"
        cells += [percent(each, why) for each in (value, *ends)]
    if summary.judge:
        cells.append(words("yes" if row.corrected else "no"))
        cells.append(percent(row.people_rejected, _UNKNOWN["rejected"]))
        cells.append(percent(row.judge_rejected, "the judge has not ticked enough of its words"))
    return [*cells, words(row.run)]


def printed_summary(summary: Summary, form: str) -> str:
    """With nothing to put in a table, it is the verdict alone, or in CSV nothing."""
    if form == "json":
        return json.dumps(summary.as_json(), indent=1, allow_nan=False) + "\n"
    if form == "methods":
        return f"{summary_methods(summary) if summary.systems else summary.verdict}\n"
    if not (table := summary_table(summary)):
        return {"table": f"{summary.verdict}\n", "latex": f"% {summary.verdict}\n", "csv": ""}[form]
    if form == "table":
        return f"{summary.verdict}\n\n{as_text(table)}"
    # A table in a paper goes without its page, so its caption has the verdict and the warnings.
    scope = " ".join([summary.verdict, table.scope, *summary.warnings])
    return as_csv(table) if form == "csv" else as_latex(replace(table, scope=scope))


def summary_files(summary: Summary) -> dict[str, bytes]:
    forms = {"json": "json", "tex": "latex", "csv": "csv", "txt": "methods"}
    return {
        f"summary.{suffix}": printed_summary(summary, form).encode(
            "utf-8-sig" if form == "csv" else "utf-8"
        )
        for suffix, form in forms.items()
        if form == "json" or summary.systems or summary.apart
    }
