"""Evidence laid out as the `evaluation` package takes it, with each run marked once."""

from collections.abc import Sequence, Set
from functools import cached_property
from typing import cast

from annotator.text._relations import equivalence, equivalence_keys
from evaluation.answers import Answers, joined
from evaluation.averages import Average
from evaluation.matching import KeyedMatches, Matches, credits, edited_ranks
from evaluation.tally import Tally, mark
from goldstd.results.evidence import Evidence, ItemEvidence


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
