"""The parts of a report that are made on request: errors, groups, head to head, two golds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache
from heapq import nsmallest
from itertools import chain

from annotator.text.wordnet import equivalence, is_near, meaning
from evaluation.answers import matchings
from evaluation.gold import judged_share
from evaluation.growth import kendall_tau
from evaluation.scores import score, summarise
from goldstd.reports import types
from goldstd.reports.evidence import Evidence, ItemEvidence, PageEvidence, keys_by_value
from goldstd.reports.systems import Marking, with_intervals

MOST_WORDS = 20


class Sorter:
    def __init__(self, kinds: Iterable[str]) -> None:
        self.images: dict[str, types.Images] = {kind: {} for kind in kinds}

    def add(self, key: str, words_by_kind: Mapping[str, Iterable[str]]) -> None:
        for kind, words in words_by_kind.items():
            if in_order := sorted(words):
                self.images[kind][key] = in_order

    @property
    def counts(self) -> dict[str, int]:
        return {kind: sum(map(len, images.values())) for kind, images in self.images.items()}

    def commonest(self, *kinds: str) -> list[types.WordCount]:
        """The words that are of these kinds on the most images; equals in alphabetical order."""
        by_kind = {kind: Counter(chain(*self.images[kind].values())) for kind in kinds}
        totals = sum(by_kind.values(), Counter[str]())
        return [
            types.WordCount(word, totals[word], {kind: by_kind[kind][word] for kind in kinds})
            for word in nsmallest(MOST_WORDS, totals, key=lambda word: (-totals[word], word))
        ]


def credited(marking: Marking) -> list[types.Credit]:
    """At any k up to the largest, since curves and MAP rest on those too. Commonest first."""
    if not marking.matches:
        return []
    systems: dict[tuple[str, str], set[str]] = defaultdict(set)
    images: dict[tuple[str, str], set[str]] = defaultdict(set)
    for item in marking.evidence.items:
        for system in marking.labels.keys() & item.ranked.keys():
            words = marking.top(item, system, max(marking.choices.cutoffs))
            steps = matchings(words, item.gold, marking.matches)
            pairs = {pair for gained, holder in steps if gained for pair in holder.items()}
            for gold, word in pairs:
                if word != gold:
                    systems[word, gold].add(system)
                    images[word, gold].add(item.key)
    return [
        types.Credit(
            *pair,
            relation=equivalence(*pair) or "",
            systems=[system for system in marking.labels if system in systems[pair]],
            images=sorted(images[pair]),
        )
        for pair in sorted(images, key=lambda pair: (-len(images[pair]), pair))
    ]


CAUSES = ("not_on_page", "no_candidate", "below_k", "near_miss", "unknown")
CHECKS = ("wrong", "unjudged", "ticked")


def errors(marking: Marking) -> types.Errors:
    k, items = marking.choices.cutoffs[0], marking.evidence.items
    sorters = {system: Sorter(("found", *CAUSES, *CHECKS)) for system in marking.labels}
    said: dict[str, dict[str, dict[str, str]]] = {system: {} for system in sorters}
    context = marking.evidence if marking.choices.gold == "context" else marking.evidence.other
    ticks = {item.key: item for item in context.items} if context else {}
    for item in items:
        near = _near(item.gold if marking.evidence.language.is_english else set())
        for system in sorters.keys() & item.ranked.keys():
            words, instead = _outcomes(marking, item, ticks.get(item.key), system, k, near)
            sorters[system].add(item.key, words)
            if instead:
                said[system][item.key] = instead
    systems = [
        types.SystemErrors(
            sorter.counts,
            sorter.images,
            system=system,
            run=marking.labels[system],
            relevant=sum(len(item.gold) for item in items if system in item.ranked),
            missed=sorter.commonest(*CAUSES),
            wrong=sorter.commonest("wrong"),
            said=said[system],
            unjudged=sorter.commonest("unjudged"),
        )
        for system, sorter in sorters.items()
    ]
    if not any(item.page for item in items):
        return types.Errors(k, systems, None, [])
    pages = [item.page or PageEvidence(frozenset(), frozenset()) for item in items]
    ceilings = [
        _ceiling(marking, "page", [page.mentioned for page in pages], k),
        _ceiling(marking, "candidates", [page.candidates for page in pages], k),
    ]
    on_pages = Sorter(("candidate", "no_candidate", "not_on_page"))
    for item, page in zip(items, pages, strict=True):
        parts = (page.candidates, page.mentioned - page.candidates, item.gold - page.mentioned)
        on_pages.add(item.key, dict(zip(on_pages.images, parts, strict=True)))
    return types.Errors(k, systems, types.Breakdown(on_pages.counts, on_pages.images), ceilings)


def _near(gold: Set[str]) -> Callable[[str], list[str]]:
    """For any word, the gold words that it is near to. An item's systems share many words."""
    if not gold:
        return lambda word: []
    meanings = [meaning(word) for word in gold]
    own = frozenset[str]().union(*(each.own for each in meanings))
    reach = frozenset[str]().union(*(each.reach for each in meanings))

    @cache
    def near(word: str) -> list[str]:
        its = meaning(word)
        if own.isdisjoint(its.reach) and reach.isdisjoint(its.own):
            return []
        return [target for target in gold if is_near(word, target)]

    return near


