"""The API for tasks, and for what participants read."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from goldstd.api import StudyAPIView, valid
from goldstd.collect.ballots import close_task
from goldstd.collect.progress import task_progress
from goldstd.jobs import derived
from goldstd.jobs.api import JobSerializer, accepted
from goldstd.models import Ballot, Briefing, Consent
from goldstd.recruit import texts
from goldstd.recruit.costs import estimates
from goldstd.recruit.opening import open_task
from goldstd.recruit.planning import ballots_by_need, plan
from goldstd.recruit.prolific.places import pause_recruiting
from goldstd.recruit.quality import review
from goldstd.recruit.researcher import serializers
from goldstd.runs.pools import runs_labelled


@extend_schema(tags=["tasks"])
class TaskView(StudyAPIView):
    serializer_class: Any = serializers.TaskProgressSerializer

    def progress(self, task: str) -> Response:
        return Response(self.get_serializer(task_progress(self.study, task)).data)


class TaskDetail(TaskView):
    def get(self, request: Request, study: str, task: str) -> Response:
        """How far the task has come."""
        return self.progress(task)


class TaskOpen(TaskView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, study: str, task: str) -> Response:
        """Open the task. For context, this freezes the current runs' pools."""
        return accepted(open_task(self.study, task))


class TaskClose(TaskView):
    @extend_schema(request=None)
    def post(self, request: Request, study: str, task: str) -> Response:
        """Hand out no more images. Those that are out can still be answered."""
        pause_recruiting(self.study, task=task)
        close_task(self.study, task)
        return self.progress(task)


class TaskPlan(TaskView):
    serializer_class = serializers.PlanSerializer

    @extend_schema(parameters=[serializers.PlanQuerySerializer])
    def get(self, request: Request, study: str, task: str) -> Response:
        """How many places are still needed, and how long a person takes."""
        query = serializers.PlanQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        derived.read(self.study, review)
        return Response(self.get_serializer(plan(self.study, task, **query.validated_data)).data)


class Costs(TaskView):
    serializer_class = serializers.EstimateSerializer
    pagination_class = None  # type: ignore[assignment]

    @extend_schema(
        parameters=[serializers.CostQuerySerializer],
        responses=serializers.EstimateSerializer(many=True),
    )
    def get(self, request: Request, study: str) -> Response:
        """What the places that are still needed will cost, for both tasks and for a top-up."""
        terms = valid(serializers.CostQuerySerializer, request.query_params)
        runs = runs_labelled(self.study, terms.pop("run"))
        derived.read(self.study, review)
        found = estimates(self.study, **terms, runs=runs)
        return Response(self.get_serializer(found, many=True).data)


class BallotList(TaskView, ListAPIView[Ballot]):
    """Progress by item, the emptiest first."""

    serializer_class = serializers.BallotSerializer

    def get_queryset(self) -> QuerySet[Ballot]:
        return ballots_by_need(self.study, self.kwargs["task"])


class Instructions(TaskView):
    serializer_class = serializers.BriefingSerializer

    def get(self, request: Request, study: str, task: str) -> Response:
        """The task's instructions, example and comprehension question."""
        return Response(self.get_serializer(texts.briefing_for(self.study, task)).data)

    def put(self, request: Request, study: str, task: str) -> Response:
        """Replace them."""
        sent = self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        fields = dict(sent.validated_data)
        example_key = fields.pop("example_item", None) or ""
        texts.save_briefing(Briefing(study=self.study, task=task, **fields), example_key)
        return self.get(request, study, task)


class ConsentList(TaskView, ListAPIView[Consent]):
    """The versions of the consent text, newest first."""

    serializer_class = serializers.ConsentSerializer

    def get_queryset(self) -> QuerySet[Consent]:
        texts.current_consent(self.study)
        return self.study.consents.order_by("-version")

    @extend_schema(responses={201: serializers.ConsentSerializer})
    def post(self, request: Request, study: str) -> Response:
        """Make a changed text the version that newcomers read."""
        sent = self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        consent = texts.revise_consent(self.study, sent.validated_data["text"])
        return Response(self.get_serializer(consent).data, status=201)
