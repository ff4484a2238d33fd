"""What a methods paragraph must say about a study."""

from collections.abc import Iterable

from evaluation.bootstrap import RESAMPLES
from goldstd.results.evidence import Evidence
from goldstd.results.report.systems import swaps
from goldstd.results.report.types import Facts, Span


def rule_name(rule: str) -> str:
    named = {
        "union": "the union of the answers",
        "dawid-skene": "the words that Dawid-Skene accepts",
    }
    return named.get(rule) or f"the words with at least {rule.removeprefix('at-least-')} votes"


def facts(evidence: Evidence) -> Facts:
    items = evidence.items
    answers = [answer for item in items for answer in item.answers]
    struck = sum(into is None for into in evidence.edits.values())
    return Facts(
        participants=len({answer.person for answer in answers}),
        answers=len(answers),
        imported=sum(answer.imported for answer in answers),
        answers_per_ballot=_span(len(round_) for item in items for round_ in item.rounds),
        words_per_answer=_span(len(answer.ticked) for answer in answers),
        rounds=max((len(item.rounds) for item in items), default=0),
        pooled_runs=sorted({label for item in items for label in item.pooled}),
        pool_depth=_span(evidence.pool_depths),
        show_text=evidence.show_text,
        word_classes=evidence.word_classes,
        merged=len(evidence.edits) - struck,
        struck=struck,
        resamples=RESAMPLES,
        swaps=swaps(evidence),
        described=sum(answer.described for answer in answers),
        has_captions=any(item.has_caption for item in items),
        studentised=True,
        hidden_runs=evidence.hidden_runs,
    )


def _span(numbers: Iterable[int]) -> Span:
    seen = set(numbers) or {0}
    return min(seen), max(seen)
