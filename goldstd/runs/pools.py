"""Pools: the union of the pooled runs' top words, frozen into context ballots (rule 5).

A round's record never changes. Words of other runs, or of another depth, make another round.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from django.db.models import F, Max, Q, QuerySet

from goldstd.collect import ballots
from goldstd.collect.imported import give_pool, words_asked
from goldstd.core.database import batches, study_transaction
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.wording import counted, listed, plural
from goldstd.jobs.execution import Progress, job_kind, progress_of
from goldstd.jobs.queue import enqueue, key_of
from goldstd.jobs.unsettled import unsettled_jobs
from goldstd.models import Ballot, Gold, Item, Job, Output, Round, Run, Study, Task
from goldstd.runs.current import current_runs, unfinished_runs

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


@dataclass(frozen=True)
class Pooling:
    """Whose words go into a pool, and how many of each run's."""

    run_ids: frozenset[int]
    depth: int

    @classmethod
    def of(cls, record: Round) -> "Pooling":
        return cls(frozenset(record.runs.values_list("pk", flat=True)), record.depth)


def open_context(study: Study, runs: Sequence[Run] | None = None, sample: int | None = None) -> Job:
    """Freeze a pool for each annotated item that has none, and offer the context ballots.

    `sample` draws so many items, or enlarges the sample. Without it, a sample stays as it is.
    """
    with study_transaction(study.pk):
        study.refresh_from_db()
        pooling = _with_earlier(study, _chosen(study, runs))
        if sample is not None:
            unasked = list(ballots.without_ballot(study, Task.CONTEXT))
            if not study.sample_size and study.rounds.exists() and not _new_words(pooling, unasked):
                raise Refusal("The context task was opened on every image, so it takes no sample.")
            ballots.draw_sample(study, sample)
        return _start(study, pooling, is_top_up=False)


def _with_earlier(study: Study, pooling: Pooling) -> Pooling:
    """An image that joins a sample is shown with every run that the others were shown with."""
    if not study.sample_size:
        return pooling
    every = [pooling, *map(Pooling.of, study.rounds.all())]
    run_ids = frozenset(pk for each in every for pk in each.run_ids)
    return Pooling(run_ids, max(each.depth for each in every))


def reopen_context(study: Study) -> Job:
    """As `open_context`, with the runs and the depth that the task first opened with."""
    return _start(study, first_pooling(study), is_top_up=False)


def top_up(study: Study, runs: Sequence[Run] | None = None) -> Job:
    """Ask about just those words of the runs that no ballot has shown. Earlier answers stand."""
    if not _ballots(study).exists():
        raise Refusal("There is nothing to top up before the context task has been opened.")
    return _start(study, _chosen(study, runs), is_top_up=True)


def preview(study: Study, runs: Sequence[Run]) -> Preview:
    items = list(ballots.items_to_show(study, Task.CONTEXT).order_by("pk")[: PREVIEWED_ITEMS + 1])
    sample = items[:PREVIEWED_ITEMS]
    pools = _new_words(_chosen(study, runs), sample)
    for ballot in _wanting_a_pool(study).filter(item__in=sample).select_related("item"):
        pools[ballot.item] = pools.get(ballot.item, set()) | words_asked([ballot])[ballot.item_id]
    sizes = [len(words) for words in pools.values() if words]
    spread = (min(sizes), median(sizes), max(sizes)) if sizes else (0, 0, 0)
    return Preview(len(sample), len(items) > len(sample), len(sizes), *spread)


def runs_labelled(study: Study, labels: Sequence[str]) -> list[Run]:
    finished = {run.label: run for run in study.runs.filter(state=Run.State.DONE)}
    if unknown := [label for label in labels if label not in finished]:
        raise Refusal(f"There is no finished run “{unknown[0]}”. There are: {', '.join(finished)}.")
    return [finished[label] for label in dict.fromkeys(labels)]


def first_pooling(study: Study) -> Pooling:
    first = study.rounds.order_by("frozen", "number").first()
    return _with_earlier(study, Pooling.of(first)) if first else _chosen(study, None)


