"""Running systems, in steps that any worker can take."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import Count, Max

from annotator.systems import get_system
from annotator.systems.base import CannotLearn
from annotator.vision.embeddings import ModelUnavailable
from goldstd.core.database import batches
from goldstd.core.errors import Refusal
from goldstd.jobs.execution import Progress, describe, job_kind, progress_of
from goldstd.jobs.queue import Kind, Steps, enqueue
from goldstd.models import Item, Job, Run, Study
from goldstd.runs import annotating, replies
from goldstd.runs import judging as judging  # Declares the judge's jobs.
from goldstd.runs import pools as pools  # Declares the job that freezes pools.
from goldstd.runs.endpoints import check_allowed
from goldstd.runs.labels import fingerprint
from goldstd.runs.planning import Plan, outcome, plan_runs
from goldstd.runs.request import VLM, RunRequest, allowed, checked

logger = logging.getLogger(__name__)

ITEMS_PER_STEP = 25
Step = tuple[Kind, dict[str, Any]]


def start_runs(study: Study, request: RunRequest) -> Job:
    arguments = asdict(allowed(checked(study, request)))
    # An unfinished job serves for the same request, but not once there are other items.
    key = fingerprint(arguments, study.items.aggregate(Count("pk"), Max("pk")))
    return enqueue(run_systems, study, key=f"runs {key}", request=arguments)


def run_model_here(study: Study, request: RunRequest, progress: Progress) -> dict[str, Any]:
    """Run `vlm` for a checked request in this process, whose key no job may hold (rule 17)."""
    plan = plan_runs(study, request, progress)
    runs = study.runs.filter(pk__in=plan.runs).order_by("pk")
    items = study.items.filter(pk__lte=plan.last_item).values_list("pk", flat=True)
    replies.fill(runs, set(items), progress, plan.retry_to)
    for run in runs.exclude(state=Run.State.FAILED):
        annotating.close(run, plan.last_item)
    return outcome(study, list(runs.all()), plan)


def retry_failures(run: Run) -> Job:
    """Have another go at the items on which a finished run's system raised."""
    if run.state != Run.State.DONE or not run.failures:
        raise Refusal(f"{run.label} has no failed items to try again.")
    if run.learnt_from and not run.trained_model:
        raise Refusal(f"The model of {run.label} is gone. Run the system again.")
    if not run.built_in:
        raise Refusal(f"{run.label} came from a file or a function. Import it or run it again.")
    if run.built_in == VLM:
        check_allowed(run.parameters)
    return enqueue(retry_items, run.study, key=f"retry {run.pk}", run_id=run.pk)


@job_kind("runs.systems", "Running the systems")
def run_systems(job: Job, request: dict[str, Any]) -> dict[str, Any] | Steps:
    if "plan" in job.result:
        return _go_on(job, Plan(**job.result["plan"]))
    return _go_on(job, plan_runs(job.study, RunRequest(**request), progress_of(job)))


@job_kind("runs.retry", "Trying failed items again")
def retry_items(job: Job, run_id: int) -> dict[str, Any] | Steps:
    if "plan" in job.result:
        return _go_on(job, Plan(**job.result["plan"]))
    last_item = job.study.items.filter(outputs__run=run_id).aggregate(last=Max("pk"))["last"]
    return _go_on(job, Plan(last_item, [run_id], retry_to=annotating.last_output()))


@job_kind("runs.prepare", "Describing images")
def prepare(job: Job, system: str, item_ids: list[int]) -> None:
    describe_picture = get_system(system).prepare
    for item in Item.objects.filter(pk__in=item_ids):
        if describe_picture and (picture := item.document().picture):
            try:
                describe_picture(picture)
            except Exception:
                return  # Training meets the same error, reports it, and fails only that system.