def _outcomes(
    marking: Marking,
    item: ItemEvidence,
    ticks: ItemEvidence | None,
    system: str,
    k: int,
    near: Callable[[str], list[str]],
) -> tuple[dict[str, Set[str]], dict[str, str]]:
    """Each miss has the first cause that fits, taken from the nearest to a hit."""
    found, others = marking.found_and_wrong(item, system, k)
    missed = item.gold - found
    instead = {gold: word for word in reversed(others) for gold in near(word) if gold in missed}
    missed -= instead.keys()
    page, edits = item.page, marking.evidence.edits
    # A system that looks at the picture may rank a word that is on no page.
    lower = {edits.get(word, word) or "" for word in item.ranked[system][k:]}
    below = missed & (lower | page.candidates if page else lower)
    missed -= below
    shown = (ticks.judged or ticks.votes.keys()) if ticks else set[str]()
    # An older version does not say how many saw each word, but one with no tick was passed over.
    passed_over = (ticks.rejected or shown - ticks.votes.keys()) if ticks else set[str]()
    rejected = set(marking.top(item, system, k)).intersection(passed_over)
    words = {
        "found": found,
        "near_miss": instead.keys(),
        "below_k": below,
        "wrong": rejected,
        "unjudged": set(others).difference(shown),
        "ticked": set(others).intersection(shown) - rejected,
    }
    if page:
        words |= {"no_candidate": missed & page.mentioned, "not_on_page": missed - page.mentioned}
    else:
        words["unknown"] = missed
    return words, dict(sorted(instead.items()))


def _ceiling(marking: Marking, source: str, allowed: Sequence[Set[str]], k: int) -> types.Ceiling:
    """By exact matching. Over words, the best choice of k is a search, so micro stands in."""
    average = "micro" if marking.average == "word" else marking.average
    right = [sorted(words) for words in allowed]
    # No keyword begins with a space.
    filler = [f" {n}" for n in range(k)]
    best = score(right, marking.golds, k, average)
    filled = score([words + filler for words in right], marking.golds, k, average)
    return types.Ceiling(source, sum(map(len, right)), best.recall, best.f, filled.f)


MOST_GROUPS = 30
# On fewer items than this, a bootstrap interval is itself unreliable.
SMALL = 20


def groups(evidence: Evidence) -> list[types.Group]:
    """Each is scored as a subset of just its items would be. The rarest values share a group."""
    by_value = keys_by_value(evidence, evidence.choices.by)
    largest = sorted(by_value, key=lambda value: -len(by_value[value]))
    rare = set(largest[MOST_GROUPS - 1 :] if len(largest) > MOST_GROUPS else ())
    rows = [_group(evidence.only(keys), v, 1) for v, keys in by_value.items() if v not in rare]
    if rare:
        rest = evidence.only([key for value in rare for key in by_value[value]])
        rows.append(_group(rest, f"({len(rare):,} other values)", len(rare)))
    return rows


