"""A study's report for one gold, with agreement, the study's facts and its warnings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from evaluation.agreement import least_agreed, majority_share, mean_overlap, vote_spread
from evaluation.alpha import masi_alpha, tick_alpha
from evaluation.answers import Measure, Ticks, undefined
from evaluation.bootstrap import RESAMPLES
from evaluation.growth import gold_growth, ranking_stability
from evaluation.reference import human_reference
from goldstd.core.wording import counted, listed
from goldstd.reports import systems, types
from goldstd.reports.analyses import credited, errors, groups, head_to_head, two_golds
from goldstd.reports.choices import OPTIONS
from goldstd.reports.evidence import Evidence, article_warning, chosen
from goldstd.reports.systems import SEED, UNKNOWN_POOL, Marking, fairness, swaps

LEAST_AGREED = 10
_ALPHA_KINDS = {"intuition": "masi", "context": "nominal"}


def agreement(marking: Marking) -> types.Agreement:
    items, people = marking.evidence.items, marking.choices.from_people
    votes = [item.votes for item in items if people]
    measures = {
        "majority_share": majority_share(votes),
        "alpha": _alpha(marking),
        "overlap": mean_overlap(marking.answers),
    }
    if not people:
        measures = dict.fromkeys(measures, undefined("this gold comes from one text, not people"))
    return types.Agreement(
        **{name: measure.value for name, measure in measures.items()},
        reasons={name: measure.reason for name, measure in measures.items() if measure.reason},
        alpha_kind=_ALPHA_KINDS.get(marking.choices.gold),
        spread=list(vote_spread(votes).values()),
        least_agreed=[
            types.ItemOverlap(items[index].key, overlap)
            for index, overlap in least_agreed(marking.answers, LEAST_AGREED)
        ],
    )


def _alpha(marking: Marking) -> Measure:
    items = marking.evidence.items
    if marking.choices.gold != "context":
        return masi_alpha(marking.answers)
    if any(item.judged is None for item in items):
        return UNKNOWN_POOL
    ticks = [[Ticks(a.person, a.shown or frozenset(), a.ticked) for a in i.answers] for i in items]
    return tick_alpha(ticks)


def reference(marking: Marking) -> types.Reference | None:
    if not marking.choices.from_people:
        return None
    answers, matches, edits = marking.answers, marking.matches, marking.evidence.edits
    result = human_reference(answers, marking.ranked, marking.average, matches=matches, edits=edits)
    systems = [
        types.RunScore(**vars(score), system=system, run=marking.labels[system])
        for system, score in result.systems.items()
    ]
    return types.Reference(result.people, systems)


def growth(marking: Marking) -> types.Growth | None:
    if not (sizes := gold_growth(marking.answers)):
        return None
    k, edits = marking.choices.cutoffs[0], marking.evidence.edits
    runs = {system: run for system, run in marking.ranked.items() if marking.is_ranked(system)}
    steps = ranking_stability(marking.answers, runs, k, marking.average, edits=edits, seed=SEED)
    rows = [types.GrowthStep(**vars(s), keywords=n) for s, n in zip(steps, sizes, strict=True)]
    complete = sum(len(answers) == len(sizes) for answers in marking.answers)
    return types.Growth(k=k, items=complete, steps=rows)


def rule_name(rule: str) -> str:
    named = {
        "union": "the union of the answers",
        "dawid-skene": "the words that Dawid-Skene accepts",
    }
    return named.get(rule) or f"the words with at least {rule.removeprefix('at-least-')} votes"


def facts(evidence: Evidence) -> types.Facts:
    items = evidence.items
    answers = [answer for item in items for answer in item.answers]
    struck = sum(into is None for into in evidence.edits.values())
    return types.Facts(
        participants=len({answer.person for answer in answers}),
        answers=len(answers),
        imported=sum(answer.imported for answer in answers),
        answers_per_ballot=_span(len(round_) for item in items for round_ in item.rounds),
        words_per_answer=_span(len(answer.ticked) for answer in answers),
        rounds=max((len(item.rounds) for item in items), default=0),
        pooled_runs=sorted({label for item in items for label in item.pooled}),
        pool_depth=_span(evidence.pool_depths),
        show_text=evidence.show_text,
        word_classes=evidence.word_classes,
        merged=len(evidence.edits) - struck,
        struck=struck,
        resamples=RESAMPLES,
        swaps=swaps(evidence),
        described=sum(answer.described for answer in answers),
        has_captions=any(item.has_caption for item in items),
        studentised=True,
        hidden_runs=evidence.hidden_runs,
        sample=len(evidence.sample or ()),
        sample_seed=evidence.sample_seed,
    )


def _span(numbers: Iterable[int]) -> types.Span:
    seen = set(numbers) or {0}
    return min(seen), max(seen)


EXAMPLES = 2


def warnings(evidence: Evidence, scores: Sequence[types.TestedScore]) -> list[types.Caution]:
    """A `kind` is for scripts, and for the page to add a link."""
    return [types.Caution(kind, text) for kind, text in _warnings(evidence, scores)]


def _warnings(evidence: Evidence, scores: Sequence[types.TestedScore]) -> Iterator[tuple[str, str]]:
    short = [score for score in scores if score.judged is not None and score.judged < 1]
    if short:
        systems = {score.system for score in short}
        names = listed(run.name for system, run in evidence.runs.items() if system in systems)
        text = f"Nobody was shown some words of {names}. They score as wrong until a top-up."
        yield "unjudged", text
    depth, k = max(evidence.pool_depths, default=0), max((score.k for score in short), default=0)
    if 0 < depth < k:
        text = f"The pools hold each run's top {depth} words, and k goes to {k}. "
        text += f"A top-up reaches the rest only if the pool depth is {k} or more."
        yield "shallow_pool", text
    unknown = sum(item.judged is None for item in evidence.items)
    if unknown and evidence.choices.gold == "context":
        text = (
            f"Ticks for {counted(unknown, 'item')} were imported without the words that were "
            "shown, so the judged share is unknown. Any word that nobody was shown scores as wrong."
        )
        yield "unknown_pool", text
    waiting = sum(item.topping_up for item in evidence.items)
    if waiting and not evidence.choices.provisional:
        text = f"A top-up is under way for {counted(waiting, 'item')}. Each counts once it is full."
        yield "topping_up", text
    for system, run in evidence.runs.items():
        missed = [item.key for item in evidence.items if system not in item.ranked]
        examples = ", ".join(missed[:EXAMPLES]) + (", …" if len(missed) > EXAMPLES else "")
        if missed and len(missed) == len(evidence.items):
            yield "uncovered", f"Run {run.label} covers none of these items, so it has no scores."
        elif missed:
            text = (
                f"Run {run.label} does not cover {counted(len(missed), 'item')} ({examples}). It "
                "is scored on the rest, and tested against each other run on the items they share."
            )
            yield "uncovered", text
    # Rule 12 can leave a system out, which would otherwise look like a mistake.
    if evidence.unscored:
        mode = "withheld" if evidence.choices.gold == "caption" else "seen"
        text = f"Not scored: {listed(evidence.unscored)}. This gold needs a run made with the "
        yield "unscored", f"{text}caption {mode}, and with the study's present candidate words."
    if text := article_warning(evidence):
        yield "articles", text
    if empty := sum(not item.gold for item in evidence.items):
        text = f"The gold is empty for {counted(empty, 'item')}, where every word scores as wrong."
        yield "empty_golds", text


def build_report(evidence: Evidence) -> types.Report:
    """The same evidence gives the same report. It names no person."""
    evidence = chosen(evidence)
    choices, marking = evidence.choices, Marking(evidence)
    scores = [systems.tested(marking, score) for score in systems.with_intervals(marking)]
    majority_scores, majority_relevant = systems.under_three_votes(marking)
    absent = Counter(evidence.left_out.values())
    return types.Report(
        study=evidence.study,
        language=evidence.language.tag,
        normaliser=evidence.language.version,
        simulated=evidence.simulated,
        gold=choices.gold,
        split=choices.split,
        average=choices.average,
        matching=choices.matching,
        rule=choices.rule if choices.from_people else None,
        cutoffs=list(choices.cutoffs),
        provisional=choices.provisional,
        gold_name=OPTIONS["gold"][choices.gold],
        rule_name=rule_name(choices.rule) if choices.from_people else None,
        seed=systems.SEED,
        collecting=evidence.collecting,
        items=len(evidence.items),
        relevant=sum(map(len, marking.golds)),
        left_out=[types.LeftOut(*pair) for pair in sorted(absent.items())],
        runs=systems.runs(marking),
        scores=scores,
        majority_scores=majority_scores,
        majority_relevant=majority_relevant,
        curves=systems.curves(marking),
        comparisons=systems.comparisons(marking),
        agreement=agreement(marking),
        reference=reference(marking),
        growth=growth(marking),
        fairness=fairness(marking),
        facts=facts(evidence),
        warnings=warnings(evidence, scores),
        where=choices.subset,
        by=choices.by or None,
        baseline=choices.baseline or None,
        groups=groups(evidence) if choices.by else [],
        credited=credited(marking),
        errors=errors(marking) if "errors" in choices.analyses else None,
        head_to_head=head_to_head(marking) if "head-to-head" in choices.analyses else None,
        golds=two_golds(evidence) if "golds" in choices.analyses else None,
        item_scores=systems.item_scores(marking) if "items" in choices.analyses else [],
    )
