"""A table's row, whatever format it came from."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from goldstd.errors import Refusal


class Embedded(NamedTuple):
    """A file that lies in a cell."""

    content: bytes
    path: str
    """Empty if the table does not say what it was called."""


@dataclass(frozen=True)
class Unreadable:
    """A cell that holds no value, such as a spreadsheet's #N/A."""

    cause: str


class Nameless(str):
    """What stands for the heading of a column that has none, such as a data frame's index."""


@dataclass(frozen=True)
class Row:
    """Reading any cell of a damaged row refuses, so the caller may skip it or stop."""

    where: str
    """For messages, such as "items.csv, row 14"."""
    line: int
    cells: Mapping[str, Any] = field(default_factory=dict)
    """By heading."""
    problem: str = ""
    headings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where each field is."""
    fixed: Mapping[str, str] = field(default_factory=dict)
    """The fields that have one value for the whole table."""
    questions: Mapping[str, str] = field(default_factory=dict)
    """By heading, the question that Qualtrics puts under it."""

    def __contains__(self, name: str) -> bool:
        return name in self.headings or name in self.fixed

    def __getitem__(self, name: str) -> str:
        """A field's cell without its outer spaces; empty if there is no such column."""
        return self.exact(name).strip()

    def exact(self, name: str) -> str:
        return self._text(name, self.value(name))

    def several(self, name: str) -> list[str]:
        """The exact cells of a field that may have several columns. A list is several cells."""
        lists = (value if isinstance(value, list) else [value] for value in self._values(name))
        return [self._text(name, value) for values in lists for value in values]

    def value(self, name: str) -> Any:
        """The cell with its JSON type, or `Embedded`. None if there is no such column."""
        return next(iter(self._values(name)), None)

    def whole_number(self, name: str) -> int | None:
        if not (cell := self[name]):
            return None
        if (number := whole_number(cell)) is None:
            raise self.refusal(f'{name} must be a whole number such as 3, not "{cell[:40]}"')
        return number

    def others(self) -> dict[str, Any]:
        """The cells of no field that JSON can hold, under their headings as written."""
        read = {heading for headings in self.headings.values() for heading in headings}
        return {
            heading: value
            for heading, value in self.cells.items()
            if heading not in read
            and not isinstance(heading, Nameless)
            and not isinstance(value, Embedded | Unreadable)
        }

    def refusal(self, message: str) -> Refusal:
        return Refusal(f"{self.where}: {message}")

    def _values(self, name: str) -> list[Any]:
        if self.problem:
            raise self.refusal(self.problem)
        if name in self.fixed:
            return [self.fixed[name]]
        values = [self.cells.get(heading) for heading in self.headings.get(name, ())]
        for value in values:
            if isinstance(value, Unreadable):
                raise self.refusal(f"the {name} cell {value.cause}")
        return values

    def _text(self, name: str, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, list | dict | Embedded):
            raise self.refusal(f"{name} must be text, not a list, an object or a file")
        return "" if value is None else json.dumps(value)


def whole_number(text: str) -> int | None:
    """ "3.0" and "3.000e+00" are 3, as pandas and NumPy write it; "3.000" is ambiguous."""
    if re.fullmatch(r"\d(\.\d{1,30})?e\+?0?[0-8]", text, re.IGNORECASE):
        return int(value) if (value := float(text)).is_integer() else None
    match = re.fullmatch(r"(\d{1,9})([.,]00?)?", text)
    return int(match[1]) if match else None
