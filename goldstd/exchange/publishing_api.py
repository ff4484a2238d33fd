from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView, ListAPIView, RetrieveAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from goldstd.access import researcher
from goldstd.api import StudyAPIView, valid
from goldstd.exchange import publishing_jobs as jobs
from goldstd.exchange.exports.formats import NAMES
from goldstd.exchange.exports.request import ExportRequest
from goldstd.exchange.publishing_views import file_response
from goldstd.jobs.api import JobSerializer, accepted
from goldstd.models import CaptionMode, Job


class NewExportSerializer(serializers.Serializer[None]):
    format = serializers.ChoiceField(NAMES)
    caption = serializers.ChoiceField(
        CaptionMode.choices, default=CaptionMode.SEEN.value, help_text="For `inputs`."
    )
    provisional = serializers.BooleanField(
        default=False, help_text="Also give golds that are still short of answers, marked as such."
    )


class ExportSerializer(JobSerializer):
    """An export and its job. Once `state` is `done`, its file is at `exports/ID/file/`."""

    request = NewExportSerializer(source="arguments", read_only=True)

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "request"]


class BundleFileSerializer(serializers.Serializer[None]):
    file = serializers.FileField()
    name = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=60,
        help_text="A new title, from which its name is made. By default, both stay.",
    )


@extend_schema(tags=["exports"])
class ExportView(StudyAPIView):
    serializer_class = ExportSerializer

    def get_queryset(self) -> QuerySet[Job]:
        return jobs.export_jobs(self.study)


class ExportList(ExportView, ListAPIView[Job]):
    """The study's exports, newest first. Only the newest of each kind keeps its file."""

    @extend_schema(request=NewExportSerializer, responses={202: ExportSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Make an export."""
        job = jobs.start_export(
            self.study, ExportRequest(**valid(NewExportSerializer, request.data))
        )
        return Response(ExportSerializer(job).data, status=202)


class ExportDetail(ExportView, RetrieveAPIView[Job]):
    """How far an export has come."""


class ExportFile(ExportView):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, **address: Any) -> FileResponse:
        """A finished export's file. A format of several files comes as a zip."""
        return file_response(self.get_object())


@extend_schema(tags=["imports"], responses={202: JobSerializer})
class BundleImport(GenericAPIView[Any]):
    parser_classes = [MultiPartParser]
    serializer_class = BundleFileSerializer

    def post(self, request: Request) -> Response:
        """Restore a study from a bundle. Follow the job at `bundles/ID/`."""
        sent = valid(BundleFileSerializer, request.data)
        return accepted(jobs.start_restoring(owner=researcher(request), **sent))


@extend_schema(tags=["imports"])
class BundleJob(RetrieveAPIView[Job]):
    """How far your bundle has been restored. Once it is `done`, `result.study` is its name."""

    serializer_class = JobSerializer

    def get_queryset(self) -> QuerySet[Job]:
        return jobs.restoring_jobs(researcher(self.request))
