"""Tables and charts as data, which a page, a terminal, CSV and LaTeX each set in their way."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import groupby
from typing import Any, Literal

from goldstd.reports.types import WordCount
from goldstd.reports.verdict import Summary, SystemSummary

UNDEFINED = "n/a"
PROSE = 40  # A longer text wraps.

Link = Literal["run", "item", "picture", "images", "subset", "errors"]
"""What a page links a cell to. The first three are named by its text, the others by its query."""


@dataclass(frozen=True)
class Cell:
    text: str
    value: str | float | None  # unrounded, for CSV
    marks: str = ""
    best: bool = False
    reason: str | None = None  # why there is no value
    link: Link | None = None
    query: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Column:
    heading: str
    group: str = ""
    numeric: bool = True
    printed: bool = True  # whether a paper wants it
    note: str = ""  # a footnote, which goes wherever the column does

    @property
    def full_heading(self) -> str:
        return f"{self.heading} ({self.group})" if self.group else self.heading


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it."""

    name: str
    title: str
    reading: str  # one plain sentence on how to read it
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    folded: bool = False  # too long or too detailed to show unasked
    narrow: bool = False  # on a page, it stands beside its neighbour
    system: str = ""  # each system has such a table, and a page shows one system's
    # What was scored, and "simulated" or "provisional": these travel with every copy.
    scope: str = ""
    flags: Sequence[str] = ()
    on_page: "Table | None" = None  # the same in plainer words, where there is room for them

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The headings above the columns' own, each with its span; none if all are blank."""
        spans = [(g, len(list(run))) for g, run in groupby(c.group for c in self.columns)]
        return spans if any(group for group, _ in spans) else []

    @property
    def footnotes(self) -> list[str]:
        reasons = dict.fromkeys(cell.reason for row in self.rows for cell in row if cell.reason)
        undefined = (f"{UNDEFINED}: undefined, because {why}." for why in reasons)
        return [*self.notes, *dict.fromkeys(c.note for c in self.columns if c.note), *undefined]

    @property
    def typeset_notes(self) -> list[str]:
        """The footnotes, for where there is bold type."""
        has_best = any(cell.best for row in self.rows for cell in row)
        return self.footnotes + (["The best in each column is bold."] if has_best else [])

    @property
    def body(self) -> list[list[tuple[Cell, Column]]]:
        return [list(zip(row, self.columns, strict=True)) for row in self.rows]

    def for_print(self) -> "Table":
        rows = [[cell for cell, column in row if column.printed] for row in self.body]
        return replace(self, columns=[c for c in self.columns if c.printed], rows=rows)

    def with_best(self, headings: Sequence[str]) -> "Table":
        """The highest value in each of these columns is marked as best, and so are its equals."""
        rows = [list(row) for row in self.rows]
        for n in (n for n, column in enumerate(self.columns) if column.heading in headings):
            figures = [(row, value) for row in rows if isinstance(value := row[n].value, float)]
            top = max((value for _, value in figures), default=0)
            for row, value in figures:
                row[n] = replace(row[n], best=top > 0 and top - value < 1e-12)
        return replace(self, rows=rows)


def as_ratio(heading: str) -> str:
    """A heading for a CSV file, whose values are not percentages."""
    return heading.replace("(%)", "(0 to 1)")


def words(text: str, link: Link | None = None) -> Cell:
    return Cell(text, text, link=link)


def label(heading: str, *, printed: bool = True) -> Column:
    return Column(heading, numeric=False, printed=printed)


def count(value: int) -> Cell:
    return Cell(f"{value:,}", value)


def number(value: float | None, reason: str | None = None, spec: str = "z.2f") -> Cell:
    if value is None:
        return Cell(UNDEFINED, None, reason=reason)
    return Cell(format(value, spec), float(value))


def percent(value: float | None, reason: str | None = None, marks: str = "") -> Cell:
    if value is None:
        return number(None, reason)
    return Cell(f"{100 * value:z.2f}", float(value), marks)


def p_value(value: float | None, reason: str | None = None) -> Cell:
    if value is not None and value < 0.0001:
        return Cell("<0.0001", value)
    return number(value, reason, ".4f")


def linked(number: int, of: str, **which: str) -> Cell:
    """`images.images_behind` takes these arguments, and finds what was counted."""
    cell = count(number)
    return replace(cell, link="images", query={"of": of, **which}) if number else cell


def word_rows(
    counts: Sequence[WordCount], headings: Mapping[str, str], of: str, **which: str
) -> tuple[list[Column], list[list[Cell]]]:
    """Each word with its images, and their number of each kind that has a heading."""
    columns = [label("Word"), Column("Images"), *map(Column, headings.values())]
    rows = [
        [words(entry.word), linked(entry.images, of, word=entry.word, **which)]
        + [
            linked(entry.kinds[kind], of, word=entry.word, **which | {"kind": kind})
            for kind in headings
        ]
        for entry in counts
    ]
    return columns, rows


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


FORMS = ("svg", "pdf")


@dataclass(frozen=True)
class _Titled:
    name: str
    title: str
    _: KW_ONLY
    flags: tuple[str, ...] = ()
    scope: str = ""


@dataclass(frozen=True)
class Bar:
    label: str
    value: float | None
    text: str
    interval: tuple[float, ...] = ()
    is_opinion: bool = False  # a judge's figure, which no person has checked


@dataclass(frozen=True)
class BarChart(_Titled):
    bars: tuple[Bar, ...]
    highest: float  # charts that stand side by side share it


@dataclass(frozen=True)
class Series:
    label: str
    values: tuple[Any, ...]  # floats, or None where a line has a gap


@dataclass(frozen=True)
class LineChart(_Titled):
    x_label: str
    lines: tuple[Series, ...]  # their values are at 1, 2, 3 and so on


@dataclass(frozen=True)
class StackChart(_Titled):
    parts: tuple[str, ...]
    stacks: tuple[Series, ...]  # each has a value for each part, and they add up to 100


@dataclass(frozen=True)
class PointChart(_Titled):
    x_label: str
    y_label: str
    points: tuple[tuple[Bar, Bar], ...]  # each one's x and y
    limit: float | None = None  # of x


Chart = BarChart | LineChart | StackChart | PointChart


def summary_charts(summary: Summary) -> list[Chart]:
    """Coverage against rejected, or coverage alone until every system has both figures."""

    def bar(row: SystemSummary, figure: str) -> Bar:
        if getattr(row, figure) is None:
            value = 100 * (row.judge_rejected or 0)
            return Bar(row.name, value, f"{value:.0f}% in a model's opinion", is_opinion=True)
        value = 100 * getattr(row, figure)
        ends = tuple(100 * end for end in row.intervals[figure] or ())
        return Bar(row.name, value, f"{value:.0f}%", ends)

    rows, flags = summary.systems, tuple(summary.flags)
    if not rows or any(row.coverage is None for row in rows):
        return []
    if any(row.rejected is None and row.judge_rejected is None for row in rows):
        bars = tuple(bar(row, "coverage") for row in rows)
        return [BarChart("summary", "Coverage, with 95% intervals", bars, 100, flags=flags)]
    points = tuple((bar(row, "rejected"), bar(row, "coverage")) for row in rows)
    title, axes = "Best at top left, with 95% intervals", ("Rejected (%)", "Coverage (%)")
    is_opinion, limit = any(across.is_opinion for across, _ in points), summary.most_rejected
    note = "Hollow: only a model's opinion of its words" if is_opinion else ""
    return [PointChart("summary", title, *axes, points, limit, flags=flags, scope=note)]
