from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotator.systems import NAMES, get_system
from annotator.systems.base import Parameter
from goldstd.core.database import study_transaction
from goldstd.core.options import option
from goldstd.models import Gold, Job, Output, Round, Run, Study
from goldstd.runs import endpoints, judging, labels, pools, replies, tasks
from goldstd.runs.current import current_runs
from goldstd.runs.request import RunOptions, RunRequest
from goldstd.web.routes import Routes


class SystemRow(TypedDict):
    """It covers only items that have a field that it `reads`. `missing` must be installed first."""

    name: str
    summary: str
    learns: bool
    any_language: bool
    reads: Sequence[str]
    missing: str
    parameters: dict[str, Parameter]


@dataclass(frozen=True)
class Prompt:
    prompt: str
    name: str = option("", "By default, after the model.")


@dataclass(frozen=True)
class AskedModel:
    endpoint: str = option("", "An address from /endpoints/. With none, the model runs here.")
    model: str = option("", "By default, the endpoint's own.")


@dataclass(frozen=True)
class NewRuns(RunOptions):
    parameters: dict[str, Any] | None = option(None, "Each goes to every system that has it.")
    models_from: str = option("", "Another study's name.")
    prompts: Sequence[Prompt] = option((), "For several variants of vlm.")
    models: Sequence[AskedModel] = option((), "For several models, each given every prompt.")

    def request(self, user: Any) -> RunRequest:
        given = asdict(self)
        given.update(parameters=self.parameters or {}, models_from=None)
        if name := self.models_from:
            given["models_from"] = get_object_or_404(Study.objects.visible_to(user), name=name).pk
        return RunRequest(**given)


class RunSerializer(serializers.ModelSerializer[Run]):
    class Meta:
        model = Run
        exclude = ["study", "trained_model", "fingerprint", "asked_for", "former_labels"]


class OutputSerializer(serializers.ModelSerializer[Output]):
    item = serializers.CharField(source="item.key")
    raw = serializers.CharField(required=False, help_text="What the words were cleaned from.")

    class Meta:
        model = Output
        fields = ["item", "words", "raw", "error"]

    def to_representation(self, instance: Output) -> dict[str, Any]:
        shown = super().to_representation(instance)
        return {name: value for name, value in shown.items() if value or name != "raw"}


class RoundSerializer(serializers.ModelSerializer[Round]):
    runs = serializers.SlugRelatedField[Run]("label", many=True, read_only=True)

    class Meta:
        model = Round
        fields = ["number", "depth", "runs", "frozen"]


api = Routes("runs", gives=RunSerializer)


@api("GET /systems/")
def list_systems() -> list[SystemRow]:
    """The built-in systems, with their settings."""
    return [
        SystemRow(
            name=system.name,
            summary=system.summary,
            learns=bool(system.learn),
            any_language=system.any_language,
            reads=system.reads,
            missing=system.missing(),
            parameters=dict(system.parameters),
        )
        for system in map(get_system, NAMES)
    ]


@api("GET /endpoints/")
def list_endpoints() -> list[endpoints.Offered]:
    """The endpoints that vlm may be sent to. The site's administrator adds them in the browser."""
    return endpoints.offered()


@api("GET runs/")
def list_runs(study: Study) -> QuerySet[Run]:
    """The study's runs."""
    return study.runs.order_by("pk")


@api("POST runs/")
def run_systems(study: Study, user: Any, given: NewRuns) -> Job:
    """Run built-in systems."""
    return tasks.start_runs(study, given.request(user))


@api("POST runs/try/")
def try_prompts(study: Study, user: Any, given: NewRuns) -> Job:
    """Try the prompts of vlm on five images.

    The job's `result.replies` has what they gave, and `result.forecast` what a run would take.
    """
    return replies.start_try(study, given.request(user))


@api("GET runs/<int:pk>/")
def get_run(study: Study, pk: int) -> Run:
    """A run, with all that decided its keywords."""
    return get_object_or_404(study.runs, pk=pk)


@api("PATCH runs/<int:pk>/")
def change_run(
    study: Study, pk: int, *, system: str | None = None, hidden: bool | None = None
) -> Run:
    """Hide or show the run, or rename its system, with all that system's runs."""
    run = get_run(study, pk)
    with study_transaction(study.pk):
        if system is not None:
            labels.rename(study, run.system, system)
        if hidden is not None:
            labels.set_hidden(study, [run], hidden=hidden)
    return get_run(study, pk)


@api("DELETE runs/<int:pk>/")
def delete_run(study: Study, pk: int) -> None:
    """Delete a run on which no pool or frozen version rests."""
    labels.delete(study, [get_run(study, pk)])


@api("GET runs/<int:pk>/keywords/", gives=OutputSerializer)
def list_run_keywords(study: Study, pk: int) -> QuerySet[Output]:
    """A run's ranked keywords for each item."""
    outputs: QuerySet[Output] = get_run(study, pk).outputs.select_related("item").order_by("item")
    return outputs.only("run", "words", "raw", "error", "item__key")


@api("POST runs/<int:pk>/retry/")
def retry_run(study: Study, pk: int) -> Job:
    """Have another go at the items on which the system raised."""
    return tasks.retry_failures(get_run(study, pk))


@api("GET judges/")
def list_judges(study: Study) -> list[judging.JudgeRow]:
    """The models and functions that have ticked words, the newest first."""
    return list(judging.rows(study).values())


api("POST judges/")(judging.start_judge)


@api("GET rounds/", gives=RoundSerializer)
def list_rounds(study: Study) -> QuerySet[Round]:
    """The rounds of the context task, with the runs pooled in each."""
    return study.rounds.order_by("number").prefetch_related("runs")


@api("POST rounds/")
def freeze_pools(study: Study, *, runs: Sequence[str] = (), top_up: bool = False) -> Job:
    """Open the context task, or a top-up of the unjudged words, on the current `runs` or these."""
    start = pools.top_up if top_up else pools.open_context
    return start(study, pools.runs_labelled(study, runs) or None)


@api("GET rounds/preview/")
def preview_pools(study: Study, *, runs: Sequence[str] = ()) -> pools.Preview:
    """How many words the next round's ballots would show, for the current `runs` or these."""
    chosen = pools.runs_labelled(study, runs) or current_runs(study, Gold.CONTEXT)
    return pools.preview(study, chosen)
