"""The systems' scores, and whether they differ."""

from dataclasses import asdict
from math import comb
from typing import Any

from evaluation.agreement import MAJORITY
from evaluation.averages import METRICS
from evaluation.bootstrap import intervals
from evaluation.measure import Measure, undefined
from evaluation.pools import judged_share
from evaluation.randomisation import SWAPS, randomisation_tests
from evaluation.scores import Score, curve, summarise
from evaluation.significance import Difference, holm, paper_marks, t_tests
from evaluation.tally import Tally, paired
from goldstd.models import Gold
from goldstd.results.report.evidence import Evidence
from goldstd.runs.current import display_name

SEED = 0
BASELINES = ("doctitle", "tfidf")

Rows = list[dict[str, Any]]


def named(evidence: Evidence, system: str) -> dict[str, Any]:
    return {"system": system, "run": evidence.runs[system].label}


def runs(evidence: Evidence) -> Rows:
    return [
        {
            **named(evidence, system),
            "name": display_name(system),
            "caption": run.caption,
            "learnt_from": run.learnt_from or None,
            "items": len(evidence.marked[system]),
        }
        for system, run in evidence.runs.items()
    ]


def scores(evidence: Evidence) -> Rows:
    cells = [(system, k) for system in evidence.runs for k in evidence.choices.cutoffs]
    tallies = [evidence.tallies[k][system] for system, k in cells]
    rows = []
    for (system, k), tally, bounds in zip(
        cells, tallies, intervals(tallies, evidence.average, seed=SEED), strict=True
    ):
        judged = _judged(evidence, system, k)
        rows.append(
            {
                **named(evidence, system),
                "k": k,
                **asdict(summarise(tally, evidence.average)),
                "intervals": {"reason": bounds.reason}
                | {metric: (ends := getattr(bounds, metric)) and list(ends) for metric in METRICS},
                **_against_baselines(evidence, system, k),
                "judged": judged.value,
                "judged_reason": judged.reason,
            }
        )
    return rows


def _judged(evidence: Evidence, system: str, k: int) -> Measure:
    if evidence.choices.gold != Gold.CONTEXT:
        return undefined("this gold is not made from a pool")
    if not len(evidence.marked[system]):
        return undefined("there is no item to score")
    if any(item.judged is None for item in evidence.items):
        return undefined("ticks were imported without the words that were shown")
    shown = [item.judged or frozenset() for item in evidence.items]
    return judged_share(evidence.ranked[system], shown, k, edits=evidence.edits)


def _against_baselines(evidence: Evidence, system: str, k: int) -> dict[str, Any]:
    tallies = evidence.tallies[k]
    baselines = [name for name in BASELINES if name in tallies and name != system]
    tests = {name: t_tests(tallies[system], tallies[name]) for name in baselines}
    ahead = {name: _ahead(evidence, tallies[system], tallies[name]) for name in baselines}

    def if_ahead(baseline: str, metric: str) -> Difference | None:
        return tests[baseline][metric] if metric in ahead.get(baseline, ()) else None

    return {
        "p_values": {name: {m: test.p for m, test in tests[name].items()} for name in tests},
        "p_reasons": {
            name: {m: test.reason for m, test in tests[name].items() if test.reason}
            for name in tests
        },
        "marks": {m: paper_marks(if_ahead("doctitle", m), if_ahead("tfidf", m)) for m in METRICS},
    }


def _ahead(evidence: Evidence, run: Tally, baseline: Tally) -> set[str]:
    """The t-test is on per-image values, but a mark must not sit on a lower figure in the table."""
    ours, theirs = (summarise(tally, evidence.average) for tally in paired(run, baseline))
    return {m for m in METRICS if (getattr(ours, m) or 0) > (getattr(theirs, m) or 0)}


def under_three_votes(evidence: Evidence) -> dict[str, Any]:
    """Context scores against a stricter gold, to stand beside those against the union."""
    choices = evidence.choices
    if choices.gold != Gold.CONTEXT or choices.rule != "union":
        return {"majority_scores": [], "majority_relevant": None}
    golds = [{word for word, n in item.votes.items() if n >= MAJORITY} for item in evidence.items]
    marked = {system: evidence.mark(system, golds) for system in evidence.runs}
    rows = [
        {**named(evidence, system), "k": k, **asdict(summarise(tally.at(k), evidence.average))}
        for system, tally in marked.items()
        for k in choices.cutoffs
    ]
    return {"majority_scores": rows, "majority_relevant": sum(map(len, golds))}


def curves(evidence: Evidence) -> Rows:
    def row(system: str, points: list[Score]) -> dict[str, Any]:
        values = {metric: [getattr(point, metric) for point in points] for metric in METRICS}
        return {**named(evidence, system), **values, "reason": points[0].reason}

    depth = max(evidence.choices.cutoffs)
    return [row(name, curve(run, depth, evidence.average)) for name, run in evidence.marked.items()]


def swaps(evidence: Evidence) -> int:
    """Swapping costs far more under the word average, so that gets only what Holm needs.

    With 40 swaps for each pair, the least corrected p-value is 0.025.
    """
    if evidence.average != "word":
        return SWAPS
    return min(SWAPS, max(1999, 40 * comb(len(evidence.runs), 2) - 1))


def comparisons(evidence: Evidence) -> Rows:
    rows = []
    for k, tallies in evidence.tallies.items():
        tests = randomisation_tests(tallies, evidence.average, swaps=swaps(evidence), seed=SEED)
        adjusted = {m: holm({pair: test[m].p for pair, test in tests.items()}) for m in METRICS}
        for (first, second), test in tests.items():
            shared = int((tallies[first].covered & tallies[second].covered).sum())
            rows.append(
                {"k": k, "first": first, "second": second, "items": shared}
                | {m: asdict(test[m]) | {"holm": adjusted[m][first, second]} for m in METRICS}
            )
    return rows
