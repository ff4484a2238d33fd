"""What the answers say about the people: agreement, the human reference and growth."""

from dataclasses import asdict
from typing import Any

from evaluation.agreement import least_agreed, majority_share, mean_overlap, vote_spread
from evaluation.alpha import masi_alpha, tick_alpha
from evaluation.answers import Ticks
from evaluation.growth import gold_growth, ranking_stability
from evaluation.measure import Measure, undefined
from evaluation.reference import human_reference
from goldstd.models import Gold
from goldstd.results.report.evidence import Evidence
from goldstd.results.report.systems import SEED, named

LEAST_AGREED = 10
_ALPHA_KINDS: dict[str, str] = {Gold.INTUITION: "masi", Gold.CONTEXT: "nominal"}


def agreement(evidence: Evidence) -> dict[str, Any]:
    people = evidence.choices.from_people
    votes = [item.votes for item in evidence.items if people]
    measures = {
        "majority_share": majority_share(votes),
        "alpha": _alpha(evidence),
        "overlap": mean_overlap(evidence.answers),
    }
    if not people:
        measures = dict.fromkeys(measures, undefined("this gold comes from one text, not people"))
    return {
        **{name: measure.value for name, measure in measures.items()},
        "reasons": {name: measure.reason for name, measure in measures.items() if measure.reason},
        "alpha_kind": _ALPHA_KINDS.get(evidence.choices.gold),
        "spread": list(vote_spread(votes).values()),
        "least_agreed": [
            {"item": evidence.items[index].key, "overlap": overlap}
            for index, overlap in least_agreed(evidence.answers, LEAST_AGREED)
        ],
    }


def _alpha(evidence: Evidence) -> Measure:
    if evidence.choices.gold != Gold.CONTEXT:
        return masi_alpha(evidence.answers)
    if any(item.judged is None for item in evidence.items):
        return undefined("ticks were imported without the words that were shown")
    return tick_alpha(
        [
            [Ticks(vote.person, vote.shown or frozenset(), vote.ticked) for vote in item.answers]
            for item in evidence.items
        ]
    )


def reference(evidence: Evidence) -> dict[str, Any] | None:
    if not evidence.choices.from_people:
        return None
    result = human_reference(
        evidence.answers,
        evidence.ranked,
        evidence.average,
        matches=evidence.matches,
        edits=evidence.edits,
    )
    return {
        "people": asdict(result.people),
        "systems": [named(evidence, name) | asdict(s) for name, s in result.systems.items()],
    }


def growth(evidence: Evidence) -> dict[str, Any] | None:
    if not (sizes := gold_growth(evidence.answers)):
        return None
    k = evidence.choices.cutoffs[0]
    steps = ranking_stability(
        evidence.answers, evidence.ranked, k, evidence.average, edits=evidence.edits, seed=SEED
    )
    return {
        "k": k,
        "items": sum(len(answers) == len(sizes) for answers in evidence.answers),
        "steps": [asdict(step) | {"keywords": n} for step, n in zip(steps, sizes, strict=True)],
    }
