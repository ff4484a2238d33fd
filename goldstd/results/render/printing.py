"""A report as `evaluate` prints it."""

from collections.abc import Sequence

from goldstd.errors import Refusal
from goldstd.results.render.files import as_json
from goldstd.results.render.latex import as_latex
from goldstd.results.render.methods import methods_paragraph
from goldstd.results.render.plain import as_csv, as_text, item_scores_as_csv
from goldstd.results.render.sections import ANALYSIS_SECTIONS, exhibits
from goldstd.results.render.table import Table
from goldstd.results.render.wording import p_value_caution
from goldstd.results.report.types import Report
from goldstd.wording import counted

# Each format of tables: its writer, and the tables that it prints unasked, where they exist.
_WRITERS = {
    "table": (as_text, ["scores", "scores-three-votes", "agreement"]),
    "csv": (as_csv, ["counts"]),
    "latex": (as_latex, ["scores"]),
}
FORMATS = [*_WRITERS, "json", "methods", "items"]
# By the first word of a table's name, the analysis that it needs.
_ANALYSIS_OF = {
    **dict.fromkeys(("causes", "ceiling", "missed", "wrong"), "errors"),
    **dict.fromkeys(("head", "examples", "only"), "head-to-head"),
    "golds": "golds",
}


def analyses_needed(form: str, names: Sequence[str]) -> list[str]:
    words = (name.partition("-")[0] for name in names)
    needed = [_ANALYSIS_OF[word] for word in words if word in _ANALYSIS_OF]
    return [*needed, "items"] if form == "items" else needed


def printed(report: Report, form: str, names: Sequence[str] = ()) -> str:
    if form not in _WRITERS:
        if names:
            raise Refusal(f"--table suits the formats {', '.join(_WRITERS)}, and not {form}.")
        if form == "items":
            return item_scores_as_csv(report)
        return as_json(report) if form == "json" else methods_paragraph(report) + "\n"
    write, usual = _WRITERS[form]
    tables = {e.name: e for e in exhibits(report) if isinstance(e, Table)}
    if form == "table" and not report.runs:
        usual = [*usual, "reference"]
    if form == "table" and report.credited:
        usual = [*usual, "credited"]
    if asked := [e.name for e in exhibits(report, *ANALYSIS_SECTIONS) if isinstance(e, Table)]:
        usual = asked
        if form == "csv":
            usual = ["group-scores"] if "group-scores" in asked else asked[:1]
    if "all" in names:
        names = list(tables)
    if unknown := [name for name in names if name not in tables]:
        known = ", ".join(tables) or "none yet"
        raise Refusal(f"These results have no table called “{unknown[0]}”. They have: {known}.")
    if form == "csv" and len(names) > 1:
        raise Refusal("A CSV file holds one table. Name one with --table.")
    chosen = names or [name for name in usual if name in tables]
    if not chosen:
        raise Refusal("There is no run to score against this gold, so there is no table to print.")
    return "\n".join(write(tables[name]) for name in chosen)


def cautions(report: Report) -> list[str]:
    """What goes to standard error beside any format."""
    lines = ["This study's answers are simulated."] if report.simulated else []
    lines += [
        f"Left out: {counted(entry.items, 'item')} {entry.reason}." for entry in report.left_out
    ]
    if not report.items:
        hint = ", and --provisional counts unfinished ones" if report.rule else ""
        lines.append(f"No {report.split} item has this gold. --split chooses others{hint}.")
    if not report.runs:
        lines.append("No run suits this gold. `run_systems` or `import_run` makes one.")
    return [*lines, *(warning.text for warning in report.warnings), *p_value_caution(report)]
