"""A summary's fields, whose names are its JSON, and the verdict that follows from its figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from math import ceil
from typing import Any, Literal, cast

from pydantic import TypeAdapter

from annotator.text import get_language
from evaluation.shares import LEAST_SAMPLE
from goldstd.core.wording import counted, listed
from goldstd.reports.evidence import Evidence
from goldstd.reports.types import LEVEL

FIGURES = ("coverage", "rejected")
LEAST_SHOWN = 0.95
MARGIN, ROUNDING = 0.02, 1e-9

Outcome = Literal["nothing", "unchecked", "alone", "best", "trade-off", "close", "none-left"]
Step = Literal["", "images", "runs", "answers", "ticks", "top-up", "sample"]


@dataclass(frozen=True)
class SystemSummary:
    system: str
    name: str
    run: str
    items: int
    words: float
    """An image, on average."""
    shown: float | None
    """The share of its words, on the images with ticks, that people were shown."""
    coverage: float | None
    rejected: float | None
    intervals: dict[str, tuple[float, float] | None]
    people_rejected: float | None = None
    judge_rejected: float | None = None
    """The judge's opinion. None unless it saw 95% of the words, on the images that it judged."""
    corrected: bool = False
    """Whether `rejected` and its interval are the corrected estimate, and not people's alone."""


@dataclass(frozen=True)
class JudgeSummary:
    name: str
    images: int
    sample: int
    """The images of the random sample that people have checked."""
    agreement: float | None = None
    """How often its verdict on a word is that of the other people, when one is left out."""
    people_agreement: float | None = None
    """How often that one person's is."""
    waiting: int = 0
    """The sample's images that lack ticks, while that holds up the correction."""
    sample_needed: int | None = None
    """For a correction, if the sample is smaller."""
    sample_enough: int | None = None
    """For the widest interval to be at most 1.25 times as wide as if people checked every image."""
    share_enough: float | None = None
    """The same, as a share of a far larger study."""


@dataclass(frozen=True)
class Gap:
    figure: str
    first: str
    second: str
    lead: float
    """By how much the first is better."""
    holm: float
    images_to_tell: int | None
    """About how many would show this gap, or one of 2 points if it is less. None with no gap."""
    spread: float = 0
    """The standard deviation of an image's difference."""


@dataclass(frozen=True)
class Word:
    text: str
    conveys: list[str]
    rejected: bool | None
    """None if nobody was shown it."""


