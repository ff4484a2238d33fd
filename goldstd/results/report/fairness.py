"""How far each system's context score rests on words that only it brought to the pool."""

from collections.abc import Set
from typing import Any

from evaluation.answers import edited
from evaluation.pools import leave_out_uniques
from evaluation.scores import summarise
from goldstd.models import Gold, Round, Study
from goldstd.results.report.evidence import Evidence, ranked_words
from goldstd.results.report.systems import named


def fairness(study: Study, evidence: Evidence) -> list[dict[str, Any]]:
    if evidence.choices.gold != Gold.CONTEXT:
        return []
    reduced = leave_out_uniques(evidence.golds, _brought(study, evidence))
    unpooled = {
        "pooled": False,
        "uniques": None,
        "falls": [None] * len(evidence.choices.cutoffs),
        "reason": "the system was not pooled",
    }
    return [
        named(evidence, system)
        | (_without_uniques(evidence, system, reduced[system]) if system in reduced else unpooled)
        for system in evidence.runs
    ]


def _without_uniques(
    evidence: Evidence, system: str, golds: list[frozenset[str]]
) -> dict[str, Any]:
    marked = evidence.mark(system, golds)
    falls = []
    for k, tallies in evidence.tallies.items():
        before, after = (summarise(t, evidence.average).f for t in (tallies[system], marked.at(k)))
        falls.append(None if before is None else before - (after or 0))
    uniques = sum(map(len, evidence.golds)) - sum(map(len, golds))
    return {"pooled": True, "uniques": uniques, "falls": falls, "reason": None}


def _brought(study: Study, evidence: Evidence) -> dict[str, list[Set[str]]]:
    """For each pooled system and item, the words of all its pooled runs, in any round."""
    brought: dict[str, list[Set[str]]] = {}
    pooled = Round.runs.through.objects.filter(round__study=study).select_related("round", "run")
    for link in pooled.order_by("pk"):
        run, depth = link.run, link.round.depth
        if evidence.runs.get(run.system) == run:
            ranked = evidence.ranked[run.system]
        else:
            ranked = ranked_words(run, evidence.choices.split, evidence.items)
        earlier = brought.get(run.system, [frozenset()] * len(ranked))
        brought[run.system] = [
            edited((words or [])[:depth], evidence.edits).union(before)
            for words, before in zip(ranked, earlier, strict=True)
        ]
    return brought
