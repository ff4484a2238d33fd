"""Charts as data, which `drawing` draws."""

from dataclasses import KW_ONLY, dataclass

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


@dataclass(frozen=True)
class BarChart(_Titled):
    bars: tuple[Bar, ...]
    highest: float  # charts that stand side by side share it


@dataclass(frozen=True)
class Line:
    label: str
    values: tuple[float | None, ...]  # at 1, 2, 3 and so on


@dataclass(frozen=True)
class LineChart(_Titled):
    x_label: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Stack:
    label: str
    values: tuple[float, ...]  # for each part; they add up to 100


@dataclass(frozen=True)
class StackChart(_Titled):
    parts: tuple[str, ...]
    stacks: tuple[Stack, ...]


Chart = BarChart | LineChart | StackChart
