"""A page in, ranked keywords out. Usable without Django."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and of how much."""


def quiet(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""
