"""A report's sections ready for a template, and its files as responses."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from django.http import Http404, HttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header, urlencode
from django.utils.safestring import SafeString, mark_safe

from goldstd.reports import verdict
from goldstd.reports.render.exhibits import PROSE, Cell, Chart, Table, summary_charts
from goldstd.reports.render.output import WHY_EMPTY, exhibits, files, zipped
from goldstd.reports.render.summary import judge_note, summary_files, summary_name
from goldstd.reports.render.wording import methods_paragraph, saved_name, scope
from goldstd.reports.types import Report
from goldstd.reports.verdict import FIGURES, ROUNDING, Summary, SystemSummary, percent
from goldstd.results.tasks import draw


@dataclass(frozen=True)
class Links:
    """Where the cells of a live report lead."""

    study: str
    asked: Mapping[str, Sequence[str]]
    """The query that other tabs keep."""
    exactly: str
    """The query that finds this very report again."""
    gold: str
    k: int

    @property
    def _results(self) -> str:
        return reverse("results", args=[self.study])

    def address(self, cell: Cell) -> str:
        query = cell.query or {}
        if cell.link == "run":
            return reverse("run", args=[self.study, cell.text])
        if cell.link == "images":
            return f"{self._results}images/?{self.exactly}&{urlencode(query)}"
        if cell.link == "errors":
            return self.errors_of(query["about"])
        if cell.link == "subset":
            field = query["where"].partition("=")[0]
            others = [c for c in self.asked.get("where", ()) if c.partition("=")[0] != field]
            where = {"where": [*others, query["where"]]}
            return f"{self._results}scores/?{urlencode({**self.asked, **where}, doseq=True)}"
        return self.item(cell.text, gold=self.gold, k=self.k)

    def item(self, key: str, **query: str | int) -> str:
        return f"{self._results}item/?{urlencode({'key': key, **query})}"

    def errors_of(self, system: str) -> str:
        query = urlencode({**self.asked, "about": system}, doseq=True)
        return f"{self._results}errors/?{query}#words"


def section_context(
    report: Report,
    slug: str,
    svgs: Mapping[str, str],
    *,
    links: Links | None = None,
    about: str = "",
    below: Sequence[str] = (),
) -> dict[str, Any]:
    """What results/_section.html needs. With `links` it is live, and shows one system's words."""
    context = {"report": report, "section": slug, "scope": scope(report), "live": bool(links)}
    # Every page of a study has a banner for unfinished work already.
    context["warnings"] = [warning for warning in report.warnings if warning.kind != "unsettled"]
    if slug == "publish":
        everything = list(exhibits(report))
        return context | {
            "methods": methods_paragraph(report),
            "tables": [exhibit for exhibit in everything if isinstance(exhibit, Table)],
            "charts": [exhibit for exhibit in everything if not isinstance(exhibit, Table)],
        }
    shown = list(exhibits(report, slug))
    context["nothing"] = None if shown else WHY_EMPTY[slug]
    if below:
        shown += exhibits(report, *below)
    if slug == "scores" and not shown:
        # With no system to score, what people's answers show is the study's result.
        by_people = exhibits(report, "agreement", "reference")
        shown = [exhibit for exhibit in by_people if exhibit.name in ("agreement", "reference")]
    if slug == "golds" and shown:
        context["scope"] = shown[0].scope
    systems = dict.fromkeys(filter(None, map(_system_of, shown)))
    if links and systems:
        about = about if about in systems else next(iter(systems))
        shown = [exhibit for exhibit in shown if _system_of(exhibit) in ("", about)]
        menu = [(report.names[s], links.errors_of(s), s == about) for s in systems]
        context["each_system"] = menu
    return context | {"blocks": _blocks(report, shown, svgs, links)}


def _system_of(exhibit: Table | Chart) -> str:
    return exhibit.system if isinstance(exhibit, Table) else ""


def _blocks(
    report: Report, shown: Sequence[Table | Chart], svgs: Mapping[str, str], links: Links | None
) -> list[dict[str, Any]]:
    """Charts that follow one another stand side by side, and so do narrow tables."""

    def kind(exhibit: Table | Chart) -> tuple[bool, bool] | None:
        return (exhibit.narrow, bool(exhibit.system)) if isinstance(exhibit, Table) else None

    withheld, blocks = {run.run for run in report.runs if run.caption == "withheld"}, []
    for alike, each in groupby(shown, key=kind):
        group, (narrow, of_a_system) = list(each), alike or (False, False)
        tables = [e.on_page or e for e in group if isinstance(e, Table)]
        # lxml has escaped the text in the SVG.
        charts = [(e, mark_safe(svgs.get(e.name, ""))) for e in group if not isinstance(e, Table)]
        rows = [(table, _rows(table, links, withheld)) for table in tables]
        blocks.append({"tables": rows, "charts": charts, "narrow": narrow, "system": of_a_system})
    return blocks