@job_kind("runs.learn", "Training")
def learn(job: Job, run_ids: list[int], teacher: int, model: str) -> None:
    runs = job.study.runs.filter(pk__in=run_ids)
    run, report = runs[0], progress_of(job)
    source = Study.objects.get(pk=teacher)
    source.word_classes, source.normaliser = run.word_classes, job.study.normaliser
    try:
        trained = annotating.train(
            run, source, model, lambda stage, *n: report(f"{run.system}: {stage}", *n)
        )
    except (CannotLearn, ModelUnavailable, Refusal) as error:
        reason = str(error)
    except Exception as error:  # The other systems go on.
        logger.exception("Training %s failed", run.label)
        reason = describe(error)
    else:
        runs.update(trained_model=trained, chosen=trained.chosen)
        return
    runs.filter(state=Run.State.RUNNING).update(state=Run.State.FAILED, error=reason)


@job_kind("runs.annotate", "Annotating")
def annotate(job: Job, run_ids: list[int], item_ids: list[int]) -> None:
    runs = job.study.runs.filter(pk__in=run_ids).select_related("trained_model").order_by("pk")
    annotating.annotate(list(runs), list(Item.objects.filter(pk__in=item_ids).order_by("pk")))


@job_kind("runs.ask", "Asking the model")
def ask(job: Job, run_ids: list[int], item_ids: list[int], retry_to: int = 0) -> None:
    runs = job.study.runs.filter(pk__in=run_ids).order_by("pk")
    for run in runs:
        check_allowed(run.parameters)  # The endpoint may have been removed since.
    replies.fill(runs, item_ids, progress_of(job), retry_to)


def _go_on(job: Job, plan: Plan) -> dict[str, Any] | Steps:
    """Whatever the plan still needs: the quick systems, training, the learners, and then `vlm`."""
    runs = list(job.study.runs.filter(pk__in=plan.runs).order_by("pk"))
    running = [run for run in runs if run.state == Run.State.RUNNING]
    unfinished = [r for r in runs if r in running or (r.state == Run.State.DONE and r.failures)]
    to_ask = [run for run in unfinished if run.built_in == VLM]
    unfinished = [run for run in unfinished if run not in to_ask]
    ready = [run for run in unfinished if run.trained_model_id or not run.learnt_from]
    untrained = {run.pk for run in unfinished if run not in ready and run in running}

    stage, steps = "Annotating the items", list(_annotation_steps(ready, plan))
    if not steps and plan.pictures:
        stage = "Describing the images"
        steps = [
            (prepare, {"system": system, "item_ids": chunk})
            for system, item_ids in plan.pictures.items()
            for chunk in batches(item_ids, ITEMS_PER_STEP)
        ]
        plan.pictures = {}
    if not steps:
        stage = "Training the models"
        steps = [
            (learn, {"run_ids": run_ids, "teacher": plan.teacher, "model": model})
            for model, run_ids in plan.models.items()
            if untrained & set(run_ids)
        ]
    if not steps:
        stage = ask.title
        for same in replies.by_model(to_ask):
            steps += _annotation_steps(same, plan, ask, replies.items_per_step(same[0].parameters))
    Job.objects.filter(pk=job.pk).update(result={"plan": asdict(plan)})
    if steps:
        return Steps(stage, steps, [len(given.get("item_ids", ())) or 1 for _, given in steps])
    return outcome(job.study, runs, plan)


def _annotation_steps(
    runs: Sequence[Run], plan: Plan, kind: Kind = annotate, size: int = ITEMS_PER_STEP
) -> Iterator[Step]:
    """Steps for what the runs have left, each item in one. A run with nothing left is closed."""
    runs_of: dict[int, list[int]] = defaultdict(list)
    for run in runs:
        if not (left := annotating.items_left(run, plan.last_item, plan.retry_to)):
            annotating.close(run, plan.last_item)
        for item_id in left:
            runs_of[item_id].append(run.pk)
    waiting: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for item_id in sorted(runs_of):
        waiting[tuple(runs_of[item_id])].append(item_id)
    more = {"retry_to": plan.retry_to} if kind is ask else {}
    for run_ids, item_ids in waiting.items():
        for chunk in batches(item_ids, size):
            yield kind, {"run_ids": list(run_ids), "item_ids": chunk, **more}
