"""All that a report is computed from, as plain frozen values, and its subsets.

It is read from the database or from a version's file. Nothing after it knows which.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Self

from annotator.text import ENGLISH, Language
from annotator.text.replies import ARTICLE
from evaluation.answers import Edits
from goldstd.core.errors import Refusal
from goldstd.core.wording import counted, listed
from goldstd.reports.choices import Choices
from goldstd.reports.voting import LeftOut, Vote


@dataclass(frozen=True, slots=True)
class PageEvidence:
    """Which of an item's gold words its page has, as systems saw it. It holds no text."""

    mentioned: frozenset[str]
    candidates: frozenset[str]
    """Those that the built-in systems may pick."""


@dataclass(frozen=True, slots=True)
class ItemEvidence:
    key: str
    gold: Set[str]
    votes: Mapping[str, int]
    """Every keyword that anyone gave, before the gold rule."""
    ranked: Mapping[str, Sequence[str]]
    """Each system's words, before the edits. A system that does not cover the item is absent."""
    judged: Set[str] | None = None
    """The words that people were shown, where that is known."""
    rejected: Set[str] | None = None
    """Those of them that fewer than half of the people who saw them ticked, where that is known."""
    pooled: Mapping[str, Set[str]] = field(default_factory=dict)
    """By run label, the words that each run brought to a pool that people have judged."""
    rounds: Sequence[Sequence[Vote]] = ()
    """Single people's answers. Scores and their tests do not need them."""
    topping_up: bool = False
    has_caption: bool = False
    page: PageEvidence | None = None
    """Read only for the analysis of errors."""
    seen: Mapping[str, int] = field(default_factory=dict)
    """How many people saw each of the judged words, where that is known."""

    @property
    def answers(self) -> list[Vote]:
        return [answer for answers in self.rounds for answer in answers]


@dataclass(frozen=True)
class RunEvidence:
    label: str
    name: str
    """In tables."""
    caption: str = "seen"
    learnt_from: str | None = None


@dataclass(frozen=True, slots=True)
class JudgedImage:
    ranked: Mapping[str, Sequence[str]]
    """As in `ItemEvidence`, for the image may have no answers."""
    fits: Mapping[str, bool]
    """For each word that the judge gave a verdict on, before the edits."""


@dataclass(frozen=True)
class JudgeEvidence:
    """A model's ticks, which only the summary reads (rule 21)."""

    name: str
    images: Mapping[str, JudgedImage]
    """By key: those of the split that it has judged, and that are not held back."""


@dataclass(frozen=True)
class Evidence:
    study: str
    choices: Choices
    """With the rule and the cutoffs filled in."""
    items: Sequence[ItemEvidence]
    """By key, so that seeded tests give the same figures in whatever order items came in."""
    runs: Mapping[str, RunEvidence]
    """By system, in the order of the tables."""
    language: Language = ENGLISH
    left_out: Mapping[str, str] = field(default_factory=dict)
    """For the key of each other item of the split, why it has no gold."""
    unscored: Sequence[str] = ()
    """The names of systems that have runs, none of which suits this gold (rule 12)."""
    hidden_runs: int = 0
    """How many that suit this gold the researcher has hidden."""
    edits: Edits = field(default_factory=dict)
    pool_depths: Sequence[int] = ()
    simulated: bool = False
    collecting: bool = False
    show_text: bool = False
    word_classes: str = "nouns"
    fields: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By key, for items that are left out too: the values by which they can be grouped."""
    baselines: Mapping[str, RunEvidence] = field(default_factory=dict)
    """What the marks of significance refer to, even if they are not among the chosen rows."""
    other: "Evidence | None" = None
    """The other gold that people gave. Read only to compare the two, or for its ticks."""
    sample: Set[str] | None = None
    """In GScontext, if a sample was drawn: the keys in it, answered or not."""
    sample_seed: int | None = None
    judge: JudgeEvidence | None = None
    """In GScontext, for the summary."""

    def only(self, keys: Collection[str]) -> Self:
        """The evidence on a subset of the items."""
        wanted, judge = set(keys), self.judge
        if judge:
            judge = replace(judge, images={k: v for k, v in judge.images.items() if k in wanted})
        return replace(
            self,
            items=tuple(item for item in self.items if item.key in wanted),
            left_out={key: why for key, why in self.left_out.items() if key in wanted},
            sample=None if self.sample is None else wanted & self.sample,
            judge=judge,
        )

    def sampled(self, seed: int | None) -> Self:
        """With the sample that this seed drew, if any: all that is not left out of it."""
        if seed is None:
            return self
        outside = (LeftOut.NOT_SAMPLED.label, LeftOut.HELD_BACK.label)
        waiting = {key for key, why in self.left_out.items() if why not in outside}
        return replace(self, sample=waiting | {item.key for item in self.items}, sample_seed=seed)


def article_warning(evidence: Evidence) -> str:
    """Normaliser 1 keeps people's articles and drops a system's. A merge mends that."""
    items = evidence.items if evidence.runs and evidence.language.version == 1 else ()
    if not (kept := sorted(filter(ARTICLE.match, {word for i in items for word in i.votes}))):
        return ""
    return (
        f"This study keeps the article of {counted(len(kept), 'keyword')}, such as “{kept[0]}”, "
        "which no system's word can match. Merge each into the word without it."
    )


NONE = "(none)"
"""The value of a field that an item lacks."""

BASELINES = ("doctitle", "tfidf")
MOST_NAMED = 12


def as_value(cell: object) -> str:
    """A manifest's cell as someone would type it."""
    if cell is None:
        return NONE
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return " ".join(text.split()) or NONE


