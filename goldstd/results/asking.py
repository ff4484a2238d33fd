"""Choices as the dashboard's addresses spell them."""

from typing import Any

from django.db.models import F
from django.http import QueryDict
from django.utils.http import urlencode

from goldstd.models import Gold, Split, Study, Task
from goldstd.results.choices import Choices, Scoring
from goldstd.results.reading import filled_in
from goldstd.runs.current import current_runs

_SINGLE = ("split", "average", "matching", "rule", "by", "baseline")
PARAMETERS = ("gold", *_SINGLE, "k", "provisional", "where", "system", "pair", "about")
"""Those that a researcher's choices are kept in, from tab to tab."""


def choices_in(study: Study, query: QueryDict) -> Choices:
    named: dict[str, Any] = {name: query[name] for name in _SINGLE if query.get(name)}
    gold = query.get("gold", "")
    if not gold:
        gold, named["split"] = _first_with_results(study, named.get("split"))
    provisional = query.get("provisional") == "true"
    if gold in Task.values and not query.get("provisional"):
        # Until a ballot is full, only the provisional view has anything to show.
        split = named.get("split", Split.TEST)
        begun = study.ballots.filter(task=gold, answered__gt=0, item__split=split)
        provisional = not begun.filter(answered=F("seats")).exists() and begun.exists()
    named |= {name: query.getlist(name) for name in ("where", "system", "pair", "analysis")}
    typed = Scoring(gold, **named, k=query.get("k", ""), provisional=provisional)
    return filled_in(study, typed.choices())


def query_for(choices: Choices) -> str:
    """Exactly these choices, whatever the study's settings become."""
    fields = {
        **{name: getattr(choices, name) for name in ("gold", *_SINGLE)},
        "k": ",".join(map(str, choices.cutoffs)),
        "provisional": str(choices.provisional).lower(),
        "where": [f"{field}={value}" for field, value in choices.where],
        "system": choices.systems,
        "pair": choices.pair,
        "analysis": choices.analyses,
    }
    return urlencode({name: value for name, value in fields.items() if value}, doseq=True)


def _first_with_results(study: Study, asked: str | None) -> tuple[str, str]:
    """A gold and a split. People's golds come first, then a text that runs can be scored on."""
    texts = sorted((Gold.CAPTION, Gold.ALT), key=lambda gold: not current_runs(study, gold))
    for split in [asked] if asked else [Split.TEST.value, Split.DEV.value, Split.TRAIN.value]:
        answered = study.ballots.filter(item__split=split, answered__gt=0)
        sources = {
            **{task: answered.filter(task=task) for task in Task.values},
            **{t.value: study.items.filter(split=split).exclude(**{t.value: ""}) for t in texts},
        }
        if gold := next((gold for gold, rows in sources.items() if rows.exists()), None):
            return gold, split
    # Every study can collect GSintuition.
    return Gold.INTUITION.value, asked or Split.TEST.value
