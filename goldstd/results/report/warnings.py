"""What a reader must know before trusting a report's scores."""

from collections.abc import Iterator, Sequence

from goldstd.results.evidence import Evidence
from goldstd.results.report.types import Caution, TestedScore
from goldstd.wording import counted, listed

EXAMPLES = 2


def warnings(evidence: Evidence, scores: Sequence[TestedScore]) -> list[Caution]:
    """A `kind` is for scripts, and for the page to add a link."""
    found = [*_about_pools(evidence, scores), *_about_coverage(evidence)]
    return [Caution(kind, text) for kind, text in found]


def _about_pools(evidence: Evidence, scores: Sequence[TestedScore]) -> Iterator[tuple[str, str]]:
    short = [score for score in scores if score.judged is not None and score.judged < 1]
    if short:
        systems = {score.system for score in short}
        names = listed(run.name for system, run in evidence.runs.items() if system in systems)
        text = f"Nobody was shown some words of {names}. They score as wrong until a top-up."
        yield "unjudged", text
    depth, k = max(evidence.pool_depths, default=0), max((score.k for score in short), default=0)
    if 0 < depth < k:
        text = f"The pools hold each run's top {depth} words, and k goes to {k}. "
        text += f"A top-up reaches the rest only if the pool depth is {k} or more."
        yield "shallow_pool", text
    unknown = sum(item.judged is None for item in evidence.items)
    if unknown and evidence.choices.gold == "context":
        text = (
            f"Ticks for {counted(unknown, 'item')} were imported without the words that were "
            "shown, so the judged share is unknown. Any word that nobody was shown scores as wrong."
        )
        yield "unknown_pool", text
    waiting = sum(item.topping_up for item in evidence.items)
    if waiting and not evidence.choices.provisional:
        text = f"A top-up is under way for {counted(waiting, 'item')}. Each counts once it is full."
        yield "topping_up", text


def _about_coverage(evidence: Evidence) -> Iterator[tuple[str, str]]:
    for system, run in evidence.runs.items():
        missed = [item.key for item in evidence.items if system not in item.ranked]
        examples = ", ".join(missed[:EXAMPLES]) + (", …" if len(missed) > EXAMPLES else "")
        if missed and len(missed) == len(evidence.items):
            yield "uncovered", f"Run {run.label} covers none of these items, so it has no scores."
        elif missed:
            text = (
                f"Run {run.label} does not cover {counted(len(missed), 'item')} ({examples}). It "
                "is scored on the rest, and tested against each other run on the items they share."
            )
            yield "uncovered", text
    # Rule 12 can leave a system out, which would otherwise look like a mistake.
    if evidence.unscored:
        mode = "withheld" if evidence.choices.gold == "caption" else "seen"
        text = f"Not scored: {listed(evidence.unscored)}. This gold needs a run made with the "
        yield "unscored", f"{text}caption {mode}, and with the study's present candidate words."
    if empty := sum(not item.gold for item in evidence.items):
        text = f"The gold is empty for {counted(empty, 'item')}, where every word scores as wrong."
        yield "empty_golds", text
