"""From a link to consent."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from goldstd.models import Link
from goldstd.recruit import joining
from goldstd.recruit.ids import BadId, checked_id, new_volunteer_id
from goldstd.recruit.participant.screens import Screens
from goldstd.recruit.texts import current_consent


# No cookie gives anyone any power here, so there is no request to forge.
@csrf_exempt
def join(request: HttpRequest, code: str) -> HttpResponse:
    screens = Screens()
    link = joining.find_link(code)
    if not link:
        advice = "Please check that you opened the whole address that you were given."
        return screens.notice("This link is not known", advice, 404)
    if "decline" in request.POST:
        return screens.declined(link)
    given = _given_ids(request, link)
    try:
        try:
            return _admit(request, link, _first_good_id(link, given))
        except BadId as problem:
            # Whoever took part may still type their id, to see their code.
            if link.is_for_volunteers or not link.enrolments.exists():
                joining.check_admits(link)
            if link.kind == Link.Kind.PERSONAL:
                return screens.notice("This invitation does not work", problem, 400)
            values = {
                "error": problem if given else "",
                "closed": joining.why_closed(link),
                "kept": [
                    (n, request.GET[n]) for n in ("STUDY_ID", "SESSION_ID") if n in request.GET
                ],
            }
            return screens.show("identify", 400 if given else 200, link=link, **values)
    except joining.Closed as reason:
        return screens.notice("You cannot take part now", reason, 403)


def _given_ids(request: HttpRequest, link: Link) -> list[str]:
    # A link with a placeholder in it may have had the real id added at its end.
    return [
        *request.POST.getlist("participant"),
        *request.GET.getlist(link.id_parameter or "PROLIFIC_PID"),
        *request.GET.getlist("participant"),
    ]


def _first_good_id(link: Link, given: list[str]) -> str:
    if not given and link.kind == Link.Kind.OPEN:
        return new_volunteer_id()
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
    consent = current_consent(link.study)
    return Screens().show("consent", link=link, consent=consent, participant=platform_id)
