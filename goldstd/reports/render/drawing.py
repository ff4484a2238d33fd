"""Charts drawn by matplotlib. The same chart gives the same bytes."""

import io
from functools import lru_cache
from itertools import accumulate, cycle
from textwrap import fill
from threading import Lock
from typing import Any

import matplotlib.style
from lxml import etree
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from goldstd.reports.render.exhibits import BarChart, Chart, LineChart, PointChart, StackChart

INK, MUTED, GRID, BAR = "#22201c", "#625d54", "#e6e1d6", "#d9b45f"
# They repeat at different lengths, so 21 lines all differ, and neighbours by more than colour.
COLOURS = ("#7a5200", "#0072b2", "#c24e00", "#007a58", "#a8487d", "#22201c", "#5d5fb0")
DASHES = (("-", "o"), ("--", "s"), (":", "^"))
# From dark to light, so that they can be told apart in grey.
SHADES = ("#22201c", "#7a5200", "#3f8fc0", "#d9b45f", "#e6e1d6", "#f6f3eb")
LABEL_WIDTH, TITLE_WIDTH = 20, 40  # in characters
INCHES_PER_LINE, PADDING = 0.135, 0.04

# On top of the defaults, so that a user's own matplotlibrc changes nothing.
_STYLE = {
    "font.size": 8,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # So labels are measured as wide as they are printed.
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("top", "right", "bottom", "left")},
    "xtick.labelcolor": MUTED,
    "xtick.bottom": False,
    "ytick.left": False,
    "grid.color": GRID,
    "legend.frameon": False,
    # The picture grows to hold its labels, so none is ever cut.
    "savefig.bbox": "tight",
    "savefig.pad_inches": PADDING,
    "savefig.transparent": True,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
# A style is global to the process, and a web server has threads.
_ONE_AT_A_TIME = Lock()


