"""Live reports, which are derived data: a job makes them, and pages read the last one."""

import json
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from annotator.text import conveyed
from goldstd.core.errors import Refusal
from goldstd.jobs import derived
from goldstd.jobs.execution import Progress
from goldstd.jobs.unsettled import unsettled_warnings
from goldstd.models import Derived, Job, Study
from goldstd.reports.build import build_report
from goldstd.reports.choices import Choices, Summarising
from goldstd.reports.evidence import commonest_values
from goldstd.reports.render.exhibits import Chart, summary_charts
from goldstd.reports.render.output import ANALYSIS_SECTIONS, charts_of
from goldstd.reports.summary import summarise
from goldstd.reports.types import Caution, Report
from goldstd.reports.verdict import Summary
from goldstd.results.reading import filled_in, read_both_golds, read_evidence

VALUES_IN_A_MENU = 30
_CHARTS = TypeAdapter(list[Chart])


def draw(chart: Chart, form: str) -> bytes:
    # Loading matplotlib takes a second, which most web processes need never spend.
    from goldstd.reports.render import drawing

    return drawing.draw(chart, form)


@derived.derived_kind("results.charts", "Drawing charts")
def draw_charts(build: Derived, progress: Progress, charts: list[Any]) -> dict[str, Any]:
    return svgs_of(_CHARTS.validate_python(charts))


def svgs_of(charts: list[Chart]) -> dict[str, str]:
    return {chart.name: draw(chart, "svg").decode() for chart in charts}


def latest_charts(study: Study, report: Report) -> derived.Latest:
    """The job's arguments are all that it draws, so no change to the study makes a build stale."""
    charts = _CHARTS.dump_python(charts_of(report), mode="json")
    if build := derived.last_build(study, draw_charts, charts=charts):
        return derived.Latest(build, up_to_date=True)
    return derived.read(study, draw_charts, charts=charts)


@derived.derived_kind("results.evaluate", "Evaluating")
def evaluate(
    build: Derived, progress: Progress, drawn: bool = True, **choices: Any
) -> dict[str, Any]:
    """Its charts take longer than its figures, so a command does not have them `drawn`."""
    evidence = read_evidence(build.study, Choices.from_json(choices))
    report = build_report(evidence)
    # A tab that asks for an analysis shows no other chart.
    is_analysis = evidence.choices.analyses or evidence.choices.by
    charts = charts_of(report, *(ANALYSIS_SECTIONS if is_analysis else ())) if drawn else []
    # The images behind each system's errors are most of a report. As text, they are quick to skip.
    images = {}
    for system in report.errors.systems if report.errors else []:
        images[system.system] = json.dumps(system.images)
        system.images.clear()
    # Stored together, so that a page never shows one report's charts beside another's tables.
    return {
        "report": report.as_json(),
        "images": images,
        "svgs": svgs_of(charts),
        "fields": commonest_values(evidence, VALUES_IN_A_MENU),
    }


def stored_build(study: Study, choices: Choices) -> Derived:
    """The one that the dashboard shows."""
    if build := derived.last_build(study, evaluate, **choices.as_json()):
        return build
    raise Refusal("These results have not been computed yet. Open them under Results first.")


def report_in(study: Study, build: Derived, images_of: Container[str] | None = None) -> Report:
    """A page names the systems whose errors' images it needs. By default, the report is whole."""
    report = Report.from_json(build.data["report"])
    for system in report.errors.systems if report.errors else []:
        if images_of is None or system.system in images_of:
            system.images.update(json.loads(build.data["images"][system.system]))
    # Whether work is half done (rule 14) is asked now, since that can change by itself.
    unsettled = [Caution("unsettled", text) for text in unsettled_warnings(study)]
    return replace(report, warnings=[*unsettled, *report.warnings])


def fresh_report(study: Study, choices: Choices, wait_for: Callable[[Job], object]) -> Report:
    arguments = filled_in(study, choices).as_json()
    return report_in(study, derived.fresh(study, evaluate, wait_for, drawn=False, **arguments))


@derived.derived_kind("results.summary", "Comparing the systems")
def build_summary(
    build: Derived,
    progress: Progress,
    most_rejected: float | None,
    drawn: bool = False,
    **choices: Any,
) -> dict[str, Any]:
    typed, ticked = read_both_golds(build.study, Choices.from_json(choices))
    summary = summarise(typed, ticked, conveyed, most_rejected)
    return {"summary": summary.as_json(), "svgs": svgs_of(summary_charts(summary) if drawn else [])}


def summary_arguments(study: Study, given: Summarising) -> dict[str, Any]:
    """Those of `build_summary`."""
    return filled_in(study, given.choices()).as_json() | {"most_rejected": given.most_rejected}


def summary_in(study: Study, build: Derived) -> Summary:
    summary = Summary.from_json(build.data["summary"])
    return replace(summary, warnings=[*unsettled_warnings(study), *summary.warnings])
