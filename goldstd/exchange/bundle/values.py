"""Checking each value of a bundle, which anyone may have written."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from goldstd.errors import Refusal
from goldstd.storable import is_storable

_DEEPEST = 100
_TYPES: dict[Any, tuple[type, ...]] = {
    models.BooleanField: (bool,),
    models.FloatField: (float, int),
    models.IntegerField: (int,),
    models.ForeignKey: (int,),
    models.JSONField: (list, dict),
    models.Field: (str,),
}


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _are_neighbours(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict)
        and isinstance(each.get("sha256"), str)
        and isinstance(each.get("weight"), float | int)
        and _are_words(each.get("words"))
        for each in value
    )


_SHAPES: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(["doubts", "refused"], _are_words),
    **dict.fromkeys(["words", "keywords", "typed", "shown_words", "former_labels"], _are_words),
    **dict.fromkeys(["cutoffs", "wrong_choices"], lambda value: isinstance(value, list)),
    "neighbours": _are_neighbours,
}
"""By a JSON field's name. Any other holds an object."""


def checker(field: Any) -> Callable[[Any], Any]:
    """A function that gives the value to store, or refuses."""
    types = next(types for kind, types in _TYPES.items() if isinstance(field, kind))
    shape = _SHAPES.get(field.name, lambda value: isinstance(value, dict))
    choices = {choice for choice, _ in field.flatchoices} | ({""} if field.blank else set())
    is_time = isinstance(field, models.DateTimeField)

    def checked(value: Any) -> Any:
        if value is None and field.null:
            return None
        if type(value) not in types or (isinstance(value, list | dict) and not shape(value)):
            raise Refusal(f"{field.name} holds the wrong kind of value")
        if not _is_storable(value):
            raise Refusal(f"{field.name} holds a value that cannot be stored")
        if field.choices and value not in choices:
            raise Refusal(f"{field.name} is none of {', '.join(sorted(choices))}")
        try:
            field.run_validators(value)
            return _time(value) if is_time else value
        except ValidationError as error:
            raise Refusal(f"{field.name}: {error.messages[0].rstrip('.')}") from None
        except (ValueError, OverflowError):
            raise Refusal(f"{field.name} is not a time with its zone") from None

    return checked


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    if not time.tzinfo:
        raise ValueError
    return time.astimezone(UTC)


def _is_storable(value: Any, depth: int = 0) -> bool:
    if isinstance(value, str):
        return is_storable(value)
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < _DEEPEST and all(_is_storable(part, depth + 1) for part in parts)
    return not isinstance(value, float) or math.isfinite(value)