def _chosen(study: Study, runs: Sequence[Run] | None) -> Pooling:
    if runs is None and (unfinished := unfinished_runs(study)):
        raise Conflict(
            f"{listed(unfinished)} {plural(len(unfinished), 'has', 'have')} not finished, so the "
            "pools would freeze without those words. Let the systems finish, run them again, or "
            "choose the runs to pool."
        )
    pooled = current_runs(study, Gold.CONTEXT) if runs is None else runs
    return Pooling(frozenset(run.pk for run in pooled), study.pool_depth)


def _start(study: Study, pooling: Pooling, *, is_top_up: bool) -> Job:
    asked = {"run_ids": sorted(pooling.run_ids), "depth": pooling.depth, "is_top_up": is_top_up}
    key = key_of(freeze, asked | {"sample": study.sample_size})
    ballots.check_can_open(study, besides=unsettled_jobs(study).filter(key=key).first())
    if not pooling.run_ids:
        raise Refusal("The context task shows the systems' words. Run or choose a system first.")
    return enqueue(freeze, study, key=key, **asked)


@job_kind("runs.pool", "Freezing the pools", changes_study=True)
def freeze(job: Job, run_ids: list[int], depth: int, is_top_up: bool) -> dict[str, Any]:
    study = job.study
    ballots.check_can_open(study, besides=job)
    pooling = Pooling(frozenset(run_ids), depth)
    pooled = _ballots(study).filter(words__isnull=False)
    before = pooled.count()
    add_pools(study, pooling, progress_of(job), is_top_up=is_top_up)

    count = pooled.count()
    # An earlier try of this job may have made all the ballots.
    is_new = count > before or study.rounds.filter(frozen__gte=job.created).exists()
    if not count and not _ballots(study).exists():
        raise Refusal("These runs have no word for any item that people are to annotate.")
    if not count or (is_top_up and not is_new):
        summary = f"The pools already have every top word of these runs. {sample_notice(study)}"
        return {"summary": summary.strip(), "warnings": ballots.outside_sample(study), "ballots": 0}
    ballots.offer(study, Task.CONTEXT)
    opened = "The context task"
    last_round = max((r.number for r in study.rounds.all() if Pooling.of(r) == pooling), default=0)
    if is_top_up and pooled.filter(round__lt=last_round).exists():
        opened, count = f"Top-up round {last_round}", pooled.filter(round=last_round).count()
    elif study.sample_size:
        count = pooled.filter(offered=True).values("item").distinct().count()
    summary = f"{opened} is open, with {counted(count, 'image')}. {sample_notice(study)}"
    return {"summary": summary.strip(), "warnings": pool_warnings(study, pooling), "ballots": count}


def sample_notice(study: Study) -> str:
    """Empty without a sample."""
    if not study.sample_size:
        return ""
    every, drawn = (ballots.items_to_show(study, task).count() for task in Task.values)
    grown = " Images that came later had the same chance." if drawn > study.sample_size else ""
    size = f"{drawn:,} of the {counted(every, 'image')}"
    return f"The random sample has {size}, drawn with seed {study.sample_seed}.{grown}"


def add_pools(study: Study, pooling: Pooling, progress: Progress, *, is_top_up: bool) -> None:
    """Make the ballots that are missing, without offering them. Safe to stop and repeat."""
    unfilled = _wanting_a_pool(study).select_related("item").defer("item__text")
    for number in sorted(set(unfilled.values_list("round", flat=True))):
        for batch in batches(unfilled.filter(round=number).order_by("pk")):
            progress("Pooling for imported answers", 0, 0)
            _complete_imported(study, pooling, number, batch)

    wanted = ballots.annotated_items if is_top_up else ballots.without_ballot
    items, done = list(wanted(study, Task.CONTEXT).order_by("pk").defer("text")), 0
    for page in batches(items):
        progress("Pooling", done, len(items))
        _add_to_rounds(study, pooling, _new_words(pooling, page))
        done += len(page)


