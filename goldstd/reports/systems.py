"""The systems' scores, whether they differ, and whether the pool is fair to them."""

from collections.abc import Sequence, Set
from functools import cached_property
from itertools import compress
from math import comb
from typing import Any, cast

import numpy as np

from annotator.text.wordnet import equivalence, equivalence_keys
from evaluation.agreement import MAJORITY
from evaluation.answers import (
    Answers,
    KeyedMatches,
    Matches,
    Measure,
    credits,
    edited_ranks,
    joined,
    undefined,
)
from evaluation.bootstrap import intervals
from evaluation.gold import judged_share, leave_out_uniques
from evaluation.randomisation import SWAPS, randomisation_tests
from evaluation.scores import METRICS, Average, average_precision, curve, ndcg, per_image, summarise
from evaluation.significance import holm, paper_marks, t_tests
from evaluation.tally import Tally, mark, paired
from goldstd.reports import types
from goldstd.reports.evidence import BASELINES, Evidence, ItemEvidence


class Marking:
    """Its lists are in the order of the evidence's items, and its dictionaries are by system."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.choices = evidence, evidence.choices
        self.average = cast(Average, self.choices.average)
        self.matches: Matches | None = _lenient if self.choices.matching == "lenient" else None
        self.labels = {system: run.label for system, run in evidence.runs.items()}
        self.golds = [item.gold for item in evidence.items]
        self.ranked = {s: [item.ranked.get(s) for item in evidence.items] for s in evidence.runs}
        self.marked = {system: self.mark(system, self.golds) for system in evidence.runs}
        self.at_k = {
            k: {system: tally.at(k) for system, tally in self.marked.items()}
            for k in self.choices.cutoffs
        }

    def is_ranked(self, system: str) -> bool:
        tally = self.marked[system] if system in self.marked else self.baselines[system]
        return types.covers_enough(len(tally), len(self.golds))

    @cached_property
    def answers(self) -> list[Answers]:
        return [
            joined([[answer.ticked for answer in answers] for answers in item.rounds])
            for item in self.evidence.items
        ]

    @cached_property
    def baselines(self) -> dict[str, Tally]:
        return {
            system: self.marked[system] if system in self.marked else self.mark(system, self.golds)
            for system in self.evidence.baselines
        }

    def mark(self, system: str, golds: Sequence[Set[str]]) -> Tally:
        depth = max(self.choices.cutoffs)
        ranked = [(words := i.ranked.get(system)) and words[:depth] for i in self.evidence.items]
        return mark(ranked, golds, matches=self.matches, edits=self.evidence.edits)

    def top(self, item: ItemEvidence, system: str, k: int) -> list[str]:
        return [word for _, word in edited_ranks(item.ranked[system][:k], self.evidence.edits)]

    def found_and_wrong(
        self, item: ItemEvidence, system: str, k: int
    ) -> tuple[set[str], list[str]]:
        """The gold words that its top k find, and its words that find none, best first."""
        # Exact words go first, so that no synonym makes one wrong. The counts stay the same.
        words = sorted(self.top(item, system, k), key=lambda word: word not in item.gold)
        gained = credits(words, item.gold, self.matches)
        wrong = [word for word, gold in zip(words, gained, strict=True) if gold is None]
        return {gold for gold in gained if gold is not None}, wrong


_lenient = KeyedMatches(lambda word, gold: equivalence(word, gold) is not None, equivalence_keys)


SEED = 0
UNKNOWN_POOL = undefined("ticks were imported without the words that were shown")


def runs(marking: Marking) -> list[types.ScoredRun]:
    return [
        types.ScoredRun(
            s, run.label, run.name, run.caption, run.learnt_from, len(marking.marked[s])
        )
        for s, run in marking.evidence.runs.items()
    ]


def with_intervals(marking: Marking) -> list[types.BoundedScore]:
    cells = [(system, k) for system in marking.marked for k in marking.at_k]
    bounds = intervals([marking.at_k[k][s] for s, k in cells], marking.average, seed=SEED)
    return [
        types.BoundedScore(**vars(_score(marking, s, k, marking.at_k[k][s])), intervals=ends)
        for (s, k), ends in zip(cells, bounds, strict=True)
    ]


def _score(marking: Marking, system: str, k: int, tally: Tally) -> types.ScoreAtK:
    score = summarise(tally, marking.average)
    return types.ScoreAtK(**vars(score), system=system, run=marking.labels[system], k=k)


def tested(marking: Marking, score: types.BoundedScore) -> types.TestedScore:
    system, k = score.system, score.k
    tally, judged = marking.at_k[k][system], _judged(marking, system, k)
    baselines = {name: other.at(k) for name, other in marking.baselines.items() if name != system}
    tests = {name: t_tests(tally, other) for name, other in baselines.items()}
    ahead = {
        name: _ahead(marking, tally, other)
        for name, other in baselines.items()
        if marking.is_ranked(system) and marking.is_ranked(name)
    }
    # A chosen baseline takes the star, and nothing takes the dagger.
    marked = (marking.choices.baseline, "") if marking.choices.baseline else BASELINES

    def marks(metric: str) -> str:
        return paper_marks(
            *(tests[b][metric] if metric in ahead.get(b, ()) else None for b in marked)
        )

    return types.TestedScore(
        **vars(score),
        p_values={name: {m: test.p for m, test in tests[name].items()} for name in tests},
        p_reasons={
            name: {m: test.reason for m, test in tests[name].items() if test.reason}
            for name in tests
        },
        marks={metric: marks(metric) for metric in METRICS},
        judged=judged.value,
        judged_reason=judged.reason,
        **_ranked(marking, system, k),
    )


def item_scores(marking: Marking) -> list[types.ItemScores]:
    keys, rows = [item.key for item in marking.evidence.items], []
    for system, tally in marking.marked.items():
        covered = list(compress(keys, tally.covered))
        for k, tallies in marking.at_k.items():
            top = tallies[system]
            columns = [*top.counts.T.astype(int), *per_image(top).T]
            columns += [average_precision(top, k), ndcg(top, k)]
            label = marking.labels[system]
            rows.append(types.ItemScores(system, label, k, covered, *(c.tolist() for c in columns)))
    return rows


def _ranked(marking: Marking, system: str, k: int) -> dict[str, Any]:
    """As in trec_eval, an item counts if it has a line in the qrels, even one of relevance 0."""
    tally, items = marking.marked[system], marking.evidence.items
    tally = tally.only(np.array([bool(i.gold or i.votes or i.judged) for i in items], dtype=bool))
    measures = {"map": average_precision, "ndcg": ndcg} if len(tally) else {}
    return {name: float(measure(tally, k).mean()) for name, measure in measures.items()}


def _judged(marking: Marking, system: str, k: int) -> Measure:
    evidence = marking.evidence
    if evidence.choices.gold != "context":
        return undefined("this gold is not made from a pool")
    if not len(marking.marked[system]):
        return undefined("there is no item to score")
    if any(item.judged is None for item in evidence.items):
        return UNKNOWN_POOL
    shown = [item.judged or frozenset() for item in evidence.items]
    return judged_share(marking.ranked[system], shown, k, edits=evidence.edits)


def _ahead(marking: Marking, run: Tally, baseline: Tally) -> set[str]:
    """The t-test is on per-image values, but a mark must not sit on a lower figure in the table."""
    ours, theirs = (summarise(tally, marking.average) for tally in paired(run, baseline))
    return {m for m in METRICS if (getattr(ours, m) or 0) > (getattr(theirs, m) or 0)}


def under_three_votes(marking: Marking) -> tuple[list[types.ScoreAtK], int | None]:
    """Context scores against a stricter gold, to stand beside the union's; and that gold's size."""
    if (marking.choices.gold, marking.choices.rule) != ("context", "union"):
        return [], None
    votes = (item.votes for item in marking.evidence.items)
    golds = [{word for word, n in counts.items() if n >= MAJORITY} for counts in votes]
    marked = {system: marking.mark(system, golds) for system in marking.marked}
    rows = [_score(marking, s, k, marked[s].at(k)) for s in marked for k in marking.at_k]
    return rows, sum(map(len, golds))


def curves(marking: Marking) -> list[types.Curve]:
    rows = []
    for system, tally in marking.marked.items():
        points = curve(tally, max(marking.at_k), marking.average)
        values = {metric: [getattr(point, metric) for point in points] for metric in METRICS}
        rows.append(types.Curve(system, marking.labels[system], **values, reason=points[0].reason))
    return rows


def swaps(evidence: Evidence) -> int:
    """Swapping costs far more under the word average, so that gets only what Holm needs.

    With 40 swaps for each pair, the least corrected p-value is 0.025.
    """
    if evidence.choices.average != "word":
        return SWAPS
    return min(SWAPS, max(1999, 40 * comb(len(evidence.runs), 2) - 1))


def comparisons(marking: Marking) -> list[types.Comparison]:
    rows, times = [], swaps(marking.evidence)
    for k, tallies in marking.at_k.items():
        tests = randomisation_tests(tallies, marking.average, swaps=times, seed=SEED)
        adjusted = {m: holm({pair: test[m].p for pair, test in tests.items()}) for m in METRICS}
        for (first, second), test in tests.items():
            shared = int((tallies[first].covered & tallies[second].covered).sum())
            by_metric = {
                m: types.PairTest(**vars(test[m]), holm=adjusted[m][first, second]) for m in METRICS
            }
            rows.append(types.Comparison(k, first, second, shared, **by_metric))
    return rows


def fairness(marking: Marking) -> list[types.Fairness]:
    if marking.choices.gold != "context":
        return []
    items = marking.evidence.items
    # By label: a run that replaces another under its system's name was not pooled in its place.
    labels = {label for item in items for label in item.pooled}
    brought = {label: [item.pooled.get(label, frozenset()) for item in items] for label in labels}
    reduced = leave_out_uniques(marking.golds, brought)
    rows = []
    for system, label in marking.labels.items():
        if label not in reduced:
            reason = "the run is in no pool that people have judged"
            rows.append(
                types.Fairness(system, label, False, None, [None] * len(marking.at_k), reason)
            )
            continue
        marked, falls = marking.mark(system, reduced[label]), []
        for k, tallies in marking.at_k.items():
            before = summarise(tallies[system], marking.average).f
            after = summarise(marked.at(k), marking.average).f
            falls.append(None if before is None else before - (after or 0))
        uniques = sum(map(len, marking.golds)) - sum(map(len, reduced[label]))
        rows.append(types.Fairness(system, label, True, uniques, falls, None))
    return rows
