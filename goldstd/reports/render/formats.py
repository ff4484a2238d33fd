"""Tables as text for a terminal, as CSV, and as LaTeX for a paper of one column or two."""

import re
import unicodedata
from collections.abc import Sequence
from textwrap import fill

from goldstd.files.tables import csv_text
from goldstd.reports.render.exhibits import PROSE, Cell, Table, as_ratio
from goldstd.reports.render.wording import flags
from goldstd.reports.types import Report

GAP = "  "


def as_text(table: Table) -> str:
    # Marks hang to the right of a column, so that its figures stay aligned.
    hangs = [max(len(cell.marks) for cell in cells) for cells in zip(*table.rows, strict=True)]
    hangs = hangs or [0] * len(table.columns)
    grid = [[c.heading + " " * hang for c, hang in zip(table.columns, hangs, strict=True)]]
    grid += [
        [cell.text + cell.marks.ljust(hang) for cell, hang in zip(row, hangs, strict=True)]
        for row in table.rows
    ]
    widths = [max(map(len, texts)) for texts in zip(*grid, strict=True)]
    lines = [
        GAP.join(
            text.rjust(width) if column.numeric else text.ljust(width)
            for text, width, column in zip(row, widths, table.columns, strict=True)
        )
        for row in grid
    ]
    lines.insert(1, "-" * len(lines[0]))
    if table.groups:
        remaining = iter(widths)
        spans = [
            (group, sum(next(remaining) + len(GAP) for _ in range(span)))
            for group, span in table.groups
        ]
        lines.insert(0, "".join(group.center(width) for group, width in spans))
    above = [table.title, fill(table.scope, 100), ""]
    below = ["", *(fill(note, 100) for note in [table.reading, *table.footnotes])]
    return "".join(f"{line.rstrip()}\n" for line in [*above, *lines, *below])


def as_csv(table: Table) -> str:
    """Ratios are from 0 to 1 and unrounded. Marks and flags get columns of their own."""
    columns: list[tuple[str, list[object]]] = []
    for column, *cells in zip(table.columns, *table.rows, strict=True):
        columns.append((as_ratio(column.full_heading), [cell.value for cell in cells]))
        if any(cell.marks for cell in cells):
            columns.append((f"{column.full_heading} marks", [cell.marks for cell in cells]))
    columns += [(flag, ["true"] * len(table.rows)) for flag in table.flags]
    rows = zip(*(values for _, values in columns), strict=True)
    return csv_text([heading for heading, _ in columns], rows)


def item_scores_as_csv(report: Report) -> str:
    """A row for each system, k and item: too many for a table, but what a script wants."""
    figures = ["correct", "proposed", "relevant", "precision", "recall", "f", "ap", "ndcg"]
    raised = flags(report)
    rows = (
        [key, scores.system, scores.run, scores.k, *values, *["true"] * len(raised)]
        for scores in report.item_scores
        for key, *values in zip(scores.items, *(getattr(scores, n) for n in figures), strict=True)
    )
    return csv_text(["item", "system", "run", "k", *figures, *raised], rows)


# More rows than this do not fit a page, and more columns need smaller type.
LONG, WIDE = 40, 10
# LaTeX holds only so many floats that it has yet to place.
MOST_WAITING = 8

_MARKS = {"∗": r"\ast ", "†": r"\dagger ", "×": r"\times "}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After `\\`, a bracket or a star would be read as its argument.
    | {character: "{" + character + "}" for character in "[]*"}
    | {character: f"${command.strip()}$" for character, command in _MARKS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
# All but what pdfLaTeX can set with no package.
_UNUSUAL = re.compile(r"[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĆćČčĚěĞğıŁłŃńŇňŐőŒœŘřŚśŞşŠšŰűŹ-ž“”‘’–—…§©°]+")
# With graphicx, a table too wide for the page is scaled down.
_FITTED = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth"
    r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0"
)


def escape(text: str) -> str:
    escaped = " ".join(text.split()).translate(_ESCAPES).replace("--", "-{}-")
    return _UNUSUAL.sub(lambda found: _for_any_engine(found[0]), escaped)


def _for_any_engine(text: str) -> str:
    """XeLaTeX and LuaLaTeX take any script. pdfLaTeX would stop, so it gets a stand-in."""
    bases = (unicodedata.normalize("NFD", character)[0] for character in text)
    plain = "".join(
        b if b.isascii() and b.isalpha() else rf"[U+{ord(b):04X}]\allowbreak{{}}" for b in bases
    )
    return rf"{{\ifdefined\Umathchar{{}}{text if text.isprintable() else ''}\else{{}}{plain}\fi}}"


def as_latex(full: Table) -> str:
    """A long table is several floats, since `longtable` does not work in two columns."""
    table = full.for_print()
    parts = [table.rows[start : start + LONG] for start in range(0, len(table.rows) or 1, LONG)]
    size = r"\scriptsize" if len(table.columns) > WIDE else r"\small"
    lines = [r"% Needs \usepackage{booktabs,graphicx}", *_unprinted(full)]
    for number, rows in enumerate(parts, start=1):
        title = f"{table.title} (part {number} of {len(parts)})" if len(parts) > 1 else table.title
        notes = table.typeset_notes if number == 1 else []
        lines += [r"\begin{table*}", r"\centering"]
        lines.append(rf"\caption{{{escape(' '.join([f'{title}.', table.scope, *notes]))}}}")
        lines += [size + r"\setlength{\tabcolsep}{3pt}", r"\sbox0{%", *_tabular(table, rows)]
        lines += [_FITTED, r"\end{table*}"]
        if number % MOST_WAITING == 0:
            lines.append(r"\clearpage")
    return "\n".join([*lines, ""])


def _tabular(table: Table, rows: Sequence[Sequence[Cell]]) -> list[str]:
    alignment = "".join(
        "r" if column.numeric else r"p{.28\linewidth}" if _is_prose(cells) else "l"
        for column, *cells in zip(table.columns, *rows, strict=True)
    )
    return [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *_groups(table),
        _row([escape(column.heading) for column in table.columns]),
        r"\midrule",
        *(_row([_cell(cell) for cell in row]) for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]


def _is_prose(cells: Sequence[Cell]) -> bool:
    """Only a short table has room for cells of several lines."""
    return 4 * len(cells) <= LONG and any(len(c.text) > PROSE and " " in c.text for c in cells)


def _unprinted(table: Table) -> list[str]:
    """What is left out of print, such as each row's run, stays in the source as comments."""
    return [
        " ".join(f"% {column.full_heading}: {', '.join(cell.text for cell in cells)}".split())
        for column, *cells in zip(table.columns, *table.rows, strict=True)
        if not column.printed
    ]


def _groups(table: Table) -> list[str]:
    cells, rules, first = [], [], 1
    for group, span in table.groups:
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{escape(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + span - 1}}}")
        first += span
    return [_row(cells), "".join(rules)] if cells else []


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.best else escape(cell.text)
    marks = "".join(_MARKS.get(mark, mark) for mark in cell.marks).strip()
    return f"{text}$^{{{marks}}}$" if marks else text
