"""From the instructions to the thank-you page. The token in the address says who it is."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from goldstd.collect.answers import NoSuchAssignment
from goldstd.collect.assignments import Handout, find_assignment
from goldstd.errors import Conflict, Refusal
from goldstd.forms import read
from goldstd.recruit import checks, endings, joining, steps
from goldstd.recruit.participant.images import image_path, image_response
from goldstd.recruit.participant.screens import Entries, Screens
from goldstd.recruit.texts import briefing_for, may_be_example
from goldstd.recruit.visits import UNKNOWN, Visit, find_visit

VisitView = Callable[Concatenate[HttpRequest, Visit, Screens, ...], HttpResponse | None]

_OTHER_FIELDS = ("choice", "reason", "note")
"""What a participant's forms send, besides keywords."""


def visit_view(view: VisitView) -> Callable[..., HttpResponse]:
    """Turn the address's token into a visit. A view that returns nothing leads to the next step."""

    @wraps(view)
    def guarded(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        screens = Screens(reverse("take-part", args=[token]), {"token": token})
        try:
            visit = find_visit(token)
            if not visit:
                return Screens().notice("This address is not known", UNKNOWN, 404)
            response = view(request, visit, screens, **arguments)
        except OperationalError:
            # Drawn from the request alone, since the database may not even be readable.
            return screens.show(
                "try_again",
                503,
                was_sent=request.method == "POST",
                entries=Entries.sent(request.POST),
                others=[(n, request.POST[n]) for n in _OTHER_FIELDS if n in request.POST],
            )
        except Refusal as refusal:
            status = 404 if isinstance(refusal, NoSuchAssignment) else 400
            return screens.notice("That did not work", refusal, status, go_on=True)
        return response or HttpResponseRedirect(screens.home, status=303)

    # The token is not a cookie, so another site cannot make a browser send it.
    return csrf_exempt(guarded)


@visit_view
def next_step(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse:
    if endings.has_withdrawn(visit):
        return screens.withdrawn(visit.enrolment(), with_code=visit.may_see_code)
    if visit.finished:
        return screens.ending(visit.enrolment(), with_code=visit.may_see_code)
    if not visit.briefed:
        return _instructions(visit, screens)
    match step := steps.next_step(visit):
        case Handout():
            return _image(visit, screens, step, Entries())
        case checks.AttentionCheck():
            return _attention_check(visit, screens, step, Entries())
        case steps.Halt.PAUSED | steps.Halt.WAITING:
            paused = step is steps.Halt.PAUSED
            return screens.show("wait", paused=paused, may_stop=not paused or steps.may_stop(visit))
        case steps.Halt.REVOKED:
            return screens.notice("You cannot take part now", "This link is no longer in use.", 403)
    return screens.ending(visit.enrolment(), with_code=visit.may_see_code)


@visit_view
def instructions(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse | None:
    if request.method != "POST":
        return None if visit.finished else _instructions(visit, screens)
    briefing = briefing_for(visit.enrolment().link.study, visit.task)
    try:
        checks.finish_briefing(visit, briefing, request.POST.get("choice", ""))
    except Refusal as refusal:
        return _instructions(visit, screens, refusal)
    return None


@visit_view
def example(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse:
    item = briefing_for(visit.enrolment().link.study, visit.task).example_item
    if not item or not may_be_example(item):
        raise Http404
    return image_response(str(item.shown_image.name))


@visit_view
def answer(request: HttpRequest, visit: Visit, screens: Screens, pk: int) -> HttpResponse | None:
    if request.method != "POST":
        return None
    entries = Entries.sent(request.POST)
    try:
        steps.answer(visit, pk, entries.keywords(visit.task))
    except Conflict:
        return screens.show("conflict", 409, words=entries.words())
    except NoSuchAssignment:
        raise
    except Refusal as refusal:
        if not (handout := find_assignment(visit.participant_id, visit.task, pk)):
            raise
        return _image(visit, screens, handout, entries, refusal)
    return None


@visit_view
def check(request: HttpRequest, visit: Visit, screens: Screens, number: int) -> HttpResponse | None:
    if request.method != "POST":
        return None
    entries = Entries.sent(request.POST)
    try:
        checks.answer_attention_check(visit, number, entries.words())
    except Refusal as refusal:
        asked = checks.attention_check(visit.enrolment_id, number)
        return _attention_check(visit, screens, asked, entries, refusal)
    return None


@visit_view
def report(request: HttpRequest, visit: Visit, screens: Screens, pk: int) -> None:
    if request.method == "POST":
        try:
            why = read(steps.ImageReport, request.POST)
        except Refusal:
            raise Refusal(
                "Please choose what is wrong, and keep any note to 500 characters."
            ) from None
        steps.pass_over(visit, pk, why)


@visit_view
def finish(request: HttpRequest, visit: Visit, screens: Screens) -> None:
    if request.method == "POST":
        steps.stop(visit)


@visit_view
def more(request: HttpRequest, visit: Visit, screens: Screens) -> None:
    if request.method == "POST":
        joining.resume(visit.enrolment_id)


@visit_view
def withdraw(request: HttpRequest, visit: Visit, screens: Screens) -> HttpResponse | None:
    if request.method != "POST":
        return screens.show("withdraw")
    endings.withdraw(visit)
    return None


def _instructions(visit: Visit, screens: Screens, error: object = "") -> HttpResponse:
    enrolment = visit.enrolment()
    return screens.instructions(enrolment, briefing_for(enrolment.link.study, visit.task), error)


def _image(
    visit: Visit, screens: Screens, handout: Handout, entries: Entries, error: object = ""
) -> HttpResponse:
    return screens.task(
        visit.task,
        visit.keywords_per_answer,
        handout.candidates,
        entries,
        error,
        assignment=str(handout.id),
        draft=handout.secret,
        image=image_path(handout),
        text=steps.page_text(visit, handout),
        api=reverse("assignment-answer", args=[handout.id]),
        answered=visit.answered,
        images=visit.images,
        may_stop=steps.may_stop(visit),
    )


def _attention_check(
    visit: Visit,
    screens: Screens,
    asked: checks.AttentionCheck,
    entries: Entries,
    error: object = "",
) -> HttpResponse:
    return screens.task(
        visit.task,
        visit.keywords_per_answer,
        asked.candidates,
        entries,
        error,
        check=asked,
        answered=visit.answered,
        images=visit.images,
    )
