"""What a reader must know before trusting a report's scores."""

from collections.abc import Iterator, Sequence

from goldstd.results.evidence import Evidence
from goldstd.results.report.types import Caution, TestedScore
from goldstd.wording import counted, listed

EXAMPLES = 2


def warnings(evidence: Evidence, scores: Sequence[TestedScore]) -> list[Caution]:
    """A `kind` is for scripts, and for the page to add a link."""
    found = {
        "unjudged": _unjudged(evidence, scores),
        "shallow_pool": _shallow_pool(evidence, scores),
        "unknown_pool": _unknown_pool(evidence),
        "topping_up": _topping_up(evidence),
        "uncovered": _uncovered(evidence),
        "unscored": _unscored(evidence),
        "empty_golds": _empty_golds(evidence),
    }
    return [Caution(kind, text) for kind, texts in found.items() for text in texts]


def _unjudged(evidence: Evidence, scores: Sequence[TestedScore]) -> Iterator[str]:
    if short := {s.system for s in scores if s.judged is not None and s.judged < 1}:
        systems = listed(run.name for system, run in evidence.runs.items() if system in short)
        yield f"Nobody was shown some words of {systems}. They score as wrong until a top-up."


def _shallow_pool(evidence: Evidence, scores: Sequence[TestedScore]) -> Iterator[str]:
    depth = max(evidence.pool_depths, default=0)
    short = [s.k for s in scores if s.k > depth and s.judged is not None and s.judged < 1]
    if depth and short:
        yield (
            f"The pools hold each run's top {depth} words, and k goes to {max(short)}. "
            f"A top-up reaches the rest only if the pool depth is {max(short)} or more."
        )


def _unknown_pool(evidence: Evidence) -> Iterator[str]:
    unknown = sum(item.judged is None for item in evidence.items)
    if unknown and evidence.choices.gold == "context":
        yield (
            f"Ticks for {counted(unknown, 'item')} were imported without the words that were "
            "shown, so the judged share is unknown. Any word that nobody was shown scores as wrong."
        )


def _topping_up(evidence: Evidence) -> Iterator[str]:
    waiting = sum(item.topping_up for item in evidence.items)
    if waiting and not evidence.choices.provisional:
        yield f"A top-up is under way for {counted(waiting, 'item')}. Each counts once it is full."


def _uncovered(evidence: Evidence) -> Iterator[str]:
    for system, run in evidence.runs.items():
        missed = [item.key for item in evidence.items if system not in item.ranked]
        examples = ", ".join(missed[:EXAMPLES]) + (", …" if len(missed) > EXAMPLES else "")
        if missed and len(missed) == len(evidence.items):
            yield f"Run {run.label} covers none of these items, so it has no scores."
        elif missed:
            yield (
                f"Run {run.label} does not cover {counted(len(missed), 'item')} ({examples}). It "
                "is scored on the rest, and tested against each other run on the items they share."
            )


def _unscored(evidence: Evidence) -> Iterator[str]:
    """Rule 12 can leave a system out, which would otherwise look like a mistake."""
    if evidence.unscored:
        mode = "withheld" if evidence.choices.gold == "caption" else "seen"
        yield (
            f"Not scored: {listed(evidence.unscored)}. This gold needs a run made with the "
            f"caption {mode}, and with the study's present candidate words."
        )


def _empty_golds(evidence: Evidence) -> Iterator[str]:
    if empty := sum(not item.gold for item in evidence.items):
        yield f"The gold is empty for {counted(empty, 'item')}, where every word scores as wrong."
