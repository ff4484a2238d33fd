from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.systems import NAMES, get_system
from goldstd.api import StudyAPIView, valid
from goldstd.database import study_transaction
from goldstd.jobs.api import JobSerializer, accepted
from goldstd.models import Gold, Output, Round, Run, Study
from goldstd.runs import managing, pools, tasks, trying
from goldstd.runs.current import current_runs
from goldstd.runs.request import LARGEST_SEED, RunRequest
from goldstd.wording import listed


class SystemSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    summary = serializers.CharField()
    learns = serializers.BooleanField()
    reads = serializers.ListField(
        child=serializers.CharField(), help_text="It covers only items that have one of these."
    )
    missing = serializers.CharField(allow_blank=True, help_text="What must be installed first.")
    parameters = serializers.DictField()


class PromptSerializer(serializers.Serializer[Any]):
    prompt = serializers.CharField()
    name = serializers.CharField(required=False, help_text="By default, after the model.")


class RunRequestSerializer(serializers.Serializer[Any]):
    systems = serializers.ListField(
        child=serializers.CharField(help_text=listed(NAMES, "or")),
        required=False,
        help_text="By default, all that can run but vlm.",
    )
    parameters = serializers.DictField(required=False)
    seed = serializers.IntegerField(required=False, help_text=f"From 0 to {LARGEST_SEED}.")
    knowledge = serializers.CharField(required=False)
    learn_from = serializers.CharField(required=False, help_text=listed(Gold.values, "or"))
    models_from = serializers.CharField(required=False, help_text="Another study's name.")
    name = serializers.CharField(required=False, help_text="For a variant of one system.")
    prompts = PromptSerializer(many=True, required=False, help_text="For several variants of vlm.")


class RunChangeSerializer(serializers.Serializer[Any]):
    system = serializers.CharField(required=False, help_text="A new name, for all its runs.")
    hidden = serializers.BooleanField(required=False)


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


class PooledRunsSerializer(serializers.Serializer[Any]):
    runs = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Labels. By default, the current."
    )


class PoolRequestSerializer(PooledRunsSerializer):
    top_up = serializers.BooleanField(default=False)


class PoolPreviewSerializer(serializers.Serializer[Any]):
    items = serializers.IntegerField(help_text="How many items were looked at.")
    is_sample = serializers.BooleanField()
    ballots = serializers.IntegerField()
    smallest = serializers.IntegerField()
    median = serializers.FloatField()
    largest = serializers.IntegerField()


@extend_schema(tags=["runs"])
class SystemList(APIView):
    @extend_schema(responses=SystemSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The built-in systems, with their settings."""
        return Response(
            [
                {
                    "name": system.name,
                    "summary": system.summary,
                    "learns": bool(system.learn),
                    "reads": system.reads,
                    "missing": system.missing(),
                    "parameters": {n: asdict(p) for n, p in system.parameters.items()},
                }
                for system in map(get_system, NAMES)
            ]
        )


@extend_schema(tags=["runs"])
class RunView(StudyAPIView):
    serializer_class: Any = RunSerializer

    def get_queryset(self) -> QuerySet[Any]:
        return self.study.runs.order_by("pk")

    def asked(self, request: Request) -> RunRequest:
        values = valid(RunRequestSerializer, request.data)
        if name := values.get("models_from"):
            visible = Study.objects.visible_to(request.user)
            values["models_from"] = get_object_or_404(visible, name=name).pk
        return RunRequest(**values)


class RunList(RunView, ListAPIView[Run]):
    """The study's runs."""

    @extend_schema(request=RunRequestSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Run built-in systems."""
        return accepted(tasks.start_runs(self.study, self.asked(request)))


class PromptTry(RunView):
    @extend_schema(request=RunRequestSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Try the prompts of vlm on five images. The job's `result.replies` has what they gave."""
        return accepted(trying.start_try(self.study, self.asked(request)))


class RunDetail(RunView, RetrieveAPIView[Run]):
    """A run, with all that decided its keywords."""

    @extend_schema(request=RunChangeSerializer, responses=RunSerializer)
    def patch(self, request: Request, **address: Any) -> Response:
        """Hide or show the run, or rename its system."""
        run, sent = self.get_object(), valid(RunChangeSerializer, request.data)
        with study_transaction(self.study.pk):
            if "system" in sent:
                managing.rename(self.study, run.system, sent["system"])
            if "hidden" in sent:
                managing.set_hidden(self.study, [run], hidden=sent["hidden"])
        return Response(RunSerializer(self.get_object()).data)

    def delete(self, request: Request, **address: Any) -> Response:
        """Delete a run on which no pool or frozen version rests."""
        managing.delete(self.study, [self.get_object()])
        return Response(status=204)


class RunKeywords(RunView, ListAPIView[Output]):
    """A run's ranked keywords for each item."""

    serializer_class = OutputSerializer

    def get_queryset(self) -> QuerySet[Output]:
        run = get_object_or_404(self.study.runs, pk=self.kwargs["pk"])
        outputs: QuerySet[Output] = run.outputs.select_related("item").order_by("item")
        return outputs.only("run", "words", "raw", "error", "item__key")


class RunRetry(RunView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Have another go at the items on which the system raised."""
        return accepted(tasks.retry_failures(self.get_object()))


@extend_schema(tags=["runs"])
class PoolView(StudyAPIView):
    def pooled(self, asked: dict[str, Any]) -> list[Run]:
        if labels := asked.get("runs"):
            return pools.runs_labelled(self.study, labels)
        return current_runs(self.study, Gold.CONTEXT)


class RoundList(PoolView, ListAPIView[Round]):
    """The rounds of the context task, with the runs pooled in each."""

    serializer_class = RoundSerializer

    def get_queryset(self) -> QuerySet[Round]:
        return self.study.rounds.order_by("number").prefetch_related("runs")

    @extend_schema(request=PoolRequestSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Freeze the pools and open the context task, or a top-up of the unjudged words."""
        asked = valid(PoolRequestSerializer, request.data)
        runs = self.pooled(asked)
        start = pools.top_up if asked["top_up"] else pools.open_context
        return accepted(start(self.study, runs if asked.get("runs") else None))


class PoolPreview(PoolView):
    @extend_schema(parameters=[PooledRunsSerializer], responses=PoolPreviewSerializer)
    def get(self, request: Request, **address: Any) -> Response:
        """How many words the next round's ballots would show."""
        runs = self.pooled(valid(PooledRunsSerializer, request.query_params))
        return Response(asdict(pools.preview(self.study, runs)))
