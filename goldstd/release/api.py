from dataclasses import fields
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveDestroyAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from goldstd.api import StudyAPIView, valid
from goldstd.jobs.api import JobSerializer, accepted
from goldstd.models import ShareLink, Version
from goldstd.release import links, tasks
from goldstd.release.details import Details
from goldstd.release.views import zip_response


class ReleaseSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        found: dict[str, Any] = super().get_fields()
        for each in fields(Details):
            about: dict[str, Any] = dict(each.metadata, required=False)
            if longest := about.pop("longest", None):
                field = serializers.CharField(max_length=longest, allow_blank=True, **about)
                found[each.name] = field
            elif each.name == "fields":
                found[each.name] = serializers.ListField(child=serializers.CharField(), **about)
            else:
                found[each.name] = serializers.BooleanField(**about)
        return found


class NewShareLinkSerializer(ReleaseSerializer):
    name = serializers.CharField(required=False, allow_blank=True, help_text="Whom it is for.")


class ShareLinkSerializer(serializers.ModelSerializer[ShareLink]):
    url = serializers.CharField(source="address", read_only=True)
    ready = serializers.SerializerMethodField()

    class Meta:
        model = ShareLink
        fields = ["id", "name", "url", "ready", "details", "created"]

    def get_ready(self, link: ShareLink) -> bool:
        return links.is_ready(link)


class MadeShareLinkSerializer(ShareLinkSerializer):
    """`job` makes its pages, and its result has the warnings."""

    job = serializers.SerializerMethodField()

    class Meta(ShareLinkSerializer.Meta):
        fields = [*ShareLinkSerializer.Meta.fields, "job"]

    def get_job(self, link: ShareLink) -> int:
        return int(self.context["job"].pk)


@extend_schema(tags=["versions"])
class ReleaseView(StudyAPIView):
    serializer_class = ShareLinkSerializer

    @property
    def frozen(self) -> Version:
        return get_object_or_404(self.study.versions, name=self.kwargs["name"])

    def get_queryset(self) -> QuerySet[ShareLink]:
        return self.frozen.share_links.order_by("pk")


class Releases(ReleaseView):
    @extend_schema(request=ReleaseSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Make a release. Once its job is done, the job's id leads to its zip."""
        version, details = self.frozen, Details(**valid(ReleaseSerializer, request.data))
        return accepted(tasks.start_release(version, details))


class ReleaseFile(ReleaseView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, **address: Any) -> FileResponse:
        """The zip that this job made."""
        return zip_response(self.study, pk)


class ShareLinkList(ReleaseView, ListAPIView[ShareLink]):
    """The version's read-only links."""

    @extend_schema(request=NewShareLinkSerializer, responses={202: MadeShareLinkSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Make a link that anyone can read the version's release by."""
        version, given = self.frozen, valid(NewShareLinkSerializer, request.data)
        name = given.pop("name", "")
        link, job = tasks.start_sharing(version, Details(**given), name)
        return Response(MadeShareLinkSerializer(link, context={"job": job}).data, status=202)


class ShareLinkDetail(ReleaseView, RetrieveDestroyAPIView[ShareLink]):
    """A read-only link. Deleting it revokes it."""

    def perform_destroy(self, instance: ShareLink) -> None:
        links.revoke(instance)
