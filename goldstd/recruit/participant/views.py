"""From a link to the thank-you page. After consent, the token in the address says who it is."""

import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import Any, Concatenate

from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import translation
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from goldstd.collect.answers import NoSuchAssignment
from goldstd.collect.assignments import Handout, find_assignment
from goldstd.core.errors import Conflict, Refusal
from goldstd.models import Link
from goldstd.recruit import joining, questions, steps, texts, visits
from goldstd.recruit.joining import BadId, checked_id
from goldstd.recruit.participant.screens import Entries, Screens, image_path, image_response
from goldstd.recruit.visits import UNKNOWN, Visit
from goldstd.web.forms import read

Handler = Callable[[HttpRequest], HttpResponse]
VisitView = Callable[Concatenate[HttpRequest, Visit, Screens, ...], HttpResponse | None]
Step = Handout | steps.AttentionCheck
_ANSWER_FIELDS = ("keyword", "tick", "none")


def open_link(code: str) -> Link | None:
    """The link, in whose language the rest of this request is answered."""
    if link := Link.objects.select_related("study").filter(code=code).first():
        translation.activate(texts.page_language(link.study.language_tag))
        link.study.language.prepare()
    return link


def open_visit(token: str) -> Visit | None:
    """Likewise. Where the database cannot tell the language, the token's end does."""
    _activate_language_of(token)
    if visit := visits.find_visit(token):
        translation.activate(texts.page_language(visit.language_tag))
    return visit


def _activate_language_of(token: str) -> None:
    if (language := token.partition("-")[2]) in texts.TRANSLATIONS:
        translation.activate(language)


def language_middleware(get_response: Handler) -> Handler:
    """End a study's language with its request, and show participants no researcher's error."""

    def respond(request: HttpRequest) -> HttpResponse:
        try:
            response = get_response(request)
            if response.status_code >= 400 and "Content-Language" not in response:
                if request.path_info.startswith("/take-part/"):
                    _activate_language_of(request.path_info.split("/")[2])
                advice = _("Please go back and try again. Everything that you sent before is safe.")
                if request.path_info.startswith(("/join/", "/take-part/")):
                    response.content = Screens().notice(_("That did not work"), advice).content
                elif response.status_code >= 500 and get_language() in texts.TRANSLATIONS:
                    response.content = json.dumps({"detail": advice})
            return response
        finally:
            translation.deactivate()

    return respond


# No cookie gives anyone any power here, so there is no request to forge.
@csrf_exempt
def join(request: HttpRequest, code: str) -> HttpResponse:
    screens = Screens()
    if not (link := open_link(code)):
        return screens.show("unknown", 404, translations=texts.TRANSLATIONS)
    if "decline" in request.POST:
        return screens.declined(link)
    # A link with a placeholder in it may have had the real id added at its end.
    given = [
        *request.POST.getlist("participant"),
        *request.GET.getlist(link.id_parameter or "PROLIFIC_PID"),
        *request.GET.getlist("participant"),
    ]
    try:
        try:
            return _admit(request, link, _first_good_id(link, given))
        except BadId as problem:
            # Whoever took part may still type their id, to see their code.
            if link.is_for_volunteers or not link.enrolments.exists():
                joining.check_admits(link)
            if link.kind == Link.Kind.PERSONAL:
                return screens.notice(_("That did not work"), problem, 400)
            values = {"error": problem if given else "", "closed": joining.why_closed(link)}
            kept = [(n, request.GET[n]) for n in ("STUDY_ID", "SESSION_ID") if n in request.GET]
            return screens.show("identify", 400 if given else 200, link=link, kept=kept, **values)
    except joining.Closed as reason:
        return screens.notice(_("You cannot take part now"), reason, 403)


def _first_good_id(link: Link, given: list[str]) -> str:
    if not given and link.kind == Link.Kind.OPEN:
        return f"volunteer-{secrets.token_hex(8)}"
    *earlier, last = given or [""]
    for platform_id in earlier:
        with suppress(BadId):
            return checked_id(link, platform_id)
    return checked_id(link, last)


def _admit(request: HttpRequest, link: Link, platform_id: str) -> HttpResponse:
    came_by = joining.Submitted.named(request.GET.get("STUDY_ID"), request.GET.get("SESSION_ID"))
    if link.id_parameter not in ("", "participant") and not request.GET.get("participant"):
        came_by = came_by._replace(by_platform=link.id_parameter in request.GET)
    if "consent" in request.POST:
        version = request.POST.get("version", "")
        read = int(version) if version.isdecimal() and len(version) < 9 else None
        token: str | None = joining.join(link, platform_id, read, came_by)
    else:
        token = joining.come_back(link, platform_id, came_by)
    if token:
        return HttpResponseRedirect(reverse("take-part", args=[token]), status=303)
    joining.check_admits(link)
    consent = texts.current_consent(link.study)
    return Screens().show("consent", link=link, consent=consent, participant=platform_id)


