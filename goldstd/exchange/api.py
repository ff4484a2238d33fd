from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from goldstd.api import StudyAPIView, valid
from goldstd.exchange import jobs
from goldstd.jobs.api import JobSerializer, accepted, column_field
from goldstd.models import AnswerImport, CaptionMode
from goldstd.runs.names import LONGEST_NAME

_SKIP_UNKNOWN = "Skip items that are not in the study, where otherwise the file is refused."


class AnswersFileSerializer(serializers.Serializer[None]):
    file = serializers.FileField()
    simulated = serializers.BooleanField(default=False, help_text="A program made the answers.")
    skip_unknown = serializers.BooleanField(default=False, help_text=_SKIP_UNKNOWN)
    field = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=200,
        help_text="The Label Studio field that holds the keywords, if it has several.",
    )
    server = serializers.IntegerField(
        required=False, min_value=1, max_value=99, help_text="Which Label Studio server, from 1."
    )
    new_people = serializers.BooleanField(
        default=False, help_text="Unknown ids are new people, though the study lacks some ids."
    )
    column = column_field(required=False)


class RunFileSerializer(serializers.Serializer[None]):
    file = serializers.FileField()
    name = serializers.CharField(
        max_length=LONGEST_NAME,
        help_text="The system's name. For a file of several systems, one of them or `all`.",
    )
    caption = serializers.ChoiceField(
        CaptionMode.choices,
        required=False,
        help_text="By default as the file says, or else `seen`.",
    )
    skip_unknown = serializers.BooleanField(default=False, help_text=_SKIP_UNKNOWN)
    column = column_field(required=False)
    clean = serializers.BooleanField(required=False, help_text="Changes nothing.")


class AnswerImportSerializer(serializers.ModelSerializer[AnswerImport]):
    added = serializers.IntegerField(help_text="How many answers it added.")
    undone = serializers.IntegerField(help_text="How many of those an undoing has excluded.")

    class Meta:
        model = AnswerImport
        fields = ["id", "name", "created", "added", "undone"]


@extend_schema(tags=["imports"])
class AnswerImportView(StudyAPIView):
    serializer_class = AnswerImportSerializer

    def get_queryset(self) -> QuerySet[AnswerImport]:
        return jobs.answer_imports(self.study)


class UndoImport(AnswerImportView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Exclude the answers that an import added. Nothing is deleted."""
        return accepted(jobs.start_undoing(self.get_object()))


class RedoImport(AnswerImportView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Count the answers of an undone import again."""
        return accepted(jobs.start_undoing(self.get_object(), redo=True))


class AnswersImport(AnswerImportView, ListAPIView[AnswerImport]):
    """The imports that added answers, newest first."""

    parser_classes = [MultiPartParser]

    @extend_schema(request=AnswersFileSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Import answers: a table, Label Studio's JSON export, or COCO captions."""
        sent = valid(AnswersFileSerializer, request.data)
        return accepted(jobs.start_answers_import(self.study, **sent))


@extend_schema(tags=["imports"], responses={202: JobSerializer})
class RunImport(StudyAPIView):
    parser_classes = [MultiPartParser]
    serializer_class = RunFileSerializer

    def post(self, request: Request, **address: Any) -> Response:
        """Import another system's run: a table of `item,rank,keyword`, or a TREC run."""
        sent = valid(RunFileSerializer, request.data)
        sent.setdefault("caption", "")
        sent.pop("clean", None)
        return accepted(jobs.start_run_import(self.study, **sent))
