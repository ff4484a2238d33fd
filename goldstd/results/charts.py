"""Drawing a chart in any process, and the job that draws those of a frozen version's pages."""

from base64 import b64decode, b64encode
from typing import Any

from pydantic import TypeAdapter

from goldstd.jobs import derived
from goldstd.jobs.execution import Progress
from goldstd.models import Derived, Study
from goldstd.results.render.chart import Chart
from goldstd.results.render.sections import charts_of
from goldstd.results.report.types import Report

_CHARTS = TypeAdapter(list[Chart])


def draw(chart: Chart, form: str) -> bytes:
    # Loading matplotlib takes a second, which most web processes need never spend.
    from goldstd.results.render import drawing

    return drawing.draw(chart, form)


@derived.derived_kind("results.charts", "Drawing charts")
def draw_charts(build: Derived, progress: Progress, charts: list[Any]) -> dict[str, Any]:
    return {
        f"{chart.name}.svg": b64encode(draw(chart, "svg")).decode()
        for chart in _CHARTS.validate_python(charts)
    }


def chart_standing(study: Study, report: Report) -> derived.Latest:
    """The job's arguments are all that it draws, so no change to the study makes a build stale."""
    charts = _CHARTS.dump_python(charts_of(report), mode="json")
    if build := derived.last_build(study, draw_charts, charts=charts):
        return derived.Latest(build, up_to_date=True)
    return derived.read(study, draw_charts, charts=charts)


def chart_files(build: Derived) -> dict[str, bytes]:
    return {name: b64decode(content) for name, content in build.data.items()}
