"""Pools: the union of the pooled runs' top words, frozen into context ballots (rule 5)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from django.db.models import Max

from annotator.text import normalise
from goldstd.collect import ballots
from goldstd.database import batches, in_pages
from goldstd.errors import Refusal
from goldstd.jobs.execution import job_kind, progress_of
from goldstd.jobs.queue import enqueue
from goldstd.models import Answer, Ballot, Gold, Item, Job, Output, Run, Study, Task
from goldstd.runs.current import current_runs

PREVIEWED_ITEMS = 100


@dataclass(frozen=True)
class Preview:
    """The sizes of the ballots that pooling would make, among the first so many items."""

    items: int
    is_sample: bool
    ballots: int
    smallest: int
    median: float
    largest: int


def open_context(study: Study, runs: Sequence[Run] | None = None) -> Job:
    """Freeze a pool for each annotated item that has none, and offer the context ballots."""
    first = study.rounds.order_by("number").first()
    return _start(study, runs, first.number if first else _next_round(study), is_top_up=False)


def top_up(study: Study, runs: Sequence[Run] | None = None) -> Job:
    """Ask about just those words of the runs that no ballot has shown. Earlier answers stand."""
    if not study.ballots.filter(task=Task.CONTEXT).exists():
        raise Refusal("There is nothing to top up before the context task has been opened.")
    return _start(study, runs, _next_round(study), is_top_up=True)


def preview(study: Study, runs: Sequence[Run]) -> Preview:
    items = list(ballots.annotated_items(study).order_by("pk")[: PREVIEWED_ITEMS + 1])
    sample = items[:PREVIEWED_ITEMS]
    sizes = [len(words) for words in _new_words(study, runs, sample).values()]
    spread = (min(sizes), median(sizes), max(sizes)) if sizes else (0, 0, 0)
    return Preview(len(sample), len(items) > len(sample), len(sizes), *spread)


def runs_labelled(study: Study, labels: Sequence[str]) -> list[Run]:
    finished = {run.label: run for run in study.runs.filter(state=Run.State.DONE)}
    if unknown := [label for label in labels if label not in finished]:
        raise Refusal(f"There is no finished run “{unknown[0]}”. There are: {', '.join(finished)}.")
    return [finished[label] for label in dict.fromkeys(labels)]


def _next_round(study: Study) -> int:
    last = study.ballots.filter(task=Task.CONTEXT).aggregate(last=Max("round", default=0))["last"]
    return int(last) + 1


def _start(study: Study, runs: Sequence[Run] | None, number: int, *, is_top_up: bool) -> Job:
    ballots.check_can_open(study)
    pooled = current_runs(study, Gold.CONTEXT) if runs is None else runs
    if not pooled:
        raise Refusal("The context task shows the systems' words. Run or choose a system first.")
    run_ids = [run.pk for run in pooled]
    return enqueue(freeze, study, key="pool", run_ids=run_ids, number=number, is_top_up=is_top_up)


@job_kind("runs.pool", "Freezing the pools")
def freeze(job: Job, run_ids: list[int], number: int, is_top_up: bool) -> dict[str, Any]:
    study, progress = job.study, progress_of(job)
    runs = list(study.runs.filter(pk__in=run_ids))
    items = [item for page in in_pages(ballots.annotated_items(study)) for item in page]
    in_round = study.ballots.filter(task=Task.CONTEXT, round=number)
    pooled = study.ballots.filter(task=Task.CONTEXT, words__isnull=False)
    settled = set((in_round if is_top_up else in_round | pooled).values_list("item", flat=True))
    unpooled = [item for item in items if item.pk not in settled]
    done = 0
    for batch in batches(unpooled):
        progress("Pooling", done, len(unpooled))
        if pools := _new_words(study, runs, batch):
            this_round, _ = study.rounds.get_or_create(
                number=number, defaults={"depth": study.pool_depth}
            )
            this_round.runs.add(*runs)
            new = [ballots.new_ballot(study, i, Task.CONTEXT, w, number) for i, w in pools.items()]
            ballots.add_ballots(study, new)
        done += len(batch)

    count = in_round.count()
    if is_top_up and not count:
        return {"summary": "Every top word of these runs is already on a ballot.", "ballots": 0}
    if not pooled.exists():
        raise Refusal("These runs have no word for any item that people are to annotate.")
    ballots.offer(study, Task.CONTEXT)
    opened = f"Top-up round {number}" if is_top_up else "The context task"
    return {
        "summary": f"{opened} is open, with {count:,} ballot{'s' * (count != 1)}.",
        "warnings": _warnings(study, runs, len(items)),
        "ballots": count,
    }


def _warnings(study: Study, runs: Sequence[Run], items: int) -> list[str]:
    annotated = {"item__split__in": study.annotated_splits}
    warnings = [
        f"{run.label} does not cover {items - covered:,} of the {items:,} items, "
        "so their pools lack its words."
        for run in runs
        if (covered := run.outputs.filter(error="", **annotated).count()) < items
    ]
    asked = study.ballots.filter(task=Task.CONTEXT, **annotated).values("item").distinct().count()
    if asked < items:
        warnings.append(f"No run has a word for {items - asked:,} items, so they have no ballot.")
    return warnings


def _new_words(study: Study, runs: Sequence[Run], items: Sequence[Item]) -> Mapping[Item, set[str]]:
    """For each item that has any, the runs' top words that nobody has been asked about."""
    words: dict[int, set[str]] = defaultdict(set)
    outputs = Output.objects.filter(run__in=runs, item__in=items)
    for item_id, ranked in outputs.values_list("item", "words"):
        words[item_id].update(ranked[: study.pool_depth])
    asked = Ballot.objects.filter(item__in=items, task=Task.CONTEXT)
    for item_id, shown in asked.values_list("item", "words"):
        words[item_id].difference_update(shown or [])
    # Imported ticks have no pool of ours, but their words were asked about all the same.
    imported = Answer.objects.filter(ballot__in=asked.filter(words__isnull=True))
    for item_id, ticked, shown in imported.values_list("ballot__item", "keywords", "shown_words"):
        words[item_id].difference_update(map(normalise, [*ticked, *(shown or [])]))
    return {item: words[item.pk] for item in items if words[item.pk]}
