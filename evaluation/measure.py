"""A number that the data may leave undefined."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """Either a value, or the reason that there is none."""

    value: float | None
    reason: str | None = None


def undefined(reason: str) -> Measure:
    return Measure(None, reason)