def _rows(table: Table, links: Links | None, withheld: Set[str]) -> list[SafeString]:
    """A template takes ten times as long over thousands of cells."""
    rows = []
    for row in table.body:
        cells = []
        for place, (cell, column) in enumerate(row):
            tag, scope = ("td", "") if place else ("th", ' scope="row"')
            kind = "number" if column.numeric else "prose" if len(cell.text) > PROSE else "name"
            content = _content(cell, links)
            if cell.link == "run" and cell.text in withheld:
                content += " (caption withheld)"
            cells.append(f'<{tag}{scope} class="{kind}">{content}</{tag}>')
        rows.append(mark_safe("".join(cells)))
    return rows


def _content(cell: Cell, links: Links | None) -> str:
    content = escape(cell.text)
    if cell.best:
        content = f"<strong>{content}</strong>"
    if cell.link == "picture" and links:
        content = f'<img src="{escape(links.item(cell.text, thumbnail=1))}" alt="">{content}'
    if cell.link and links:
        content = f'<a href="{escape(links.address(cell))}">{content}</a>'
    return content + (f"<sup>{escape(cell.marks)}</sup>" if cell.marks else "")


def summary_context(summary: Summary, spelt: Callable[[str], str]) -> dict[str, Any]:
    """The rows and examples of the summary's page, and of a release's first."""

    def place(row: SystemSummary) -> str:
        if row.rejected is None and row.judge_rejected is not None:
            return "judge only"
        if summary.outcome in ("unchecked", "alone"):
            return ""
        if row.system in summary.contenders:
            return "best" if summary.best else "contender"
        limit = 100 if summary.most_rejected is None else summary.most_rejected
        return "beaten" if 100 * (row.rejected or 0) <= limit + ROUNDING else "over your limit"

    def figure(row: SystemSummary, name: str) -> tuple[str, str]:
        share, ends = getattr(row, name), row.intervals.get(name)
        interval = f"({100 * ends[0]:.0f}–{100 * ends[1]:.0f})" if ends else ""
        return "not known" if share is None else percent(share), interval

    def words(example: verdict.Example, system: str) -> list[verdict.Word]:
        return [replace(word, text=spelt(word.text)) for word in example.words[system]]

    rows, names = summary.systems, {row.system: row.name for row in summary.systems}
    figures = [*FIGURES]
    if is_corrected := any(row.corrected for row in rows):
        figures.append("people_rejected")
    if summary.judge:
        figures.append("judge_rejected")
    # A system's name may be a common word, so it is set apart from the sentence around it.
    any_name = "|".join(map(re.escape, sorted(names.values(), key=len, reverse=True))) or "(?!)"
    return {
        "summary": summary,
        "verdict": re.split(rf"(?<![\w.])({any_name})(?![\w%])", summary.verdict),
        "rows": [(row, place(row), [figure(row, name) for name in figures]) for row in rows],
        "is_corrected": is_corrected,
        "unjudged": [row.name for row in rows if summary.judge and row.judge_rejected is None],
        "judge_note": judge_note(summary),
        "examples": [
            (each.item, [(names[system], words(each, system)) for system in summary.pair])
            for each in summary.examples
        ],
    }


EVERYTHING = "all.zip"
_CONTENT_TYPES = {
    ".tex": "application/x-tex; charset=utf-8",
    ".csv": "text/csv; charset=utf-8",
    ".svg": "image/svg+xml",
    ".pdf": "application/pdf",
    ".txt": "text/plain; charset=utf-8",
    ".json": "application/json",
    ".zip": "application/zip",
}


def download(report: Report, name: str) -> HttpResponse:
    """Charts are drawn here. A download has no page to come back to, so it never needs a worker."""
    writers = files(report, draw)
    if name != EVERYTHING and name not in writers:
        raise Http404(f"These results have no such file. They have: {', '.join(writers)}.")
    content = zipped(writers) if name == EVERYTHING else writers[name]()
    return attachment(content, saved_name(report, name))


def summary_download(summary: Summary, name: str) -> HttpResponse:
    if name == "summary.pdf" and (charts := summary_charts(summary)):
        return attachment(draw(charts[0], "pdf"), summary_name(summary, name))
    if name not in (written := summary_files(summary)):
        raise Http404(f"The summary has no such file. It has: {', '.join(written)}.")
    return attachment(written[name], summary_name(summary, name))


def attachment(content: bytes, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, _CONTENT_TYPES[PurePosixPath(name).suffix], headers=headers)
