"""What the answers say by themselves: agreement, the human reference, and the gold's growth."""

from evaluation.agreement import least_agreed, majority_share, mean_overlap, vote_spread
from evaluation.alpha import masi_alpha, tick_alpha
from evaluation.answers import Ticks
from evaluation.growth import gold_growth, ranking_stability
from evaluation.measure import Measure, undefined
from evaluation.reference import human_reference
from goldstd.results.report.marking import Marking
from goldstd.results.report.systems import SEED, UNKNOWN_POOL
from goldstd.results.report.types import (
    Agreement,
    Growth,
    GrowthStep,
    ItemOverlap,
    Reference,
    RunScore,
)

LEAST_AGREED = 10
_ALPHA_KINDS = {"intuition": "masi", "context": "nominal"}


def agreement(marking: Marking) -> Agreement:
    items, people = marking.evidence.items, marking.choices.from_people
    votes = [item.votes for item in items if people]
    measures = {
        "majority_share": majority_share(votes),
        "alpha": _alpha(marking),
        "overlap": mean_overlap(marking.answers),
    }
    if not people:
        measures = dict.fromkeys(measures, undefined("this gold comes from one text, not people"))
    return Agreement(
        **{name: measure.value for name, measure in measures.items()},
        reasons={name: measure.reason for name, measure in measures.items() if measure.reason},
        alpha_kind=_ALPHA_KINDS.get(marking.choices.gold),
        spread=list(vote_spread(votes).values()),
        least_agreed=[
            ItemOverlap(items[index].key, overlap)
            for index, overlap in least_agreed(marking.answers, LEAST_AGREED)
        ],
    )


def _alpha(marking: Marking) -> Measure:
    items = marking.evidence.items
    if marking.choices.gold != "context":
        return masi_alpha(marking.answers)
    if any(item.judged is None for item in items):
        return UNKNOWN_POOL
    return tick_alpha(
        [[Ticks(a.person, a.shown or frozenset(), a.ticked) for a in i.answers] for i in items]
    )


def reference(marking: Marking) -> Reference | None:
    if not marking.choices.from_people:
        return None
    result = human_reference(
        marking.answers,
        marking.ranked,
        marking.average,
        matches=marking.matches,
        edits=marking.evidence.edits,
    )
    systems = [
        RunScore(**vars(score), system=system, run=marking.labels[system])
        for system, score in result.systems.items()
    ]
    return Reference(result.people, systems)


def growth(marking: Marking) -> Growth | None:
    if not (sizes := gold_growth(marking.answers)):
        return None
    k, edits = marking.choices.cutoffs[0], marking.evidence.edits
    steps = ranking_stability(
        marking.answers, marking.ranked, k, marking.average, edits=edits, seed=SEED
    )
    return Growth(
        k=k,
        items=sum(len(answers) == len(sizes) for answers in marking.answers),
        steps=[GrowthStep(**vars(step), keywords=n) for step, n in zip(steps, sizes, strict=True)],
    )