class _Shown(Figure):
    """It keeps its style when a user saves it, and a notebook shows it without pyplot."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with matplotlib.style.context(_STYLE):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(out := io.BytesIO(), format="png", dpi=150, transparent=False)
        return out.getvalue()


# While answers arrive, most of a study's charts stay as they were.
@lru_cache(maxsize=128)
def draw(chart: Chart, form: str = "svg") -> bytes:
    """As `svg`, which can stand alone or in a page, or as `pdf`."""
    out = io.BytesIO()
    repeatable = {"svg.hashsalt": chart.name}
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", _STYLE, repeatable]):
        undated = {"Title": chart.title, "Date" if form == "svg" else "CreationDate": None}
        drawn = figure(chart)
        # Left to find the box itself, `savefig` draws everything twice.
        box = drawn.get_tightbbox().padded(PADDING)
        drawn.savefig(out, format=form, metadata=undated, bbox_inches=box)
    return _for_a_page(out.getvalue(), chart) if form == "svg" else out.getvalue()


def figure(chart: Chart) -> Figure:
    with matplotlib.style.context(["default", _STYLE]):
        drawn = _Shown()
        axes = drawn.add_axes((0, 0, 1, 1))
        if isinstance(chart, StackChart):
            size = _stacks(axes, chart)
        elif isinstance(chart, PointChart):
            size = _points(axes, chart)
        else:
            size = _bars(axes, chart) if isinstance(chart, BarChart) else _lines(axes, chart)
        drawn.set_size_inches(size)
        notes = filter(None, (chart.scope, ", ".join(chart.flags).capitalize()))
        note = "\n".join(fill(text, TITLE_WIDTH + 5) for text in notes)
        above = 6 + 11 * len(note.splitlines())
        axes.set_title(fill(chart.title, TITLE_WIDTH), loc="left", y=1, pad=above)
        axes.annotate(note, (0, 1), (0, 5), "axes fraction", "offset points", color=MUTED)
    return drawn


def _rows(axes: Axes, texts: list[str]) -> tuple[list[float], float]:
    """Label a row for each. Gives their places, and the height of all in inches."""
    labels = [fill(text, LABEL_WIDTH) for text in texts]
    heights = [label.count("\n") + 1.6 for label in labels]
    places = [end - height / 2 for end, height in zip(accumulate(heights), heights, strict=True)]
    axes.set_yticks(places, labels)
    axes.set_ylim(sum(heights) or 1, 0)
    return places, INCHES_PER_LINE * (sum(heights) or 1)


def _stacks(axes: Axes, chart: StackChart) -> tuple[float, float]:
    places, height = _rows(axes, [stack.label for stack in chart.stacks])
    for n, shade in enumerate(SHADES[: len(chart.parts)]):
        widths = [stack.values[n] for stack in chart.stacks]
        starts = [sum(stack.values[:n]) for stack in chart.stacks]
        corners = [
            [(x, y - 0.55), (x + width, y - 0.55), (x + width, y + 0.55), (x, y + 0.55)]
            for x, width, y in zip(starts, widths, places, strict=True)
        ]
        axes.add_collection(PolyCollection(corners, fc=shade, lw=0, label=chart.parts[n]))
    axes.set_xlim(0, 100)
    axes.legend(loc="upper left", bbox_to_anchor=(-0.05, -0.2 / height), ncols=2, columnspacing=1)
    return 2.4, height


def _bars(axes: Axes, chart: BarChart) -> tuple[float, float]:
    places, height = _rows(axes, [bar.label for bar in chart.bars])
    axes.barh(places, [bar.value or 0 for bar in chart.bars], height=1, color=BAR)
    for place, bar in zip(places, chart.bars, strict=True):
        if bar.interval:
            axes.plot(bar.interval, [place] * 2, "|-", color=INK, lw=0.8, ms=4, clip_on=False)
        end = (max([bar.value or 0, *bar.interval]), place)
        axes.annotate(bar.text, end, (3, 0), textcoords="offset points", va="center")
    axes.set_xlim(0, 1.15 * chart.highest or 1)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")
    return 2.4, height


def _lines(axes: Axes, chart: LineChart) -> tuple[float, float]:
    lines = []
    for line, colour, (dash, marker) in zip(chart.lines, cycle(COLOURS), cycle(DASHES)):
        steps = range(1, len(line.values) + 1)
        values = [float("nan") if value is None else value for value in line.values]
        lines += axes.plot(
            steps, values, color=colour, ls=dash, lw=1.2, marker=marker, ms=3, markevery=[-1]
        )
    axes.update_datalim([(1, 0)])
    axes.autoscale_view()
    axes.set_xlabel(chart.x_label)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    labels = [fill(line.label, LABEL_WIDTH) for line in chart.lines]
    if any(labels):
        columns = 3 if max(map(len, labels)) <= LABEL_WIDTH / 2 else 2
        place = (0.5, -0.2)
        axes.legend(lines, labels, loc="upper center", bbox_to_anchor=place, ncols=columns)
    return 3, 2


def _points(axes: Axes, chart: PointChart) -> tuple[float, float]:
    for across, up in chart.points:
        x, y = across.value or 0, up.value or 0
        axes.plot(across.interval, [y] * len(across.interval), color=BAR, lw=1.2)
        axes.plot([x] * len(up.interval), up.interval, color=BAR, lw=1.2)
        axes.plot(x, y, "o", color=INK, mfc="white" if across.is_opinion else INK, ms=4, zorder=3)
    if chart.limit is not None:
        axes.axvline(chart.limit, color=INK, ls=":", lw=0.8)
        axes.annotate("limit", (chart.limit, 0), (3, 3), ("data", "axes fraction"), "offset points")
    axes.margins(0.1)
    width, height = (high - low for low, high in (axes.get_xlim(), axes.get_ylim()))
    labels: list[tuple[float, float]] = []
    for x, y, name in sorted(
        ((x.value or 0, y.value or 0, y.label) for x, y in chart.points), key=lambda point: point[1]
    ):
        # A label rises until it is clear of its neighbours'.
        below = (other + height / 14 for left, other in labels if abs(left - x) < width / 4)
        labels.append((x + width / 40, max([y + height / 50, *below])))
        leader = {"arrowstyle": "-", "color": MUTED, "lw": 0.5, "relpos": (0, 0.5), "shrinkA": 0}
        axes.annotate(name, (x, y), labels[-1], arrowprops=leader)
    axes.update_datalim(labels)
    axes.autoscale_view()
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    axes.grid()
    return 3.2, max(1.6, 0.33 * len(labels))


def _for_a_page(svg: bytes, chart: Chart) -> bytes:
    """The site's content security policy allows no inline style, so each becomes an attribute."""
    root = etree.fromstring(svg)
    etree.strip_elements(root, "{*}style", "{*}metadata", etree.Comment)
    for element in root.iter():
        for declaration in filter(None, str(element.attrib.pop("style", "")).split(";")):
            name, value = (part.strip() for part in declaration.split(":", 1))
            if name not in ("font-family", "white-space"):
                element.set(name, value)
    # Every chart numbers its groups alike, and a page holds several.
    for group in root.iter("{*}g"):
        group.attrib.pop("id", "")
    # Narrower than the DejaVu Sans that the labels were measured in, so they still fit.
    root.attrib.update({"role": "img", "font-family": "Helvetica, Arial, sans-serif"})
    description = etree.Element("{http://www.w3.org/2000/svg}desc")
    description.text = _in_words(chart)
    root.insert(1, description)
    etree.cleanup_namespaces(root)
    return etree.tostring(root, encoding="unicode").encode()


def _in_words(chart: Chart) -> str:
    """For a screen reader."""
    if isinstance(chart, BarChart):
        parts = [f"{bar.label}: {bar.text}" for bar in chart.bars]
    elif isinstance(chart, PointChart):
        parts = [f"{y.label}: {y.text}, {x.text}" for x, y in chart.points]
        parts.insert(0, f"{chart.y_label}, {chart.x_label}")
    elif isinstance(chart, StackChart):
        parts = [
            f"{stack.label}: "
            + ", ".join(f"{p} {v:.0f}" for p, v in zip(chart.parts, stack.values, strict=True))
            for stack in chart.stacks
        ]
    else:
        parts = [
            f"{line.label or 'It'} goes from {values[0]:.2f} to {values[-1]:.2f}"
            for line in chart.lines
            if (values := [value for value in line.values if value is not None])
        ]
    return "; ".join(filter(None, [*parts, chart.scope, *chart.flags]))
