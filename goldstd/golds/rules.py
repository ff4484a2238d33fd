"""Which rule turns a task's answers into its gold."""

import re
from dataclasses import dataclass
from typing import Self

from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import Study, Task


@dataclass(frozen=True)
class Rule:
    """Prints as `union`, `at-least-N` or `dawid-skene`."""

    votes: int = 1
    dawid_skene: bool = False

    @classmethod
    def parse(cls, name: str) -> Self:
        if name in ("union", "dawid-skene"):
            return cls(dawid_skene=name == "dawid-skene")
        if at_least := re.fullmatch(r"at-least-([1-9][0-9]?)", name):
            return cls(votes=int(at_least[1]))
        raise Refusal(
            f"There is no gold rule called “{name[:40]}”. "
            "Choose union, at-least-N (such as at-least-3) or dawid-skene."
        )

    def __str__(self) -> str:
        if self.dawid_skene:
            return "dawid-skene"
        return "union" if self.votes == 1 else f"at-least-{self.votes}"

    @property
    def label(self) -> str:
        if self.dawid_skene:
            return "Dawid-Skene"
        return "union" if self.votes == 1 else f"at least {self.votes} votes"


UNION = Rule()
DAWID_SKENE = Rule(dawid_skene=True)


def rule_of(study: Study, gold: str) -> Rule:
    """The study's rule for a gold. A text has no votes, so its rule is always the union."""
    chosen = study.gold_rules.filter(task=gold).first()
    return Rule.parse(chosen.rule) if chosen else UNION


def rules_for(study: Study, task: str) -> list[Rule]:
    """Those that the study can choose from."""
    by_votes = [Rule(votes) for votes in range(1, study.people_per_item + 1)]
    return [*by_votes, DAWID_SKENE] if task == Task.CONTEXT else by_votes


def check_suits(rule: Rule, gold: str) -> None:
    if rule.dawid_skene and gold != Task.CONTEXT:
        raise Refusal("Dawid-Skene weighs ticks, so it suits only the context gold.")
    if rule != UNION and gold not in Task.values:
        raise Refusal(f"The {gold} gold comes from a text, so it has no votes to count.")


def set_rules(study: Study, rules: dict[str, Rule]) -> None:
    """Choose the rule of each task named."""
    for task, rule in rules.items():
        check_suits(rule, task)
        if rule.votes > study.people_per_item:
            raise Refusal(
                f"No keyword can get {rule.votes} votes: "
                f"this study asks {study.people_per_item} people about each image."
            )
    with study_transaction(study.pk):
        for task, rule in rules.items():
            study.gold_rules.update_or_create(task=task, defaults={"rule": str(rule)})
