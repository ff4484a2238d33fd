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

Images = dict[str, list[str]]
"""Words, by the key of their item."""

LEVEL = 0.05
"""Of the significance tests, in the tables and in the verdict."""


def covers_enough(covered: int, items: int) -> bool:
    """A run of under 90% of the items may have had the easy ones, so it is never ranked."""
    return 10 * covered >= 9 * items


@dataclass(frozen=True)
class Breakdown:
    """Words on images, sorted into kinds."""

    counts: dict[str, int]
    images: dict[str, Images]


@dataclass(frozen=True)
class WordCount:
    word: str
    images: int
    kinds: dict[str, int]


@dataclass(frozen=True)
class SystemErrors(Breakdown):
    """A gold word is `found`, or has the cause of its miss.

    A system's word is `wrong` only if people rejected it (rule 20). Any other that the gold lacks
    was `ticked`, or is `unjudged`.
    """

    system: str
    run: str
    relevant: int
    missed: list[WordCount]
    wrong: list[WordCount]
    # By item and gold word, what the system said in a near miss.
    said: dict[str, dict[str, str]]
    unjudged: list[WordCount] = field(default_factory=list)


@dataclass(frozen=True)
class Ceiling:
    """The scores of a system that knows the gold, but has only the page's words to pick from."""

    source: str
    words: int
    recall: float | None
    f: float | None
    f_of_k_words: float | None


@dataclass(frozen=True)
class Errors:
    k: int
    systems: list[SystemErrors]
    # The kinds are `candidate`, `no_candidate` and `not_on_page`.
    page: Breakdown | None
    ceilings: list[Ceiling]


@dataclass(frozen=True)
class ImageResult:
    """Each system's F on one image."""

    item: str
    first: float
    second: float


@dataclass(frozen=True)
class HeadToHead(Breakdown):
    """The kinds are the gold words that `both` find, and that only the `first` or `second` does."""

    k: int
    first: str
    second: str
    # The first system's, with the widest margin first.
    wins: list[ImageResult]
    ties: list[ImageResult]
    losses: list[ImageResult]
    only_first: list[WordCount]
    only_second: list[WordCount]


@dataclass(frozen=True)
class Places:
    """A system's F and its rank from 1, against each gold."""

    system: str
    intuition: float | None
    context: float | None
    intuition_rank: int | None
    context_rank: int | None


@dataclass(frozen=True)
class Order:
    k: int
    systems: list[Places]
    tau: float | None
    reason: str | None


@dataclass(frozen=True)
class TwoGolds(Breakdown):
    """On the items that have both golds."""

    items: int
    rules: dict[str, str]
    relevant: dict[str, int]
    unjudged: bool
    prompted: list[WordCount]
    unprompted: list[WordCount]
    orders: list[Order]
    # By system, how many of those items it covers.
    covered: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Credit:
    """A pair of different words that lenient matching counted as one."""

    word: str
    gold: str
    relation: str
    systems: list[str]
    images: list[str]


@dataclass(frozen=True)
class ItemScores:
    """A column for each figure, with an entry for each item that the run covers."""

    system: str
    run: str
    k: int
    items: list[str]
    correct: list[int]
    proposed: list[int]
    relevant: list[int]
    precision: list[float]
    recall: list[float]
    f: list[float]
    ap: list[float]
    ndcg: list[float]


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
    # If GScontext covers only a random sample: its images, answered or not.
    sample: int = 0
    sample_seed: int | None = None


@dataclass(frozen=True, kw_only=True)
class Report:
    format: int = 1
    study: str
    language: str = "en"
    normaliser: int = 1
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

    @property
    def unranked(self) -> set[str]:
        return {run.system for run in self.runs if not covers_enough(run.items, self.items)}

    @property
    def labels(self) -> dict[str, str]:
        """The same names, for where scores stand side by side."""
        return self.names | {
            run.system: f"{run.name} (only {run.items:,} of {self.items:,})"
            for run in self.runs
            if run.system in self.unranked
        }


_REPORT = TypeAdapter(Report)