def _group(evidence: Evidence, value: str, values: int) -> types.Group:
    return types.Group(
        value=value,
        values=values,
        items=len(evidence.items),
        left_out=len(evidence.left_out),
        relevant=sum(len(item.gold) for item in evidence.items),
        small=len(evidence.items) < SMALL,
        scores=with_intervals(Marking(evidence)),
        images=[item.key for item in evidence.items],
    )


def head_to_head(marking: Marking) -> types.HeadToHead | None:
    """On the items that both cover."""
    k = marking.choices.cutoffs[0]
    f = {s: summarise(tally, marking.average).f or 0 for s, tally in marking.at_k[k].items()}
    pair = marking.choices.pair or sorted(f, key=lambda s: (not marking.is_ranked(s), -f[s]))[:2]
    if len(pair) < 2:
        return None
    first, second = pair
    sorter, results = Sorter(("both", "first", "second")), []
    for item in marking.evidence.items:
        if first in item.ranked and second in item.ranked:
            marked = [marking.found_and_wrong(item, system, k) for system in pair]
            (ours, _), (theirs, _) = marked
            words = {"both": ours & theirs, "first": ours - theirs, "second": theirs - ours}
            sorter.add(item.key, words)
            # Equal fractions divide to equal floats, so a tie is exact.
            scores = (
                2 * len(found) / (len(found) + len(wrong) + len(item.gold) or 1)
                for found, wrong in marked
            )
            results.append(types.ImageResult(item.key, *scores))
    results.sort(key=lambda result: -round(abs(result.first - result.second), 9))
    return types.HeadToHead(
        sorter.counts,
        sorter.images,
        k=k,
        first=first,
        second=second,
        wins=[result for result in results if result.first > result.second],
        ties=[result for result in results if result.first == result.second],
        losses=[result for result in results if result.first < result.second],
        only_first=sorter.commonest("first"),
        only_second=sorter.commonest("second"),
    )


ONLY_CONTEXT = ("prompted", "typed_by_few")
ONLY_INTUITION = ("not_offered", "passed_over", "pool_unknown")


def two_golds(evidence: Evidence) -> types.TwoGolds | None:
    if not (other := evidence.other) or not evidence.choices.from_people:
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
    return types.TwoGolds(
        sorter.counts,
        sorter.images,
        items=len(keys),
        rules={gold: marking.choices.rule for gold, marking in markings.items()},
        relevant={gold: sum(map(len, marking.golds)) for gold, marking in markings.items()},
        unjudged=_has_unjudged(context),
        prompted=sorter.commonest("prompted"),
        unprompted=sorter.commonest(*ONLY_INTUITION),
        orders=[_order(intuition, context, k) for k in evidence.choices.cutoffs if systems],
        covered={system: len(tally) for system, tally in intuition.marked.items()},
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


def _order(intuition: Marking, context: Marking, k: int) -> types.Order:
    first, second = (
        {system: summarise(tally, marking.average).f for system, tally in marking.at_k[k].items()}
        for marking in (intuition, context)
    )
    scored = [s for s in first if intuition.is_ranked(s) and None not in (first[s], second[s])]
    ranks = [_ranks({system: f[system] or 0 for system in scored}) for f in (first, second)]
    places = [types.Places(s, first[s], second[s], ranks[0].get(s), ranks[1].get(s)) for s in first]
    if len(scored) < 2:
        return types.Order(k, places, None, "an order needs at least two systems")
    if any(len(set(each.values())) == 1 for each in ranks):
        return types.Order(k, places, None, "one gold gives every system the same score")
    return types.Order(k, places, kendall_tau(*(list(r.values()) for r in ranks)), None)


def _ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Equals share the better rank."""
    return {
        system: 1 + sum(other > own + 1e-12 for other in scores.values())
        for system, own in scores.items()
    }
