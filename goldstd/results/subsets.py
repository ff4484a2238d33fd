"""The fields by which items are chosen and grouped, and the evidence on what was chosen."""

import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from goldstd.errors import Refusal
from goldstd.results.evidence import Evidence
from goldstd.wording import listed

NONE = "(none)"
"""The value of a field that an item lacks."""

BASELINES = ("doctitle", "tfidf")
MOST_NAMED = 12
_LENGTHS = {
    0: NONE,
    1: "1-199",
    200: "200-499",
    500: "500-999",
    1000: "1000-1999",
    2000: "2000+",
}


def length_band(words: int) -> str:
    return list(_LENGTHS.values())[bisect(list(_LENGTHS), words) - 1]


def as_value(cell: object) -> str:
    """A manifest's cell as someone would type it."""
    if cell is None:
        return NONE
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return " ".join(text.split()) or NONE


def field_names(evidence: Evidence) -> list[str]:
    return sorted({name for fields in evidence.fields.values() for name in fields})


def commonest_values(evidence: Evidence, most: int) -> dict[str, list[str]]:
    """For a menu: each field's values, in their order."""
    menu = {}
    for field in field_names(evidence):
        groups = keys_by_value(evidence, field)
        kept = sorted(groups, key=lambda value: -len(groups[value]))[:most]
        menu[field] = sorted(kept, key=_naturally)
    return menu


def keys_by_value(evidence: Evidence, field: str) -> dict[str, list[str]]:
    """Every item of the split, scored or not, under its value. Numbers are in their order."""
    if not evidence.fields and (evidence.items or evidence.left_out):
        raise Refusal("Subsets are unavailable, because these results hold no fields of the items.")
    if evidence.fields and field not in (names := field_names(evidence)):
        raise Refusal(f"No item has a field called “{field[:60]}”. They have {_some(names)}.")
    groups = defaultdict(list)
    for key in [*(item.key for item in evidence.items), *evidence.left_out]:
        groups[evidence.fields.get(key, {}).get(field, NONE)].append(key)
    return {value: groups[value] for value in sorted(groups, key=_naturally)}


def chosen(evidence: Evidence) -> Evidence:
    """Only the items and systems that its choices name."""
    choices, kept = evidence.choices, evidence
    for field, values in choices.subset.items():
        groups = keys_by_value(evidence, field)
        if groups and (unknown := [value for value in values if value not in groups]):
            raise Refusal(
                f"No {choices.split} item has “{unknown[0][:60]}” for {field}. "
                f"They have {_some(groups)}."
            )
        kept = kept.only([key for value in values for key in groups.get(value, ())])

    def systems(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(_system(evidence, name) for name in names if name)

    rows, pair = systems(choices.systems), systems(choices.pair)
    baseline = systems([choices.baseline])
    # A system that was named, for whatever purpose, has a row.
    shown = dict.fromkeys([*rows, *pair, *baseline] if rows else evidence.runs)
    return replace(
        kept,
        choices=replace(choices, systems=rows, pair=pair, baseline="".join(baseline)),
        runs={system: evidence.runs[system] for system in shown},
        baselines={s: evidence.runs[s] for s in baseline or BASELINES if s in evidence.runs},
        unscored=() if rows else evidence.unscored,
    )


def _system(evidence: Evidence, name: str) -> str:
    """It may be given by its name in tables."""
    known = {run.name: s for s, run in evidence.runs.items()} | {s: s for s in evidence.runs}
    if name not in known:
        others = f" Choose from {listed(evidence.runs)}." if evidence.runs else ""
        raise Refusal(f"“{name[:60]}” has no run for this gold.{others}")
    return known[name]


def _naturally(value: str) -> tuple[bool, list[tuple[int, str]], str]:
    parts = re.findall(r"([0-9]{1,18})|([^0-9]+)", value.casefold())
    return value == NONE, [(int(digits or -1), rest) for digits, rest in parts], value


def _some(names: Iterable[str]) -> str:
    quoted = [f"“{name[:60]}”" for name in names]
    if len(quoted) > MOST_NAMED:
        quoted[MOST_NAMED:] = [f"{len(quoted) - MOST_NAMED:,} more"]
    return listed(quoted)
