"""Taking part through the API."""

import json
from contextlib import suppress
from typing import Any, TypedDict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiResponse, extend_schema, inline_serializer
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import APIException, NotAuthenticated, NotFound
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField

from goldstd.collect.answers import NoSuchAssignment
from goldstd.collect.assignments import Handout
from goldstd.core.addresses import public_url
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.options import option
from goldstd.models import Link
from goldstd.recruit import joining, questions, steps, visits
from goldstd.recruit.joining import checked_id
from goldstd.recruit.participant.screens import image_path
from goldstd.recruit.participant.views import open_link, open_visit
from goldstd.recruit.texts import briefing_for, current_consent
from goldstd.recruit.visits import UNKNOWN, Visit, code_for
from goldstd.web.routes import Routes, RouteView

_TAG = "taking part"
_PAGES_ONLY = gettext_lazy(
    "This link has checks that only its pages can ask. Open it in a browser."
)
_STATUSES = {joining.Closed: 403, NoSuchAssignment: 404, Conflict: 409}


class ParticipantToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Any) -> tuple[Visit, None]:
        if not (found := super().authenticate(request)):
            raise NotAuthenticated
        return found

    def authenticate_credentials(self, key: str) -> tuple[Visit, None]:
        if visit := open_visit(key):
            return visit, None
        raise NotAuthenticated(UNKNOWN)


class ParticipantTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ParticipantToken
    name = "participantToken"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "The token from joining."}


class OpenView(RouteView):
    authentication_classes: Any = []
    permission_classes: Any = []
    parser_classes = [JSONParser]

    def initial(self, request: Request, *args: Any, **address: Any) -> None:
        super().initial(request, *args, **address)
        if "code" in address:  # An unknown link is "not found", whatever was sent to it.
            _link(address["code"])

    def check_keys(self, given: Any) -> None:
        """A stray key is no reason to turn a participant away."""

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, Refusal):
            return JsonResponse({"detail": str(exc)}, status=_STATUSES.get(type(exc), 400))
        return super().handle_exception(exc)


class VisitView(OpenView):
    authentication_classes = [ParticipantToken]


class BusyView(VisitView):
    """Its handler gets Django's request and the visit: DRF would add a fifth to its cost."""

    def dispatch(self, request: HttpRequest, *args: Any, **address: Any) -> Any:
        if request.method in ("POST", "PUT") and hasattr(self, method := request.method.lower()):
            try:
                visit = ParticipantToken().authenticate(request)[0]
                return getattr(self, method)(request, visit, **address)
            except Refusal as refusal:
                return self.handle_exception(refusal)
            except APIException:
                pass
        # A wrong method or token, which DRF refuses in its usual way.
        return super().dispatch(request, *args, **address)


_ASSIGNMENT: Any = {
    "id": IntegerField(),
    "task": CharField(),
    "image": CharField(help_text="A JPEG's address. It needs no token."),
    "candidates": ListField(child=CharField(), help_text="The shuffled pool; empty for intuition."),
    "spellings": ListField(child=CharField(), required=False, help_text="To show in their place."),
    "text": CharField(required=False, help_text="The page's, if the study shows it."),
}
_ANSWER: Any = {
    "keywords": ListField(child=CharField(allow_blank=True), help_text="As typed or ticked."),
    "pasted": BooleanField(default=False, help_text="Whether any of it was pasted in."),
}


class NextAssignment(BusyView):
    @extend_schema(
        "next_assignment",
        tags=[_TAG],
        request=None,
        responses={200: inline_serializer("Assignment", _ASSIGNMENT), 204: None},
    )
    def post(self, request: HttpRequest, visit: Visit) -> HttpResponse:
        """Their open assignment, or a new one. With a 204, Retry-After says that one may come."""
        if visit.comprehension_check or visit.attention_checks:
            raise joining.Closed(_PAGES_ONLY)
        step = steps.next_step(visit)
        if not isinstance(step, Handout):
            for_now = step in (steps.Halt.WAITING, steps.Halt.PAUSED)
            return HttpResponse(status=204, headers={"Retry-After": "20"} if for_now else None)
        image = public_url(image_path(step))
        reply = {"id": step.id, "task": step.task, "image": image, "candidates": step.candidates}
        if (spelt := list(map(steps.spelling(visit), step.candidates))) != step.candidates:
            reply["spellings"] = spelt
        if (text := steps.page_text(visit, step)) is not None:
            reply["text"] = text
        return JsonResponse(reply)


