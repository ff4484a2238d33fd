"""What the researcher is told once the runs that they asked for have ended."""

from collections.abc import Iterator, Sequence
from typing import Any

from goldstd.errors import Refusal
from goldstd.models import Run, Study
from goldstd.runs.planning import Plan
from goldstd.wording import counted, listed, plural


def outcome(study: Study, runs: Sequence[Run], plan: Plan) -> dict[str, Any]:
    done = [run for run in runs if run.state == Run.State.DONE]
    warnings = [
        *plan.warnings,
        *dict.fromkeys(f"{run.system} did not run. {run.error}" for run in runs if run.error),
    ]
    if not done:
        raise Refusal("\n".join(warnings))
    warnings += [*_not_covered(done), *_reply_warnings(done)]
    if later := study.items.filter(pk__gt=plan.last_item).count():
        warnings.append(
            f"{counted(later, 'item')} came after these runs began. "
            f"Run the systems again to cover {plural(later, 'it', 'them')}."
        )
    systems = len({run.system for run in done})
    return {
        "summary": f"{counted(systems, 'system has', 'systems have')} run.",
        "warnings": warnings,
        "runs": [run.label for run in done],
    }


def _not_covered(runs: Sequence[Run]) -> Iterator[str]:
    for number in sorted({run.without_text for run in runs} - {0}):
        labels = [run.title for run in runs if run.without_text == number]
        yield (
            f"{listed(labels)} {plural(len(labels), 'does', 'do')} not cover "
            f"{counted(number, 'item')} with no text to read. Scores leave out such items."
        )
    for run in runs:
        if run.failures and (first := run.outputs.exclude(error="").order_by("item").first()):
            yield (
                f"{run.title} failed on {counted(run.failures, 'item')}, which it does not cover. "
                "The run's page has the errors; running it again retries just those. "
                f"The first was: {first.error}"
            )


def _reply_warnings(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        if empty := run.usage.get("without_keywords"):
            yield (
                f"{run.title} replied with an empty list for {counted(empty, 'item')}, which "
                "will score as empty."
            )
        if "temperature" in run.usage.get("refused", ()):
            yield (
                f"The model of {run.title} refused the temperature, so it was asked without one. "
                "Its replies may vary from one request to the next."
            )
        if cut := run.usage.get("cut_off"):
            replies = counted(cut, "reply", "replies")
            yield f"{run.title} had {replies} cut off at the limit on tokens."
