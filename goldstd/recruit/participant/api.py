"""Taking part through the API."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import (
    AuthenticationFailed,
    NotAuthenticated,
    NotFound,
    PermissionDenied,
)
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from goldstd.addresses import public_url
from goldstd.collect.answers import NoSuchAssignment
from goldstd.collect.assignments import Handout
from goldstd.errors import Refusal
from goldstd.models import Link
from goldstd.recruit import endings, joining, reports, steps
from goldstd.recruit.ids import checked_id
from goldstd.recruit.participant import serializers
from goldstd.recruit.participant.images import image_path
from goldstd.recruit.texts import briefing_for, current_consent
from goldstd.recruit.visits import UNKNOWN, Visit, find_visit

_PAGES_ONLY = "This link has checks that only its pages can ask. Open it in a browser."


class ParticipantToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Visit]:
        if visit := find_visit(key):
            return None, visit
        raise AuthenticationFailed(UNKNOWN)


class ParticipantTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ParticipantToken
    name = "participantToken"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "The token from joining."}


@extend_schema(tags=["taking part"])
class OpenView(APIView):
    authentication_classes: Any = []
    permission_classes: Any = []
    parser_classes = [JSONParser]

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, NoSuchAssignment):
            exc = NotFound(str(exc))
        elif isinstance(exc, joining.Closed):
            exc = PermissionDenied(str(exc))
        return super().handle_exception(exc)


class VisitView(OpenView):
    authentication_classes = [ParticipantToken]

    @property
    def visit(self) -> Visit:
        if not isinstance(self.request.auth, Visit):
            raise NotAuthenticated
        return self.request.auth


class Join(OpenView):
    def link(self) -> Link:
        if link := joining.find_link(self.kwargs["code"]):
            return link
        raise NotFound("There is no such link.")

    @extend_schema(operation_id="read_terms", responses=serializers.TermsSerializer)
    def get(self, request: Request, code: str) -> Response:
        """What to show someone before they consent."""
        link = self.link()
        joining.check_admits(link)
        terms = {
            "link": link,
            "consent": current_consent(link.study),
            "briefing": briefing_for(link.study, link.task),
        }
        return Response(serializers.TermsSerializer(terms).data)

    @extend_schema(
        operation_id="join",
        request=serializers.JoinSerializer,
        responses={
            200: serializers.ParticipantTokenSerializer,
            400: OpenApiResponse(description="No consent, or a blank or unfilled id."),
            403: OpenApiResponse(description="The link or the task is not open."),
        },
    )
    def post(self, request: Request, code: str) -> Response:
        """Consent, and get a token for the link's task. The same id again is the same person."""
        link = self.link()
        sent = serializers.JoinSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        if link.comprehension_check or link.attention_checks:
            raise joining.Closed(_PAGES_ONLY)
        platform_id = checked_id(link, sent.validated_data["participant"])
        came_by = joining.Submitted.named(*map(sent.validated_data.get, ("study_id", "session_id")))
        return Response({"token": joining.join(link, platform_id, came_by=came_by)})


class NextAssignment(VisitView):
    @extend_schema(
        operation_id="next_assignment",
        request=None,
        responses={
            200: serializers.AssignmentSerializer,
            204: OpenApiResponse(description="None for them. With Retry-After, one may yet come."),
        },
    )
    def post(self, request: Request) -> Response:
        """Their open assignment, or a new one."""
        visit = self.visit
        if visit.comprehension_check or visit.attention_checks:
            raise joining.Closed(_PAGES_ONLY)
        step = steps.next_step(visit)
        if not isinstance(step, Handout):
            for_now = step in (steps.Halt.WAITING, steps.Halt.PAUSED)
            return Response(status=204, headers={"Retry-After": "20"} if for_now else None)
        assignment = {
            "id": step.id,
            "task": step.task,
            "image": public_url(image_path(step)),
            "candidates": step.candidates,
        }
        if (text := steps.page_text(visit, step)) is not None:
            assignment["text"] = text
        return Response(assignment)


class AnswerAssignment(VisitView):
    @extend_schema(
        operation_id="answer",
        request=serializers.KeywordsSerializer,
        responses={
            200: serializers.StoredSerializer,
            400: OpenApiResponse(description="Not a valid answer."),
            409: OpenApiResponse(description="It already has a different answer, which stands."),
            503: OpenApiResponse(description="The database is busy or full. Send it again."),
        },
    )
    def put(self, request: Request, pk: int) -> Response:
        """Answer. 200 means that it is on disk; sending the same again is safe."""
        visit = self.visit
        # Checked by hand: a serializer would cost as much as storing the answer does.
        sent = request.data if isinstance(request.data, dict) else {}
        keywords, pasted = sent.get("keywords"), sent.get("pasted", False)
        if not isinstance(keywords, list) or not all(isinstance(word, str) for word in keywords):
            raise Refusal('Send {"keywords": [...]}, with a list of strings.')
        if not isinstance(pasted, bool):
            raise Refusal('"pasted" is true or false.')
        steps.answer(visit, pk, keywords, pasted=pasted)
        return Response({"stored": True})


class ReportAssignment(VisitView):
    @extend_schema(
        operation_id="report", request=serializers.ImageReportSerializer, responses={204: None}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Pass over a broken or upsetting image."""
        visit = self.visit
        sent = serializers.ImageReportSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        reports.report(visit, pk, **sent.validated_data)
        return Response(status=204)


class Participation(VisitView):
    @extend_schema(operation_id="participation", responses=serializers.ParticipationSerializer)
    def get(self, request: Request) -> Response:
        """How far they are and, once they have earned it, their completion code."""
        standing = serializers.ParticipationSerializer(self.visit.enrolment()).data
        return Response(standing if self.visit.may_see_code else {**standing, "code": None})


class Withdrawal(VisitView):
    @extend_schema(operation_id="withdraw", request=None, responses={204: None})
    def post(self, request: Request) -> Response:
        """Withdraw from the study, which excludes all their answers."""
        endings.withdraw(self.visit)
        return Response(status=204)