class AnswerAssignment(BusyView):
    @extend_schema(
        "answer",
        tags=[_TAG],
        request=inline_serializer("Keywords", _ANSWER),
        responses={
            200: inline_serializer("Stored", {"stored": BooleanField()}),
            400: OpenApiResponse(description="Invalid; or in another script, and kept if resent."),
            409: OpenApiResponse(description="It already has a different answer, which stands."),
            503: OpenApiResponse(description="The database is busy or full. Send it again."),
        },
    )
    def put(self, request: HttpRequest, visit: Visit, pk: int) -> HttpResponse:
        """Answer; no ticks is “none of these”. 200 means that it is on disk. Resending is safe."""
        keywords = pasted = None
        with suppress(ValueError, RecursionError, AttributeError):  # Not a JSON object.
            sent = json.loads(request.body)
            keywords, pasted = sent.get("keywords"), sent.get("pasted", False)
        if not isinstance(keywords, list) or not all(isinstance(word, str) for word in keywords):
            raise Refusal(_('Send {"keywords": [...]}, with a list of strings.'))
        if not isinstance(pasted, bool):
            raise Refusal(_("“pasted” is true or false."))
        steps.answer(visit, pk, keywords, pasted=pasted)
        return JsonResponse({"stored": True})


class Terms(TypedDict):
    task: str
    language: str
    images_per_person: int | None
    keywords_per_answer: int
    consent_text: str
    instructions: str


class Joined(TypedDict):
    token: str


class Asked(TypedDict):
    id: int
    text: str
    choices: list[str]


class Participation(TypedDict):
    answered: int
    images_per_person: int | None
    outcome: str
    code: str | None


join_api = Routes(_TAG, prefix="", view=OpenView)
visit_api = Routes(_TAG, prefix="", view=VisitView)


def _link(code: str) -> Link:
    if link := open_link(code):
        return link
    raise NotFound("There is no such link.")


@join_api("GET join/<slug:code>/")
def read_terms(code: str) -> Terms:
    """What to show someone before they consent."""
    link = _link(code)
    joining.check_admits(link)
    return Terms(
        task=link.task,
        language=link.study.language_tag,
        images_per_person=link.images_per_person,
        keywords_per_answer=link.study.keywords_per_answer,
        consent_text=current_consent(link.study).text,
        instructions=briefing_for(link.study, link.task).instructions,
    )


@join_api("POST join/<slug:code>/")
def join(
    code: str,
    *,
    participant: str = option(help="Their id on the platform that sent them."),
    consent: bool = option(help="Must be true."),
    study_id: str = option("", "Prolific's `STUDY_ID`."),
    session_id: str = option("", "Prolific's `SESSION_ID`."),
) -> Joined:
    """Consent, and get a `token` to send as `Authorization: Bearer TOKEN`.

    The same id again is the same person. 403 means that the link or the task is not open.
    """
    link = _link(code)
    if not consent:
        raise Refusal(_("Nobody can take part without consenting."))
    if link.comprehension_check or link.attention_checks:
        raise joining.Closed(_PAGES_ONLY)
    came_by = joining.Submitted.named(study_id, session_id)
    return {"token": joining.join(link, checked_id(link, participant), came_by=came_by)}


@visit_api("POST assignments/<int:pk>/report/")
def report(user: Visit, pk: int, given: steps.ImageReport) -> None:
    """Pass over a broken or upsetting image."""
    steps.pass_over(user, pk, given)


@visit_api("GET participation/")
def participation(user: Visit) -> Participation:
    """How far they are and, once they have earned it, their completion code."""
    code = code_for(user.enrolment()) if user.may_see_code else ""
    return Participation(
        answered=user.answered,
        images_per_person=user.images,
        outcome=user.outcome,
        code=code or None,
    )


@visit_api("GET participation/questions/")
def read_questions(user: Visit) -> list[Asked]:
    """What to ask them before their first image. With no `choices`, the reply is a short text."""
    due = questions.due_questions(user)
    return [Asked(id=each.pk, text=each.text, choices=each.choices) for each in due]


@visit_api("POST participation/questions/")
def reply(user: Visit, *, replies: dict[str, str] = option(help="By their ids.")) -> None:
    """Store their replies, once; “” is none. Resending is safe, and different ones get a 409."""
    questions.store_replies(user, replies)


@visit_api("POST participation/withdraw/")
def withdraw(user: Visit) -> None:
    """Withdraw from the study, which excludes all their answers."""
    visits.withdraw(user)
