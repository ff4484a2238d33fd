"""GSintuition beside GScontext: the central question of Leong and Mihalcea (2009)."""

from collections.abc import Mapping, Set
from dataclasses import replace

from evaluation.growth import kendall_tau
from evaluation.pools import judged_share
from evaluation.scores import summarise
from goldstd.results.evidence import Evidence, ItemEvidence
from goldstd.results.report.analysis_types import Order, Places, TwoGolds
from goldstd.results.report.counting import Sorter
from goldstd.results.report.marking import Marking

ONLY_CONTEXT = ("prompted", "typed_by_few")
ONLY_INTUITION = ("not_offered", "passed_over", "pool_unknown")


def two_golds(evidence: Evidence) -> TwoGolds | None:
    if not (other := evidence.other):
        return None
    keys = {item.key for item in evidence.items} & {item.key for item in other.items}
    if not keys:
        return None
    systems = [system for system in evidence.runs if system in other.runs]
    markings = {
        each.choices.gold: Marking(
            replace(each.only(keys), runs={s: each.runs[s] for s in systems}, baselines={})
        )
        for each in (evidence, other)
    }
    intuition, context = markings["intuition"], markings["context"]
    sorter = Sorter(("both", *ONLY_CONTEXT, *ONLY_INTUITION))
    for typed, ticked in zip(intuition.evidence.items, context.evidence.items, strict=True):
        sorter.add(typed.key, _parts(typed, ticked))
    return TwoGolds(
        sorter.counts,
        sorter.images,
        items=len(keys),
        rules={gold: marking.choices.rule for gold, marking in markings.items()},
        relevant={gold: sum(map(len, marking.golds)) for gold, marking in markings.items()},
        unjudged=_has_unjudged(context),
        prompted=sorter.commonest("prompted"),
        unprompted=sorter.commonest(*ONLY_INTUITION),
        orders=[_order(intuition, context, k) for k in evidence.choices.cutoffs if systems],
    )


def _parts(typed: ItemEvidence, ticked: ItemEvidence) -> dict[str, Set[str]]:
    only_ticked, only_typed = ticked.gold - typed.gold, typed.gold - ticked.gold
    parts = {
        "both": typed.gold & ticked.gold,
        "prompted": only_ticked - typed.votes.keys(),
        "typed_by_few": only_ticked & typed.votes.keys(),
    }
    if ticked.judged is None:
        return parts | {"pool_unknown": only_typed}
    offered = only_typed & ticked.judged
    return parts | {"passed_over": offered, "not_offered": only_typed - offered}


def _has_unjudged(context: Marking) -> bool:
    evidence, k = context.evidence, max(context.choices.cutoffs)
    shown = [item.judged or frozenset() for item in evidence.items]
    shares = (judged_share(r, shown, k, edits=evidence.edits) for r in context.ranked.values())
    return any(share.value not in (None, 1) for share in shares)


def _order(intuition: Marking, context: Marking, k: int) -> Order:
    first, second = (
        {system: summarise(tally, marking.average).f for system, tally in marking.at_k[k].items()}
        for marking in (intuition, context)
    )
    scored = [system for system in first if None not in (first[system], second[system])]
    ranks = [_ranks({system: f[system] or 0 for system in scored}) for f in (first, second)]
    places = [Places(s, first[s], second[s], ranks[0].get(s), ranks[1].get(s)) for s in first]
    if len(scored) < 2:
        return Order(k, places, None, "an order needs at least two systems")
    if any(len(set(each.values())) == 1 for each in ranks):
        return Order(k, places, None, "one gold gives every system the same score")
    return Order(k, places, kendall_tau(*(list(r.values()) for r in ranks)), None)


def _ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Equals share the better rank."""
    return {
        system: 1 + sum(other > own + 1e-12 for other in scores.values())
        for system, own in scores.items()
    }
