"""The participant's pages, for the researcher to try. Nothing is stored, and no seat is taken."""

from functools import partial

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import translation
from django.views.decorators.csrf import csrf_exempt

from goldstd.collect.answers import typed_keywords
from goldstd.collect.assignments import shuffled
from goldstd.collect.ballots import items_to_show
from goldstd.core.errors import Refusal
from goldstd.golds.edits import spellings
from goldstd.models import Enrolment, Item, Link, Participant, Study, Task
from goldstd.recruit import questions, steps, texts
from goldstd.recruit.participant.screens import Entries, Screens, image_response
from goldstd.recruit.visits import Outcome
from goldstd.web.access import study_page

PREVIEWED_IMAGES = 3


@study_page("collect/preview/<slug:of>/", "preview")
@study_page("collect/preview/<slug:of>/<slug:step>/", "preview")
@study_page("collect/preview/<slug:of>/<slug:step>/<int:number>/", "preview")
@csrf_exempt  # It changes nothing, and the participant's forms carry no CSRF token.
def preview(
    request: HttpRequest, study: Study, of: str, step: str = "start", number: int = 1
) -> HttpResponse:
    """`of` is a link's id, or a task."""
    if of in Task.values:
        link = Link(study=study, task=of)
    else:
        link = get_object_or_404(study.links, pk=int(of) if of.isdecimal() else 0)
    home = reverse("preview", args=[study.name, of])
    screens = Screens(home, preview={"study": study, "link": link})
    with translation.override(texts.page_language(study.language_tag)):
        shown = _show(request, link, screens, step, number)
    return redirect(home + shown) if isinstance(shown, str) else shown


def _show(
    request: HttpRequest, link: Link, screens: Screens, step: str, number: int
) -> HttpResponse | str:
    """A page, or the step to go to."""
    sent, form = request.method == "POST", request.POST
    asked, briefing = questions.asked_in(link.study_id), texts.briefing_for(link.study, link.task)
    match step:
        case "consent" if "decline" in form:
            return screens.declined(link)
        case "consent" | "questions" if sent:
            return "questions/" if step == "consent" and asked else "instructions/"
        case "consent":
            consent = texts.current_consent(link.study)
            return screens.show("consent", link=link, consent=consent, participant="…")
        case "questions":
            return screens.show("questions", questions=asked)
        case "instructions" if not sent:
            return screens.instructions(_enrolment(link))
        case "instructions":
            if not link.comprehension_check or form.get("choice") == briefing.right_answer:
                return ""
            if "second_try" in form:
                return screens.ending(_enrolment(link, outcome=Outcome.FAILED_COMPREHENSION))
            return screens.instructions(_enrolment(link, wrong_choices=[""]))
        case "example" if briefing.example_item:
            return image_response(str(briefing.example_item.shown_image.name))
        case "start" | "answer":
            return _image(request, link, screens, number)
        case "report":
            return _after_image(link, number)
        case "check":
            return _attention_check(request, link, screens, number)
        case "finish" | "more":
            return screens.ending(_enrolment(link, outcome=Outcome.COMPLETED))
        case "withdraw":
            return screens.ending(_enrolment(link), "withdrawn") if sent else screens.show(step)
    raise Http404


def _enrolment(link: Link, **state: object) -> Enrolment:
    person = Participant(platform_id="preview", withdrawn=True)
    return Enrolment(link=link, participant=person, code="PREVIEW", **state)


def _items(link: Link) -> list[Item]:
    shown = items_to_show(link.study).defer(None).order_by("pk")
    pools = link.study.ballots.filter(task=Task.CONTEXT, words__isnull=False)
    if link.task == Task.CONTEXT and pools.exists():
        shown = shown.filter(pk__in=pools.values("item"))
    if items := list(shown[:PREVIEWED_IMAGES])[: link.images_per_person]:
        return items
    raise Refusal(
        "There is no image to show. Import items for people to annotate, "
        "or release some that are held back."
    )


def _image(request: HttpRequest, link: Link, screens: Screens, number: int) -> HttpResponse | str:
    study, task, items = link.study, link.task, _items(link)
    if not 0 < number <= len(items):
        raise Http404
    item, entries, error = items[number - 1], Entries.sent(request.POST), ""
    if request.method == "POST":
        try:
            keywords = entries.keywords(task)
            if task == Task.INTUITION:
                typed_keywords(keywords, study.keywords_per_answer, study.language)
            return _after_image(link, number)
        except Refusal as refusal:
            error = str(refusal)
    pools = item.ballots.filter(task=Task.CONTEXT, words__isnull=False).order_by("round")
    pool = pools.values_list("words", flat=True).first()
    return screens.task(
        task,
        study,
        shuffled(pool or steps.attention_check(0, 0).candidates, item.key),
        entries,
        error,
        spellings(study),
        stand_in_pool=task == Task.CONTEXT and not pool,
        assignment=str(number),
        image=reverse("item-image", args=[study.name, item.pk]),
        text=task == Task.CONTEXT and study.show_text and item.text,
        answered=number - 1,
        images=link.images_per_person,
        may_stop=number > 1 and not link.images_per_person,
    )


def _after_image(link: Link, number: int) -> str:
    if number < len(_items(link)):
        return f"answer/{number + 1}/"
    return "check/1/" if link.attention_checks else "finish/"


def _attention_check(
    request: HttpRequest, link: Link, screens: Screens, number: int
) -> HttpResponse | str:
    """All the link's checks, one after another. The page carries how many were failed."""
    check, entries = steps.attention_check(0, number), Entries.sent(request.POST)
    carried = (request.POST or request.GET).get("failed", "")
    failed = int(carried) if carried.isdecimal() and len(carried) < 3 else 0
    page = partial(screens.task, link.task, link.study, check.candidates, entries, check=check)
    if request.method != "POST":
        return page(failed=failed)
    try:
        failed += not check.is_passed_by(entries.words())
    except Refusal as refusal:
        return page(refusal, failed=failed)
    if failed >= link.failures_to_stop:
        return screens.ending(_enrolment(link, outcome=Outcome.FAILED_ATTENTION))
    return f"check/{number + 1}/?failed={failed}" if number < link.attention_checks else "finish/"