def field_names(evidence: Evidence) -> list[str]:
    return sorted({name for fields in evidence.fields.values() for name in fields})


def commonest_values(evidence: Evidence, most: int) -> dict[str, list[str]]:
    """For a menu: each field's values, in their order."""
    menu = {}
    for column in field_names(evidence):
        groups = keys_by_value(evidence, column)
        kept = sorted(groups, key=lambda value: -len(groups[value]))[:most]
        menu[column] = sorted(kept, key=_naturally)
    return menu


def keys_by_value(evidence: Evidence, column: str) -> dict[str, list[str]]:
    """Every item of the split, scored or not, under its value. Numbers are in their order."""
    if not evidence.fields and (evidence.items or evidence.left_out):
        raise Refusal("Subsets are unavailable, because these results hold no fields of the items.")
    if evidence.fields and column not in (names := field_names(evidence)):
        raise Refusal(f"No item has a field called “{column[:60]}”. They have {_some(names)}.")
    groups = defaultdict(list)
    for key in [*(item.key for item in evidence.items), *evidence.left_out]:
        groups[evidence.fields.get(key, {}).get(column, NONE)].append(key)
    return {value: groups[value] for value in sorted(groups, key=_naturally)}


def check_matching(choices: Choices, language: Language) -> None:
    if choices.matching == "lenient" and not language.is_english:
        raise Refusal(
            "Lenient matching uses WordNet, which knows only English, and this study is in "
            f"{language.name}. Merge synonyms under Keywords instead."
        )


def chosen(evidence: Evidence) -> Evidence:
    """Only the items and systems that its choices name."""
    check_matching(evidence.choices, evidence.language)
    choices, kept = evidence.choices, evidence
    for column, values in choices.subset.items():
        groups = keys_by_value(evidence, column)
        if groups and (unknown := [value for value in values if value not in groups]):
            raise Refusal(
                f"No {choices.split} item has “{unknown[0][:60]}” for {column}. "
                f"They have {_some(groups)}."
            )
        kept = kept.only([key for value in values for key in groups.get(value, ())])

    def systems(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(_system(evidence, name) for name in names if name)

    rows, pair = systems(choices.systems), systems(choices.pair)
    baseline = systems([choices.baseline])
    # A system that was named, for whatever purpose, has a row.
    shown = dict.fromkeys([*rows, *pair, *baseline] if rows else evidence.runs)
    return replace(
        kept,
        choices=replace(choices, systems=rows, pair=pair, baseline="".join(baseline)),
        runs={system: evidence.runs[system] for system in shown},
        baselines={s: evidence.runs[s] for s in baseline or BASELINES if s in evidence.runs},
        unscored=() if rows else evidence.unscored,
    )


def _system(evidence: Evidence, name: str) -> str:
    """It may be given by its name in tables."""
    known = {run.name: s for s, run in evidence.runs.items()} | {s: s for s in evidence.runs}
    if name not in known:
        others = f" Choose from {listed(evidence.runs)}." if evidence.runs else ""
        raise Refusal(f"“{name[:60]}” has no run for this gold.{others}")
    return known[name]


def _naturally(value: str) -> tuple[bool, list[tuple[int, str]], str]:
    parts = re.findall(r"([0-9]{1,18})|([^0-9]+)", value.casefold())
    return value == NONE, [(int(digits or -1), rest) for digits, rest in parts], value


def _some(names: Iterable[str]) -> str:
    quoted = [f"“{name[:60]}”" for name in names]
    if len(quoted) > MOST_NAMED:
        quoted[MOST_NAMED:] = [f"{len(quoted) - MOST_NAMED:,} more"]
    return listed(quoted)