def visit_view(view: VisitView, *, post: bool = False) -> Callable[..., HttpResponse]:
    """Turn the address's token into a visit. A view that returns nothing leads to the next step."""

    @wraps(view)
    def guarded(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        screens = Screens(reverse("take-part", args=[token]), token=token)
        try:
            if not (visit := open_visit(token)):
                return Screens().notice(_("This address is not known"), UNKNOWN, 404)
            is_for_view = request.method == "POST" or not post
            response = view(request, visit, screens, **arguments) if is_for_view else None
        except OperationalError:
            # Drawn from the request alone, since the database may not even be readable.
            return screens.show(
                "try_again",
                503,
                was_sent=request.method == "POST",
                entries=Entries.sent(request.POST),
                others=[each for each in request.POST.items() if each[0] not in _ANSWER_FIELDS],
            )
        except Refusal as refusal:
            status = 404 if isinstance(refusal, NoSuchAssignment) else 400
            return screens.notice(_("That did not work"), refusal, status, go_on=True)
        return response or HttpResponseRedirect(screens.home, status=303)

    # The token is not a cookie, so another site cannot make a browser send it.
    return csrf_exempt(guarded)


form_view = partial(visit_view, post=True)
"""For an address that only takes a form. Opening it leads to the next step."""


@visit_view
def next_step(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse:
    if visits.has_withdrawn(visit):
        return screens.ending(visit.enrolment(), "withdrawn", visit.may_see_code)
    if visit.finished:
        return screens.ending(visit.enrolment(), with_code=visit.may_see_code)
    if not visit.briefed:
        if due := questions.due_questions(visit):
            return screens.show("questions", questions=due)
        return screens.instructions(visit.enrolment())
    match step := steps.next_step(visit):
        case Handout() | steps.AttentionCheck():
            return _task(visit, screens, step, Entries())
        case steps.Halt.PAUSED | steps.Halt.WAITING:
            paused = step is steps.Halt.PAUSED
            return screens.show("wait", paused=paused, may_stop=not paused or steps.may_stop(visit))
        case steps.Halt.REVOKED:
            reason = _("This link is no longer in use.")
            return screens.notice(_("You cannot take part now"), reason, 403)
    return screens.ending(visit.enrolment(), with_code=visit.may_see_code)


@form_view
def reply(request: HttpRequest, visit: Visit, screens: Screens) -> None:
    with suppress(Conflict):  # Another tab replied first, or they have left.
        questions.store_replies(visit, request.POST.dict())


@visit_view
def instructions(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse | None:
    if request.method != "POST":
        return None if visit.finished else screens.instructions(visit.enrolment())
    try:
        steps.finish_briefing(visit, request.POST.get("choice", ""))
    except Refusal as refusal:
        return screens.instructions(visit.enrolment(), refusal)
    return None


@visit_view
def example(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse:
    item = texts.briefing_for(visit.enrolment().link.study, visit.task).example_item
    if not item or not texts.may_be_example(item):
        raise Http404
    return image_response(str(item.shown_image.name))


@form_view
def answer(request: HttpRequest, visit: Visit, screens: Screens, pk: int) -> HttpResponse | None:
    entries = Entries.sent(request.POST)
    try:
        steps.answer(visit, pk, entries.keywords(visit.task))
    except Conflict:
        return screens.show("conflict", 409, words=entries.words())
    except Refusal as refusal:
        if not (handout := find_assignment(visit.participant_id, visit.task, pk)):
            raise NoSuchAssignment from None
        return _task(visit, screens, handout, entries, refusal)
    return None


@form_view
def check(request: HttpRequest, visit: Visit, screens: Screens, number: int) -> HttpResponse | None:
    entries = Entries.sent(request.POST)
    try:
        steps.answer_attention_check(visit, number, entries.words())
    except Refusal as refusal:
        asked = steps.attention_check(visit.enrolment_id, number)
        return _task(visit, screens, asked, entries, refusal)
    return None


@form_view
def report(request: HttpRequest, visit: Visit, screens: Screens, pk: int) -> None:
    try:
        why = read(steps.ImageReport, request.POST)
    except Refusal:
        advice = _("Please choose what is wrong, and keep any note to 500 characters.")
        raise Refusal(advice) from None
    steps.pass_over(visit, pk, why)


@form_view
def finish(request: HttpRequest, visit: Visit, screens: Screens) -> None:
    steps.stop(visit)


@form_view
def more(request: HttpRequest, visit: Visit, screens: Screens) -> None:
    joining.resume(visit.enrolment_id)


@visit_view
def withdraw(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse | None:
    if request.method != "POST":
        return screens.show("withdraw")
    visits.withdraw(visit)
    return None


def _task(
    visit: Visit, screens: Screens, step: Step, entries: Entries, error: object = ""
) -> HttpResponse:
    """An image, or an attention check."""
    visit.language.prepare()
    page = partial(screens.task, visit.task, visit, step.candidates, entries, error)
    if not isinstance(step, Handout):
        return page(check=step, answered=visit.answered, images=visit.images)
    return page(
        steps.spelling(visit),
        answered=visit.answered,
        images=visit.images,
        assignment=str(step.id),
        draft=step.secret,
        image=image_path(step),
        text=steps.page_text(visit, step),
        api=reverse("assignment-answer", args=[step.id]),
        may_stop=steps.may_stop(visit),
    )
