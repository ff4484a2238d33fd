"""A report's fields. Their names are its JSON, which docs/evaluation.md describes.

Frozen versions hold reports for good, so a field is never renamed and a new one has a default.
Ratios are from 0 to 1. Where one is None, a `reason` beside it says why.
"""

from dataclasses import dataclass, field
from typing import Any, cast

from pydantic import TypeAdapter

from evaluation.bootstrap import Intervals
from evaluation.growth import Stability
from evaluation.scores import Score
from goldstd.results.report.analysis_types import Credit, Errors, HeadToHead, ItemScores, TwoGolds

Span = tuple[int, int]
"""The least and the most."""


@dataclass(frozen=True)
class LeftOut:
    reason: str
    items: int


@dataclass(frozen=True)
class Caution:
    kind: str
    text: str


@dataclass(frozen=True)
class ScoredRun:
    system: str
    run: str
    name: str
    caption: str
    learnt_from: str | None
    items: int


@dataclass(frozen=True, kw_only=True)
class RunScore(Score):
    system: str
    run: str


@dataclass(frozen=True, kw_only=True)
class ScoreAtK(RunScore):
    k: int


@dataclass(frozen=True, kw_only=True)
class BoundedScore(ScoreAtK):
    intervals: Intervals


@dataclass(frozen=True)
class Group:
    value: str
    # More than one where the rarest values share a group.
    values: int
    items: int
    left_out: int
    relevant: int
    small: bool
    scores: list[BoundedScore]
    images: list[str]


@dataclass(frozen=True, kw_only=True)
class TestedScore(BoundedScore):
    # The 2009 paper's t-tests, by baseline and then by metric; its marks, by metric.
    p_values: dict[str, dict[str, float | None]]
    p_reasons: dict[str, dict[str, str]]
    marks: dict[str, str]
    judged: float | None
    judged_reason: str | None
    # Means over images, whatever the report's average.
    map: float | None = None
    ndcg: float | None = None


@dataclass(frozen=True)
class Curve:
    system: str
    run: str
    precision: list[float | None]
    recall: list[float | None]
    f: list[float | None]
    reason: str | None


@dataclass(frozen=True)
class PairTest:
    difference: float | None
    p: float | None
    holm: float | None
    reason: str | None


@dataclass(frozen=True)
class Comparison:
    k: int
    first: str
    second: str
    items: int
    precision: PairTest
    recall: PairTest
    f: PairTest


@dataclass(frozen=True)
class ItemOverlap:
    item: str
    overlap: float


@dataclass(frozen=True)
class Agreement:
    majority_share: float | None
    alpha: float | None
    overlap: float | None
    reasons: dict[str, str]
    alpha_kind: str | None
    spread: list[int]
    least_agreed: list[ItemOverlap]


@dataclass(frozen=True)
class Reference:
    people: Score
    systems: list[RunScore]


@dataclass(frozen=True, kw_only=True)
class GrowthStep(Stability):
    keywords: float


@dataclass(frozen=True)
class Growth:
    k: int
    items: int
    steps: list[GrowthStep]


@dataclass(frozen=True)
class Fairness:
    system: str
    run: str
    pooled: bool
    uniques: int | None
    falls: list[float | None]
    reason: str | None


@dataclass(frozen=True)
class Facts:
    participants: int
    answers: int
    imported: int
    answers_per_ballot: Span
    words_per_answer: Span
    rounds: int
    pooled_runs: list[str]
    pool_depth: Span
    show_text: bool
    word_classes: str
    merged: int
    struck: int
    resamples: int
    swaps: int
    described: int = 0
    has_captions: bool = True
    studentised: bool = False
    hidden_runs: int = 0


@dataclass(frozen=True, kw_only=True)
class Report:
    format: int = 1
    study: str
    simulated: bool
    gold: str
    split: str
    average: str
    matching: str
    rule: str | None
    cutoffs: list[int]
    provisional: bool
    gold_name: str
    rule_name: str | None
    seed: int
    collecting: bool
    items: int
    relevant: int
    left_out: list[LeftOut]
    runs: list[ScoredRun]
    scores: list[TestedScore]
    majority_scores: list[ScoreAtK]
    majority_relevant: int | None
    curves: list[Curve]
    comparisons: list[Comparison]
    agreement: Agreement
    reference: Reference | None
    growth: Growth | None
    fairness: list[Fairness]
    facts: Facts
    warnings: list[Caution]
    where: dict[str, list[str]] = field(default_factory=dict)
    by: str | None = None
    # If one was chosen in place of the 2009 paper's two.
    baseline: str | None = None
    groups: list[Group] = field(default_factory=list)
    credited: list[Credit] = field(default_factory=list)
    errors: Errors | None = None
    head_to_head: HeadToHead | None = None
    golds: TwoGolds | None = None
    item_scores: list[ItemScores] = field(default_factory=list)

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Report":
        return _REPORT.validate_python(fields)

    def as_json(self) -> dict[str, Any]:
        return cast(dict[str, Any], _REPORT.dump_python(self, mode="json"))

    @property
    def names(self) -> dict[str, str]:
        """Each system's name in tables."""
        return {run.system: run.name for run in self.runs}


_REPORT = TypeAdapter(Report)
