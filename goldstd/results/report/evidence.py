"""All that an evaluation reads from the database."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property
from typing import cast

from annotator.text import head, synonyms
from evaluation.answers import Answers, joined
from evaluation.averages import Average
from evaluation.matching import Edits, Matches
from evaluation.tally import Tally, mark
from goldstd.golds.derive import item_golds
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import ItemGold
from goldstd.golds.rules import Rule
from goldstd.models import Run, Study
from goldstd.results.choices import Choices
from goldstd.runs.current import current_runs

Ranked = Sequence[Sequence[str] | None]
"""A run's words for each item, or None where it does not cover the item."""


@dataclass(frozen=True)
class Evidence:
    choices: Choices
    items: Sequence[ItemGold]
    left_out: Mapping[str, int]
    edits: Edits
    # Both by system, in the order of the tables.
    runs: Mapping[str, Run]
    ranked: Mapping[str, Ranked]

    @property
    def average(self) -> Average:
        return cast(Average, self.choices.average)

    @cached_property
    def matches(self) -> Matches | None:
        return _lenient() if self.choices.matching == "lenient" else None

    @cached_property
    def golds(self) -> list[Set[str]]:
        return [item.keywords.keys() for item in self.items]

    @cached_property
    def answers(self) -> list[Answers]:
        return [joined([[v.ticked for v in votes] for votes in i.rounds]) for i in self.items]

    @cached_property
    def marked(self) -> dict[str, Tally]:
        return {system: self.mark(system, self.golds) for system in self.runs}

    @cached_property
    def tallies(self) -> dict[int, dict[str, Tally]]:
        return {
            k: {system: tally.at(k) for system, tally in self.marked.items()}
            for k in self.choices.cutoffs
        }

    def mark(self, system: str, golds: Sequence[Set[str]]) -> Tally:
        depth = max(self.choices.cutoffs)
        ranked = [words and words[:depth] for words in self.ranked[system]]
        return mark(ranked, golds, matches=self.matches, edits=self.edits)


def read_evidence(study: Study, choices: Choices) -> Evidence:
    edits = edits_of(study)
    items, left_out = [], Counter[str]()
    rule = Rule.parse(choices.rule)
    for item in item_golds(
        study, choices.gold, choices.split, rule=rule, edits=edits, provisional=choices.provisional
    ):
        if item.left_out:
            left_out[str(item.left_out.label)] += 1
        else:
            items.append(item)
    # By key, so that the seeded tests give the same figures in whatever order items came in.
    items.sort(key=lambda item: item.key)
    runs = {run.system: run for run in current_runs(study, choices.gold)}
    ranked = {system: ranked_words(run, choices.split, items) for system, run in runs.items()}
    return Evidence(choices, items, left_out, edits, runs, ranked)


def ranked_words(run: Run, split: str, items: Sequence[ItemGold]) -> Ranked:
    outputs = run.outputs.filter(error="", item__split=split).values_list("item", "words")
    # Interned, a large study's runs hold each word once.
    by_item = {item: list(map(sys.intern, words)) for item, words in outputs.iterator()}
    return [by_item.get(item.item) for item in items]


def _lenient() -> Matches:
    head_of, synonyms_of = cache(head), cache(synonyms)
    return lambda word, gold: head_of(word) == head_of(gold) or gold in synonyms_of(word)
