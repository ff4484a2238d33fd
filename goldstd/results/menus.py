"""The dashboard's tabs and menus."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.urls import reverse
from django.utils.http import urlencode

from goldstd.golds.rules import rules_for
from goldstd.golds.voting import Rule
from goldstd.models import Study
from goldstd.results.choices import OPTIONS, Choices
from goldstd.results.reading import COLUMNS
from goldstd.results.render.sections import ANALYSIS_SECTIONS, SECTIONS

TABS = {"scores": SECTIONS["scores"]} | ANALYSIS_SECTIONS | SECTIONS

Asked = Mapping[str, Sequence[str]]
"""What the researcher chose. Links keep only that, so the rest goes on following the study."""

# Those that a tab's own form sets, and not the form above every tab.
_OF_A_TAB = ("by", "pair", "about")


def navigation(study: Study, choices: Choices, asked: Asked) -> dict[str, Any]:
    for_any_gold = {name: asked[name] for name in asked if name not in ("rule", "provisional")}
    return {
        "golds": [
            (gold, name, urlencode({**for_any_gold, "gold": gold}, doseq=True))
            for gold, name in OPTIONS["gold"].items()
        ],
        "sections": [
            (
                slug,
                title,
                reverse("results", args=[study.name] if slug == "scores" else [study.name, slug]),
            )
            for slug, title in TABS.items()
        ],
        "query": urlencode(asked, doseq=True),
        "provisional_query": urlencode({**asked, "provisional": "true"}, doseq=True),
        "whole_query": urlencode({**asked, "where": []}, doseq=True),
        "kept": [(name, value) for name in asked for value in asked[name]],
        "of_a_tab": _OF_A_TAB,
        "is_adjusted": bool(asked.keys() - {"gold", "where", *_OF_A_TAB}),
    }


def menus(
    study: Study, choices: Choices, asked: Asked, systems: Mapping[str, str]
) -> dict[str, Any]:
    """Each menu is a label, a name, its options and its value."""
    selects = {"Split": "split", "Average": "average", "Matching": "matching"}
    every = [
        (title, name, OPTIONS[name], getattr(choices, name)) for title, name in selects.items()
    ]
    if choices.from_people:
        rules = [*rules_for(study, choices.gold), Rule.parse(choices.rule)]
        labels = {"": "the study's"} | {str(rule): rule.label for rule in rules}
        every.append(("Gold rule", "rule", labels, choices.rule if "rule" in asked else ""))
        covers = {"": "automatic", "false": "finished only", "true": "unfinished too"}
        every.append(("Items", "provisional", covers, asked.get("provisional", [""])[-1]))
    if len(systems) > 1:
        baselines = {"": "the 2009 paper's"} | dict(systems)
        every.append(("Baseline", "baseline", baselines, choices.baseline))
    # As pairs: in a template, a system called "items" would hide the dictionary's method.
    return {
        "menus": [(title, name, options.items(), value) for title, name, options, value in every],
        "systems": list(systems.items()),
    }


def field_menus(choices: Choices, fields: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """`fields` has each one's commonest values, as the last report found them."""
    conditions = [
        (field, [value for value in values if (field, value) not in choices.where])
        for field, values in fields.items()
        if len(values) > 1 and "=" not in field
    ]
    others = [name for name in COLUMNS if name != "split"]
    names = dict.fromkeys(filter(None, [*fields, *others, choices.by]))
    return {"conditions": conditions, "fields": list(names)}
