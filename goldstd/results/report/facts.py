"""What a methods paragraph must say about a study."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F

from evaluation.bootstrap import RESAMPLES
from goldstd.golds.rules import Rule
from goldstd.models import Answer, Gold, Study
from goldstd.results.choices import Choices
from goldstd.results.report.evidence import Evidence
from goldstd.results.report.systems import swaps


def rule_name(choices: Choices) -> str | None:
    if not choices.from_people:
        return None
    rule = Rule.parse(choices.rule)
    if rule.dawid_skene:
        return "the words that Dawid-Skene accepts"
    return "the union of the answers" if rule.votes == 1 else f"the words with {rule.label}"


def is_collecting(study: Study, choices: Choices) -> bool:
    """Whether a ballot of this gold and split is on offer and short of answers."""
    ballots = study.ballots.filter(task=choices.gold, item__split=choices.split, offered=True)
    return choices.provisional or ballots.filter(answered__lt=F("seats")).exists()


def facts(study: Study, evidence: Evidence) -> dict[str, Any]:
    gold, split = evidence.choices.gold, evidence.choices.split
    votes = [vote for item in evidence.items for vote in item.answers]
    rounds = study.rounds.all() if gold == Gold.CONTEXT else study.rounds.none()
    scored = {(item.item, vote.round) for item in evidence.items for vote in item.answers}
    imported = Answer.objects.filter(
        ballot__study=study,
        ballot__task=gold,
        ballot__item__split=split,
        status=Answer.Status.COUNTED,
        imported=True,
    ).values_list("ballot__item", "ballot__round")
    struck = sum(into is None for into in evidence.edits.values())
    return {
        "participants": len({vote.person for vote in votes}),
        "answers": len(votes),
        "imported": sum(ballot in scored for ballot in imported),
        "answers_per_ballot": _span(len(r) for item in evidence.items for r in item.rounds),
        "words_per_answer": _span(len(vote.ticked) for vote in votes),
        "rounds": max((len(item.rounds) for item in evidence.items), default=0),
        "pooled_runs": sorted(set(rounds.exclude(runs=None).values_list("runs__label", flat=True))),
        "pool_depth": _span(rounds.values_list("depth", flat=True)),
        "show_text": study.show_text,
        "word_classes": study.word_classes,
        "merged": len(evidence.edits) - struck,
        "struck": struck,
        "resamples": RESAMPLES,
        "swaps": swaps(evidence),
    }


def _span(numbers: Iterable[int]) -> list[int]:
    """The least and the most."""
    seen = set(numbers) or {0}
    return [min(seen), max(seen)]
