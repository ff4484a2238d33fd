"""A whole report: its sections, its files, and what `evaluate` prints."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.reports.render import analyses, people, wording
from goldstd.reports.render.exhibits import FORMS, Chart, Table
from goldstd.reports.render.formats import as_csv, as_latex, as_text, item_scores_as_csv
from goldstd.reports.render.scores import curves_section, scores_section, significance_section
from goldstd.reports.render.wording import CHART_WARNINGS, flags, methods_paragraph, p_value_caution
from goldstd.reports.types import Report

_NO_RUNS = "No system has been run for this gold."
_NO_PEOPLE = "This gold comes from one text. Choose a gold that people gave."

# Each has a title, its exhibits, and what to say when it has none.
_Section = tuple[str, Callable[[Report], list[Table | Chart]], str]
_ALWAYS: dict[str, _Section] = {
    "scores": ("Scores", scores_section, _NO_RUNS),
    "curves": ("Curves", curves_section, _NO_RUNS),
    "significance": ("Significance", significance_section, _NO_RUNS),
    "agreement": ("Agreement", people.agreement_section, _NO_PEOPLE),
    "reference": ("Human reference", people.reference_section, _NO_PEOPLE),
    "growth": ("Enough people?", people.growth_section, _NO_PEOPLE),
    "fairness": (
        "Pool fairness",
        people.fairness_section,
        "Only GScontext is made from a pool, and it needs runs to be scored against it.",
    ),
}
_ON_REQUEST: dict[str, _Section] = {
    "subsets": (
        "Subsets",
        analyses.groups_section,
        "Choose a field, to see where each system does well.",
    ),
    "errors": ("Errors", analyses.errors_section, _NO_RUNS),
    "head-to-head": (
        "Head to head",
        analyses.head_to_head_section,
        "This needs runs of two systems.",
    ),
    "golds": (
        "Two golds",
        analyses.two_golds_section,
        "This compares GSintuition with GScontext. Choose one of those, once some image has both.",
    ),
}
_SECTIONS = _ALWAYS | _ON_REQUEST

SECTIONS = {slug: title for slug, (title, _, _) in _ALWAYS.items()} | {"publish": "For a paper"}
"""Those of every report, even a frozen one."""
WHY_EMPTY = {slug: why for slug, (_, _, why) in _SECTIONS.items()}
ANALYSIS_SECTIONS = {slug: title for slug, (title, _, _) in _ON_REQUEST.items()}


def exhibits(report: Report, *slugs: str) -> Iterator[Table | Chart]:
    """The tables and charts of these sections, or of all, each marked with what it covers."""
    kinds = ("unsettled", *CHART_WARNINGS)
    warnings = [warning for warning in report.warnings if warning.kind in kinds]
    briefly = [CHART_WARNINGS[w.kind] for w in warnings if w.kind in CHART_WARNINGS]
    for slug in slugs or _SECTIONS:
        for exhibit in _SECTIONS[slug][1](report):
            if isinstance(exhibit, Table):
                own = exhibit.scope or wording.scope(wording.as_computed(report, exhibit.name))
                covered = " ".join([own, *(warning.text for warning in warnings)])
                yield replace(exhibit, flags=flags(report), scope=covered)
            else:
                covered = wording.brief_scope(report)
                yield replace(exhibit, flags=(*flags(report), *briefly), scope=covered)


def charts_of(report: Report, *slugs: str) -> list[Chart]:
    return [exhibit for exhibit in exhibits(report, *slugs) if not isinstance(exhibit, Table)]


Writer = Callable[[], bytes]


def files(report: Report, draw: Callable[[Chart, str], bytes]) -> dict[str, Writer]:
    """Each file's name, and a function that writes it. Outside a request, pass `drawing.draw`."""
    writers: dict[str, Writer] = {"report.json": lambda: as_json(report).encode()}
    if report.items:
        writers["methods.txt"] = lambda: f"{methods_paragraph(report)}\n".encode()
    if report.item_scores:
        writers["items.csv"] = lambda: item_scores_as_csv(report).encode("utf-8-sig")
    for exhibit in exhibits(report):
        if isinstance(exhibit, Table):
            writers[f"{exhibit.name}.tex"] = partial(_encoded, as_latex, exhibit, "utf-8")
            # Without a byte order mark, Excel garbles the marks of significance.
            writers[f"{exhibit.name}.csv"] = partial(_encoded, as_csv, exhibit, "utf-8-sig")
        else:
            writers |= {f"{exhibit.name}.{form}": partial(draw, exhibit, form) for form in FORMS}
    return writers


def _encoded(write: Callable[[Table], str], table: Table, encoding: str) -> bytes:
    return write(table).encode(encoding)


def as_json(report: Report) -> str:
    return json.dumps(report.as_json(), indent=1, allow_nan=False, sort_keys=True) + "\n"


def zipped(writers: Mapping[str, Writer]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, write in writers.items():
            # A `ZipInfo` has a fixed date, so the zip repeats too.
            archive.writestr(ZipInfo(name), write(), ZIP_DEFLATED)
    return buffer.getvalue()


# Each format of tables: its writer, and the tables that it prints unasked, where they exist.
_WRITERS = {
    "table": (as_text, ["scores", "scores-three-votes", "agreement"]),
    "csv": (as_csv, ["counts"]),
    "latex": (as_latex, ["scores"]),
}
FORMATS = [*_WRITERS, "json", "methods", "items"]
# By the first word of a table's name, the analysis that it needs.
_ANALYSIS_OF = {
    **dict.fromkeys(("causes", "ceiling", "missed", "wrong", "unchecked"), "errors"),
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
            usual = [next(name for name in ("group-scores", "causes", *asked) if name in asked)]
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
    lines += [f"Left out: {counted(e.items, 'item')} {e.reason}." for e in report.left_out]
    if not report.items:
        hint = ", and --provisional counts unfinished ones" if report.rule else ""
        lines.append(f"No {report.split} item has this gold. --split chooses others{hint}.")
    if not report.runs:
        lines.append("No run suits this gold. `run_systems` or `import_run` makes one.")
    return [*lines, *(warning.text for warning in report.warnings), *p_value_caution(report)]
