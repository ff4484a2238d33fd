"""A report as files: each table as LaTeX and CSV, each chart as SVG and PDF, and the methods."""

import io
import json
from collections.abc import Callable, Mapping
from functools import partial
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from goldstd.results.render.chart import FORMS, Chart
from goldstd.results.render.latex import as_latex
from goldstd.results.render.methods import methods_paragraph
from goldstd.results.render.plain import as_csv, item_scores_as_csv
from goldstd.results.render.sections import exhibits
from goldstd.results.render.table import Table
from goldstd.results.report.types import Report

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
