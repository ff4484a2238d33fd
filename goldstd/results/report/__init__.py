"""A study's figures for one gold, as plain data. This loads numpy, so only a job imports it."""

from typing import Any

from goldstd.models import Gold, Study
from goldstd.results.choices import FORMAT, Choices
from goldstd.results.report import people, systems
from goldstd.results.report.evidence import read_evidence
from goldstd.results.report.facts import facts, is_collecting, rule_name
from goldstd.results.report.fairness import fairness
from goldstd.results.report.warnings import warnings


def build_report(study: Study, choices: Choices) -> dict[str, Any]:
    """The same study and choices give the same report. It holds no person or row id."""
    choices = choices.settled(study)
    evidence = read_evidence(study, choices)
    report = {
        "format": FORMAT,
        "study": study.name,
        "simulated": study.simulated,
        **choices.as_json(),
        "gold_name": Gold(choices.gold).label,
        "rule": choices.rule if choices.from_people else None,
        "rule_name": rule_name(choices),
        "seed": systems.SEED,
        "collecting": is_collecting(study, choices),
        "items": len(evidence.items),
        "relevant": sum(map(len, evidence.golds)),
        "left_out": [{"reason": why, "items": n} for why, n in sorted(evidence.left_out.items())],
        "runs": systems.runs(evidence),
        "scores": systems.scores(evidence),
        **systems.under_three_votes(evidence),
        "curves": systems.curves(evidence),
        "comparisons": systems.comparisons(evidence),
        "agreement": people.agreement(evidence),
        "reference": people.reference(evidence),
        "growth": people.growth(evidence),
        "fairness": fairness(study, evidence),
        "facts": facts(study, evidence),
    }
    return report | {"warnings": warnings(study, evidence, report)}