@dataclass(frozen=True)
class Example:
    item: str
    words: dict[str, list[Word]]
    """By system."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    study: str
    language: str = "en"
    split: str
    k: int
    items: int
    """Those that have answers or a judge's ticks, and that all of `systems` cover."""
    typed_items: int
    ticked_items: int
    sample: int | None = None
    """How many images were drawn at random for people to check."""
    sample_seed: int | None = None
    judge: JudgeSummary | None = None
    verdict: str = ""
    outcome: Outcome = "nothing"
    missing: Step = ""
    """What would take the verdict further."""
    best: list[str] = field(default_factory=list)
    contenders: list[str] = field(default_factory=list)
    pair: list[str] = field(default_factory=list)
    """The two systems that the verdict turns on, and that the examples show."""
    systems: list[SystemSummary]
    """Highest coverage first."""
    apart: list[SystemSummary]
    """Runs of under 90% of the images, each on its own images."""
    gaps: list[Gap]
    examples: list[Example] = field(default_factory=list)
    most_rejected: float | None
    """In per cent, as it was typed."""
    where: dict[str, list[str]]
    simulated: bool
    provisional: bool
    warnings: list[str]

    @property
    def flags(self) -> list[str]:
        return [flag for flag in ("simulated", "provisional") if getattr(self, flag)]

    @property
    def covering(self) -> str:
        """Which words cover a keyword."""
        if (language := get_language(self.language)).is_english:
            return "A word covers a typed keyword if it is the same, a synonym or narrower."
        return (
            f"In {language.name} only the same keyword counts for coverage: synonyms and narrower "
            "words are known only in English."
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Summary":
        return _SUMMARY.validate_python(fields)

    def as_json(self) -> dict[str, Any]:
        return cast(dict[str, Any], _SUMMARY.dump_python(self, mode="json"))


_SUMMARY = TypeAdapter(Summary)


def with_verdict(summary: Summary, typed: Evidence, ticked: Evidence) -> Summary:
    rows = summary.systems
    if not rows:
        summary = replace(summary, **_nothing(summary, typed, ticked))
    elif any(row.coverage is None or row.rejected is None for row in rows):
        contenders = _systems(_Contest(summary, rows, FIGURES).contenders)
        summary = replace(summary, contenders=contenders, **_unchecked(summary, ticked))
    elif len(rows) == 1:
        text = f"{rows[0].name} {_figures(summary, rows[0])}. Run another system on the same "
        text += "images to compare it with."
        summary = replace(summary, **_said("alone", text, "runs"), contenders=_systems(rows))
    else:
        summary = replace(summary, **_decided(summary, len(ticked.items) + len(ticked.left_out)))
    more = []
    if rows and summary.apart:
        names = listed(row.name for row in summary.apart)
        more.append(f"This leaves out {names}, with words for under 90% of the images.")
    if summary.outcome == "best" and (near := _near_the_limit(summary)):
        more.append(f"The limit is within the interval of {listed(near)}, so this could change.")
    if rows and summary.judge and summary.ticked_items < summary.items:
        more.append(_of_the_judge(summary, summary.judge, ticked.collecting))
    elif summary.outcome == "best" and summary.ticked_items < summary.items:
        more.append(f"People have checked {summary.ticked_items:,} of {summary.items:,} images.")
    if rows and not typed.language.is_english:
        more.append(f"In {typed.language.name}, only the same keyword counts for coverage.")
    if rows and summary.provisional:
        more.append("This is provisional: it counts images that still lack answers.")
    if rows and summary.simulated:
        more.append("The answers are simulated.")
    return replace(summary, verdict=" ".join([summary.verdict, *more]))


def _of_the_judge(summary: Summary, judge: JudgeSummary, is_collecting: bool) -> str:
    """What it did to the figures, or why it did nothing."""
    if corrected := [row.name for row in summary.systems if row.corrected]:
        whose = f" for {listed(corrected)}" if len(corrected) < len(summary.systems) else ""
        return (
            f"Rejected words are estimated{whose} from a judge's ticks on "
            f"{counted(judge.images, 'image')}, corrected by people's on a random {judge.sample:,}."
        )
    if not summary.ticked_items:
        return "No verdict rests on the judge alone."
    text = f"People have checked {summary.ticked_items:,} of {summary.items:,} images, and the "
    text += "judge is not used: "
    if summary.sample is None:
        return f"{text}only a random sample of {judge.sample_needed} or more can correct it."
    if judge.sample_needed and judge.sample + judge.waiting < judge.sample_needed:
        return f"{text}the sample needs {judge.sample_needed} of these images to correct it."
    if judge.waiting:
        text += f"the sample lacks ticks on {counted(judge.waiting, 'image')}."
        return text if is_collecting else f"{text} Open the context task again."
    return f"{text}it, people and every run must cover the same words and images."


def _near_the_limit(summary: Summary) -> list[str]:
    limit = summary.most_rejected or 0
    spans = {row.name: row.intervals["rejected"] or (0, 0) for row in summary.systems}
    return [name for name, (low, high) in spans.items() if 100 * low < limit < 100 * high]


def _said(
    outcome: Outcome, text: str, missing: Step = "", pair: Sequence[SystemSummary] = ()
) -> dict[str, Any]:
    two = _systems(pair[:2]) if len(pair) > 1 else []
    return {"outcome": outcome, "verdict": text, "missing": missing, "pair": two}


def _nothing(summary: Summary, typed: Evidence, ticked: Evidence) -> dict[str, Any]:
    images = f"{summary.split} image"
    if not typed.items and not typed.left_out:
        return _said("nothing", f"There are no {images}s to compare on. Add some.", "images")
    if not typed.runs:
        return _said("nothing", "There is no run to compare yet. Run or import a system.", "runs")
    if not typed.items and not ticked.items:
        text = f"No {images} has all its answers yet, so no system can be called better. "
        return _said("nothing", text + "Collect people's keywords.", "answers")
    text = "The runs share no image that has answers"
    if len(summary.apart) == len(typed.runs):
        text = "No run covers 90% of the images that have answers"
    return _said("nothing", f"{text}, so none is compared. Run each system on them all.", "runs")


def _unchecked(summary: Summary, ticked: Evidence) -> dict[str, Any]:
    rows, top = summary.systems, summary.systems[0]
    if top.coverage is None:
        text = "Nobody has typed keywords for these images, so it is not known how much each "
        text += "system covers, and none is best. Collect people's keywords."
        return _said("unchecked", text, "answers", rows)
    leaders = [row.name for row in rows if row.coverage == top.coverage]
    text = f"{listed(leaders)} {'covers' if len(leaders) == 1 else 'each cover'} "
    text += f"{percent(top.coverage)} of what people typed"
    text += ", which is the most" if len(leaders) < len(rows) else ""
    unchecked = [row for row in rows if row.rejected is None]
    whose = f"the words of {listed(row.name for row in unchecked)}"
    if any(item.judged is not None and item.rejected is None for item in ticked.items):
        why = "This version does not record how many people saw each word, so it cannot say which "
        return _said("unchecked", f"{text}. {why}they rejected. Freeze the study again.", "", rows)
    step: Step = "top-up"
    if not summary.ticked_items:
        step, why = "ticks", f"nobody has checked {whose}"
        how = "Ask people to tick the words that fit."
        if summary.judge and summary.sample is None and summary.items > LEAST_SAMPLE:
            how = f"Ask people to tick a random sample of {summary.judge.sample_needed} or more."
        if any(item.judged is None for item in ticked.items):
            why = "the ticks were imported without the words that were shown"
            how = "Import them again with those words."
        elif ticked.collecting:
            why, how = "no image has all its ticks", "Let people finish ticking."
    elif all(row.shown is None for row in unchecked):
        step, why = "runs", f"{listed(r.name for r in unchecked)} gave no words for people to check"
        how = "Run again, or hide the empty run."
    else:
        why, how = f"people were not shown enough of {whose}", "A top-up checks the rest."
        if 0 < max(ticked.pool_depths, default=0) < min(summary.k, max(r.words for r in unchecked)):
            how = f"Raise the pool depth to {summary.k}, then open a top-up."
        elif any(item.topping_up for item in ticked.items):
            how = "A top-up is under way."
    so = ", so no system is best yet" if len(rows) > 1 else ""
    return _said("unchecked", f"{text}. But {why}{so}. {how}", step, rows)


class _Contest:
    """Who beats whom among these systems, on these figures."""

    def __init__(
        self, summary: Summary, rows: Sequence[SystemSummary], figures: Sequence[str]
    ) -> None:
        self.figures = figures
        self._gaps = {(gap.figure, gap.first, gap.second): gap for gap in summary.gaps}
        self.contenders = [b for b in rows if not any(self.beats(a, b) for a in rows)]

    def gaps(self, first: SystemSummary, second: SystemSummary) -> list[Gap]:
        keys = ((figure, first.system, second.system) for figure in self.figures)
        return [self._gaps[key] for key in keys if key in self._gaps]

    def better_on(self, first: SystemSummary, second: SystemSummary) -> list[str]:
        gaps = self.gaps(first, second)
        return [gap.figure for gap in gaps if gap.lead > 0 and gap.holm < LEVEL]

    def beats(self, first: SystemSummary, second: SystemSummary) -> bool:
        leads = [gap.lead for gap in self.gaps(first, second)]
        if len(leads) < len(self.figures) or not self.better_on(first, second):
            return False
        return min(leads) >= -MARGIN - ROUNDING and sum(leads) > ROUNDING


def _decided(summary: Summary, images: int) -> dict[str, Any]:
    rows, limit, among = summary.systems, summary.most_rejected, ""
    if limit is not None:
        rows = [row for row in rows if 100 * (row.rejected or 0) <= limit + ROUNDING]
        among = f" among those with at most {limit:g}% of their words rejected"
    if not rows:
        least = min(summary.systems, key=lambda row: row.rejected or 0)
        text = "The estimate is that people would reject" if least.corrected else "People rejected"
        text += f" more than {limit:g}% of every system's words. The closest is "
        return _said("none-left", f"{text}{least.name}, which {_figures(summary, least)}.")
    contest = _Contest(summary, rows, FIGURES if limit is None else FIGURES[:1])
    contenders, top = contest.contenders, contest.contenders[0]
    # A system may be beaten by a third, and yet not by the only contender.
    rivals = contenders if contenders[1:] else [row for row in rows if not contest.beats(top, row)]
    found = {"contenders": _systems(contenders)}
    if len(rivals) == 1:
        others = [row for row in [*rows, *summary.systems] if row is not top]
        text = f"{top.name} is best{among}: it {_figures(summary, top)}."
        return found | _said("best", text, "", [top, *others]) | {"best": [top.system]}
    pairs = [(a, b) for a, b in permutations(rivals, 2) if a in contenders or b in contenders]
    for wide, safe in pairs:
        if "coverage" in contest.better_on(wide, safe) and contest.better_on(safe, wide):
            text = _trade_off(summary, wide, safe, contenders)
            return found | _said("trade-off", text, "", [wide, safe])
    text = f"{listed(row.name for row in rivals)} are too close to call{among}. "
    advice, step = _to_tell(summary, images, contest, *pairs[0])
    return found | _said("close", text + advice, step, pairs[0])


def _trade_off(
    summary: Summary, wide: SystemSummary, safe: SystemSummary, contenders: Sequence[SystemSummary]
) -> str:
    safes = f"{safe.name}'s"
    gain = _points((wide.coverage or 0) - (safe.coverage or 0))
    text = (
        f"It is a trade-off: {wide.name} covers {gain} more than {safe.name}, but "
        f"{_rejected(summary, wide, 'people')}; {_rejected(summary, safe, whose=safes)}. "
    )
    if others := [row.name for row in contenders if row not in (wide, safe)]:
        return f"{text}Nothing beats {listed(others, 'or')} either."
    return f"{text}Take {safe.name} if wrong words matter more to you than missing ones."


def _to_tell(
    summary: Summary, images: int, contest: _Contest, first: SystemSummary, second: SystemSummary
) -> tuple[str, Step]:
    text, settled = "", [*contest.better_on(first, second), *contest.better_on(second, first)]
    for a, b in ((first, second), (second, first)):
        for figure in contest.better_on(a, b):
            does = "covers more" if figure == "coverage" else "has fewer words rejected"
            text = f"{a.name} {does} than {b.name}, but may be worse on the other figure. "
    gaps = [g for g in contest.gaps(first, second) if g.figure not in settled and g.images_to_tell]
    if not gaps:
        return f"{text}No image so far tells {first.name} from {second.name}.", "images"
    gap = min(gaps, key=lambda gap: gap.images_to_tell or 0)
    step = 10 ** max(1, len(str(gap.images_to_tell)) - 2)
    needed = ceil((gap.images_to_tell or 0) / step) * step
    what = "coverage" if gap.figure == "coverage" else "rejected words"
    shows = f"would show a difference of {_points(max(abs(gap.lead), MARGIN))} in {what}."
    if summary.sample is None and not summary.judge:
        return f"{text}About {needed:,} images in all {shows}", "images"
    if gap.figure == "coverage":
        return f"{text}Typed keywords for about {needed:,} images in all {shows}", "images"
    if summary.sample is not None and needed <= images:
        return f"{text}A sample of about {needed:,} images {shows}", "sample"
    return f"{text}About {needed:,} images in all, each checked by people, {shows}", "images"


def _systems(rows: Sequence[SystemSummary]) -> list[str]:
    return [row.system for row in rows]


def _figures(summary: Summary, row: SystemSummary) -> str:
    covers = f"covers {percent(row.coverage or 0)} of what people typed"
    return f"{covers}, and {_rejected(summary, row)}"


def _rejected(summary: Summary, row: SystemSummary, who: str = "they", whose: str = "its") -> str:
    where = "" if summary.sample is None else " in the sample"
    if not row.people_rejected:
        return (
            f"{who} rejected none of {whose} words{where if row.shown == 1 else ' that they saw'}"
        )
    share = max(row.rejected or 0, ROUNDING)
    words = f"{percent(share)} of {whose} words"
    if (each := round(share * row.words, 1)) >= 1:
        words = f"{each:g} of {whose} {round(row.words, 1):g} words an image ({percent(share)})"
    if row.corrected:
        return f"the estimate is that {who} would reject {words}"
    return f"{who} rejected {words}{where}"


def percent(share: float) -> str:
    """Never rounded to none or to all."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "under 1%" if share < 0.01 else "over 99%"
    return f"{share:.0%}"


def _points(gap: float) -> str:
    return counted(round(100 * gap), "point") if gap >= 0.01 else "under 1 point"
