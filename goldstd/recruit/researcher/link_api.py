"""The API for links, invitations and payment lists."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.generics import (
    ListAPIView,
    ListCreateAPIView,
    RetrieveUpdateAPIView,
)
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from goldstd.api import StudyAPIView, valid
from goldstd.models import Invitation, Link
from goldstd.recruit import invitations
from goldstd.recruit.prolific.places import set_link_state
from goldstd.recruit.researcher import downloads, serializers


@extend_schema(tags=["links"])
class LinkView(StudyAPIView):
    serializer_class: Any = serializers.LinkSerializer

    def get_queryset(self) -> QuerySet[Any]:
        return self.study.links.order_by("pk")


class LinkList(LinkView, ListCreateAPIView[Link]):
    """The links into the study's tasks."""

    def perform_create(self, serializer: BaseSerializer[Link]) -> None:
        serializer.save(study=self.study)


class LinkDetail(LinkView, RetrieveUpdateAPIView[Link]):
    """A link and its terms. Whoever has consented keeps their number of images and checks."""

    serializer_class = serializers.LinkTermsSerializer
    http_method_names = ["get", "patch", "head", "options"]


class LinkState(LinkView):
    @extend_schema(request=None)
    def post(self, request: Request, state: str, **address: Any) -> Response:
        """Pause, resume or revoke a link. Revoking cannot be undone."""
        link = self.get_object()
        set_link_state(link, state)
        return Response(self.get_serializer(link).data)


class InvitationView(LinkView):
    serializer_class = serializers.InvitationSerializer

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.link = get_object_or_404(self.study.links, pk=kwargs["pk"], kind=Link.Kind.PERSONAL)

    def get_queryset(self) -> QuerySet[Invitation]:
        return self.study.invitations.order_by("name")

    def get_serializer_context(self) -> dict[str, Any]:
        return {"link": getattr(self, "link", None)}  # The schema is drawn up without a request.


class InvitationList(InvitationView, ListAPIView[Invitation]):
    """The study's invitations, with their addresses on this link of personal invitations."""

    @extend_schema(request=serializers.InviteSerializer, responses={204: None})
    def post(self, request: Request, **address: Any) -> Response:
        """Invite people by name. An invitation that stands is kept; a revoked one is replaced."""
        sent = valid(serializers.InviteSerializer, request.data)
        invitations.invite(self.study, sent["names"])
        return Response(status=204)


class InvitationDetail(InvitationView):
    def delete(self, request: Request, invitation: int, **address: Any) -> Response:
        """Revoke an invitation, for both tasks."""
        invitations.revoke(get_object_or_404(self.get_queryset(), pk=invitation))
        return Response(status=204)


@extend_schema(tags=["payment lists"])
class PaymentList(LinkView):
    """A list is text, and a refusal is JSON."""


class Approvals(PaymentList):
    @extend_schema(parameters=[downloads.PartSerializer], responses={(200, "text/plain"): str})
    def get(self, request: Request, **address: Any) -> HttpResponse:
        """The ids of those who are still to be approved: one a line, 1,000 a part."""
        return downloads.approvals(self.get_object(), request.query_params)


class Bonuses(PaymentList):
    @extend_schema(parameters=[downloads.BonusSerializer], responses={(200, "text/plain"): str})
    def get(self, request: Request, **address: Any) -> HttpResponse:
        """Prolific's bonus list: `id,amount` lines, 200 a part."""
        return downloads.bonuses(self.get_object(), request.query_params)


class PartialPay(PaymentList):
    @extend_schema(
        parameters=[downloads.PartialPaySerializer], responses={(200, "text/plain"): str}
    )
    def get(self, request: Request, **address: Any) -> HttpResponse:
        """Those who timed out on Prolific, with their part of the reward, as a bonus list."""
        return downloads.partial_pay(self.get_object(), request.query_params)


class Everyone(PaymentList):
    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, **address: Any) -> HttpResponse:
        """Everyone who consented on the link, with their id, code and outcome."""
        return downloads.everyone(self.get_object(), request.query_params)
