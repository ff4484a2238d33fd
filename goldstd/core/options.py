"""An action's fields, defaults and limits, declared once as a dataclass.

Its form (`ActionForm`), its API route (`Routes`) and its command's flags (`add_flags`) are all made
from that. A field is a str, bool, int, float, Decimal, dict, File or such a dataclass, or a list of
one of them. On the command line, a File is given as a path.
"""

import inspect
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, make_dataclass, replace
from decimal import Decimal
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from goldstd.core.errors import Refusal, check_storable

T = TypeVar("T")
REQUIRED: Any = object()
_LARGEST = 2**63 - 1  # That a database holds.


@dataclass(frozen=True)
class Option:
    help: str = ""
    label: str = ""
    key: str = ""
    """Its name in a form, in the API and as a flag, where that is not the field's."""
    choices: Collection[Any] = ()
    """A dict gives each its label."""
    longest: int | None = None
    least: Any = None
    most: Any = None
    """These two bound a number, or the length of a list that has entries."""
    decimals: int | None = None
    blank: bool = False
    """Whether empty text is a value, as it is wherever it is the default."""
    rows: int = 0
    """Of its box on a form. The API keeps such text as typed. A list has an entry on each line."""
    flags: Sequence[str] = ()
    """Where `--its-key` will not do."""
    positional: bool = False
    metavar: str | None = None
    alone: Any = None
    """What its flag means with no value."""

    # Filled in from the dataclass.
    name: str = ""
    type: Any = str
    is_list: bool = False
    default: Any = REQUIRED

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED

    @property
    def entry(self) -> "Option":
        """One entry of a list."""
        return replace(self, is_list=False, least=None, most=None, default=REQUIRED)


def option(default: Any = MISSING, help: str = "", **about: Any) -> Any:
    """A dataclass's field, with what `Option` takes. A list's default is written `()`."""
    return field(default=default, metadata={"option": Option(help, **about)})


def columns_option(example: str) -> Any:
    told = f"For other headings than ours, each as FIELD=HEADING, such as {example}."
    names = {"label": "Columns of a table", "key": "column", "metavar": "FIELD=HEADING"}
    return option((), told, most=2000, longest=2000, rows=2, **names)


@cache
def options_of(action: Any) -> list[Option]:
    hints, found = get_type_hints(action), []
    for each in fields(action):
        hint = hints[each.name]
        if get_args(hint)[1:] == (NoneType,):
            hint = get_args(hint)[0]
        is_list = get_origin(hint) in (list, tuple, Sequence)
        hint = get_args(hint)[0] if is_list else hint
        default = REQUIRED if each.default is MISSING else each.default
        about = each.metadata.get("option", Option())
        about = replace(about, key=about.key or each.name, blank=about.blank or default == "")
        kind = get_origin(hint) or hint
        found.append(replace(about, name=each.name, type=kind, is_list=is_list, default=default))
    return found


def action_of(function: Callable[..., Any]) -> Any:
    """A dataclass of the function's keyword-only parameters, whose defaults may be `option`s."""
    hints = get_type_hints(function)
    keywords = [
        (name, hints[name], field() if each.default is each.empty else each.default)
        for name, each in inspect.signature(function).parameters.items()
        if each.kind is each.KEYWORD_ONLY
    ]
    return make_dataclass(function.__name__, keywords, kw_only=True)


def filled(action: type[T], values: Mapping[str, Any], **others: Any) -> T:
    """The action with those of the values, by key, that are its own. None leaves the default.

    `others` are by the field's name, and are not checked.
    """
    given = {
        each.name: _checked(each, values[each.key])
        for each in options_of(action)  # type: ignore[arg-type]
        if values.get(each.key) is not None and each.name not in others
    }
    return action(**given, **others)


def _checked(each: Option, value: Any) -> Any:
    name = f"“{each.label or each.key}”"
    if each.is_list:
        if each.least and 0 < len(value) < each.least:
            raise Refusal(f"{name} needs at least {each.least:,} entries.")
        if each.most and len(value) > each.most:
            raise Refusal(f"{name} can have {each.most:,} entries at most.")
        return tuple(_checked(each.entry, entry) for entry in value)
    if is_dataclass(each.type):
        return filled(each.type, value)  # type: ignore[arg-type]
    if each.type is str:
        check_storable(value, name)
        if each.longest and len(value) > each.longest:
            raise Refusal(f"{name} can have {each.longest:,} characters at most.")
    elif each.type in (int, float, Decimal):
        if each.least is not None and not value >= each.least:
            raise Refusal(f"{name} must be at least {each.least:,}.")
        if each.most is not None and not value <= each.most:
            raise Refusal(f"{name} can be {each.most:,} at most.")
        if not abs(value) <= _LARGEST:
            raise Refusal(f"{name} is out of range.")
        if each.decimals is not None and value != round(value, each.decimals):
            raise Refusal(f"{name} can have {each.decimals} decimal places at most.")
    return value


def add_flags(parser: ArgumentParser, action: Any, without: Collection[str] = ()) -> None:
    """Read them back with `filled`."""
    for each in options_of(action):
        if each.name in without:
            continue
        told = " ".join(filter(None, [each.label and f"{each.label}.", each.help]))
        how: dict[str, Any] = {"action": "store_true", "default": None}
        if each.type is not bool:
            how = {"type": {str: str, int: int, float: float, Decimal: number}.get(each.type, Path)}
            how |= {"metavar": each.metavar, "choices": [*filter(None, each.choices)] or None}
            if each.default and not (each.is_required or each.is_list):
                told += f" Default: {each.default}."
        if each.positional:
            names: Sequence[str] = [each.key]
            if each.is_list:
                how["nargs"] = "+" if each.is_required else "*"
            elif not each.is_required:
                how["nargs"] = "?"
        else:
            names = each.flags or ["--" + each.key.replace("_", "-")]
            how |= {"dest": each.key, "required": each.is_required}
            if each.is_list:
                how["action"], told = "append", f"{told} May be repeated."
            elif each.alone:
                how |= {"nargs": "?", "const": each.alone}
                told += f" Alone, it means {each.alone}."
        parser.add_argument(*names, help=told.strip().replace("%", "%%"), **how)


def number(text: str) -> Decimal:
    """Argparse reports only a ValueError, under this function's name."""
    if not abs(float(text)) <= _LARGEST:
        raise ValueError(text)
    return Decimal(text)