def pool_warnings(study: Study, pooling: Pooling) -> list[str]:
    asked = ballots.annotated_items(study, Task.CONTEXT)
    items = asked.count()
    runs = study.runs.filter(pk__in=pooling.run_ids).order_by("pk")
    warnings = [
        f"{run.label} does not cover {items - covered:,} of the {counted(items, 'item')}, "
        "so their pools lack its words."
        for run in runs
        if (covered := run.outputs.filter(error="", item__in=asked).count()) < items
    ]
    if late := runs.filter(rounds=None):
        warnings.append(
            f"The pools were already frozen, so the words of {listed(late)} were not added. "
            "A top-up adds them."
        )
    if empty := items - _ballots(study).filter(item__in=asked).values("item").distinct().count():
        warnings.append(
            f"No pooled run has a word for {counted(empty, 'item')}, so "
            f"nobody is asked about {plural(empty, 'it', 'them')}. Run a system that covers "
            f"{plural(empty, 'it', 'them')}, then open a top-up."
        )
    return warnings + ballots.outside_sample(study)


def _complete_imported(study: Study, pooling: Pooling, number: int, batch: list[Ballot]) -> None:
    """Give ballots with too few imported answers their round's pool, so that people fill them."""
    record = study.rounds.filter(number=number).first()
    pooled = _with_earlier(study, Pooling.of(record)) if record else pooling
    new = _new_words(pooled, [ballot.item for ballot in batch])
    with study_transaction(study.pk):
        given = [give_pool(ballot, new.get(ballot.item, set())) for ballot in batch]
        if any(given) and not record:
            _record_round(study, pooling, number)


def _add_to_rounds(study: Study, pooling: Pooling, pools: Mapping[Item, set[str]]) -> None:
    """Each item joins the first round of this pooling that comes after the ballots that it has."""
    with study_transaction(study.pk):
        numbers = [r.number for r in study.rounds.order_by("number") if Pooling.of(r) == pooling]
        theirs = Ballot.objects.filter(item__in=list(pools), task=Task.CONTEXT)
        last = dict(theirs.values_list("item").annotate(Max("round")))
        new = []
        for item, words in pools.items():
            number = next((n for n in numbers if n > last.get(item.pk, 0)), None)
            if not number:
                number = _next_round(study)
                _record_round(study, pooling, number)
                numbers.append(number)
            new.append(ballots.new_ballot(study, item, Task.CONTEXT, words, number))
        ballots.add_ballots(study, new)


def _record_round(study: Study, pooling: Pooling, number: int) -> None:
    study.rounds.create(number=number, depth=pooling.depth).runs.add(*pooling.run_ids)


def _new_words(pooling: Pooling, items: Sequence[Item]) -> dict[Item, set[str]]:
    """For each item that has any, the runs' top words that nobody has been asked about."""
    words: dict[int, set[str]] = defaultdict(set)
    outputs = Output.objects.filter(run__in=pooling.run_ids, item__in=items)
    for item_id, ranked in outputs.values_list("item", "words"):
        words[item_id].update(ranked[: pooling.depth])
    asked = words_asked(Ballot.objects.filter(item__in=items, task=Task.CONTEXT))
    return {item: new for item in items if (new := words[item.pk] - asked[item.pk])}


def _ballots(study: Study) -> QuerySet[Ballot]:
    return ballots.in_use(study.ballots.filter(task=Task.CONTEXT))


def _wanting_a_pool(study: Study) -> QuerySet[Ballot]:
    imported = Q(words__isnull=True, item__in=ballots.annotated_items(study, Task.CONTEXT))
    # An undone import's ballot of the first round is used again, and its later ones are left.
    wanted = Q(round=1) | Q(pk__in=_ballots(study))
    return study.ballots.filter(imported, wanted, task=Task.CONTEXT, answered__lt=F("seats"))


def _next_round(study: Study) -> int:
    imported = study.ballots.filter(task=Task.CONTEXT).aggregate(n=Max("round", default=0))["n"]
    return int(max(imported, study.rounds.aggregate(last=Max("number", default=0))["last"])) + 1
