"""The participant's pages, for the researcher to try. Nothing is stored, and no seat is taken."""

from dataclasses import dataclass, replace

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
    bar = {"study": study, "link": link}
    with translation.override(texts.page_language(study.language_tag)):
        return _Preview(request, link, Screens(home, {"preview": bar})).show(step, number)


@dataclass(frozen=True)
class _Preview:
    request: HttpRequest
    link: Link
    screens: Screens

    def show(self, step: str, number: int) -> HttpResponse:
        sent = self.request.method == "POST"
        asked = questions.asked_in(self.link.study_id)
        match step:
            case "consent" if "decline" in self.request.POST:
                return self.screens.declined(self.link)
            case "consent" if sent and asked:
                return self.go("questions/")
            case "consent" | "questions" if sent:
                return self.go("instructions/")
            case "questions":
                return self.screens.show("questions", questions=asked)
            case "consent":
                consent = texts.current_consent(self.link.study)
                return self.screens.show(
                    "consent", link=self.link, consent=consent, participant="…"
                )
            case "instructions":
                return self.instructions(sent)
            case "example":
                return self.example()
            case "start" | "answer":
                return self.image(number, sent)
            case "report":
                return self.after_image(number)
            case "check":
                return self.attention_check(number, sent)
            case "finish" | "more":
                return self.ending(Enrolment.Outcome.COMPLETED)
            case "withdraw" if sent:
                return self.screens.withdrawn(self.enrolment())
            case "withdraw":
                return self.screens.show("withdraw")
        raise Http404

    def go(self, step: str) -> HttpResponse:
        return redirect(self.screens.home + step)

    def enrolment(self, **state: object) -> Enrolment:
        person = Participant(platform_id="PREVIEW", withdrawn=True)
        return Enrolment(link=self.link, participant=person, code="PREVIEW", **state)

    def ending(self, outcome: str) -> HttpResponse:
        return self.screens.ending(self.enrolment(outcome=outcome))

    def instructions(self, sent: bool) -> HttpResponse:
        briefing = texts.briefing_for(self.link.study, self.link.task)
        if not sent:
            return self.screens.instructions(self.enrolment(), briefing)
        choice = self.request.POST.get("choice", "")
        if not self.link.comprehension_check or choice == briefing.right_answer:
            return self.go("")
        if "second_try" in self.request.POST:
            return self.ending(Enrolment.Outcome.FAILED_COMPREHENSION)
        return self.screens.instructions(self.enrolment(wrong_choices=[choice]), briefing)

    def example(self) -> HttpResponse:
        if item := texts.briefing_for(self.link.study, self.link.task).example_item:
            return image_response(str(item.shown_image.name))
        raise Http404

    def items(self) -> list[Item]:
        study = self.link.study
        shown = items_to_show(study).defer(None).order_by("pk")
        pools = study.ballots.filter(task=Task.CONTEXT, words__isnull=False)
        if self.link.task == Task.CONTEXT and pools.exists():
            shown = shown.filter(pk__in=pools.values("item"))
        most = min(PREVIEWED_IMAGES, self.link.images_per_person or PREVIEWED_IMAGES)
        if items := list(shown[:most]):
            return items
        raise Refusal(
            "There is no image to show. Import items for people to annotate, "
            "or release some that are held back."
        )

    def image(self, number: int, sent: bool) -> HttpResponse:
        study, task, items = self.link.study, self.link.task, self.items()
        if not 0 < number <= len(items):
            raise Http404
        item, entries, error = items[number - 1], Entries.sent(self.request.POST), ""
        if sent:
            try:
                keywords = entries.keywords(task)
                if task == Task.INTUITION:
                    typed_keywords(keywords, study.keywords_per_answer, study.language)
                return self.after_image(number)
            except Refusal as refusal:
                error = str(refusal)
        ballot = (
            item.ballots.filter(task=Task.CONTEXT, words__isnull=False).order_by("round").first()
        )
        pool = ballot and ballot.words
        remark = {"stand_in_pool": task == Task.CONTEXT and not pool}
        return replace(self.screens, frame=self.screens.frame | remark).task(
            task,
            study,
            shuffled(pool or steps.attention_check(0, 0).candidates, item.key),
            entries,
            error,
            spellings(study),
            assignment=str(number),
            image=reverse("item-image", args=[study.name, item.pk]),
            text=task == Task.CONTEXT and study.show_text and item.text,
            answered=number - 1,
            images=self.link.images_per_person,
            may_stop=number > 1 and not self.link.images_per_person,
        )

    def after_image(self, number: int) -> HttpResponse:
        if number < len(self.items()):
            return self.go(f"answer/{number + 1}/")
        return self.go("check/1/" if self.link.attention_checks else "finish/")

    def attention_check(self, number: int, sent: bool) -> HttpResponse:
        """All the link's checks, one after another. The page carries how many were failed."""
        check, entries = steps.attention_check(0, number), Entries.sent(self.request.POST)
        carried = (self.request.POST or self.request.GET).get("failed", "")
        failed = int(carried) if carried.isdecimal() and len(carried) < 3 else 0
        error = ""
        if sent:
            try:
                failed += not check.is_passed_by(entries.words())
            except Refusal as refusal:
                error = str(refusal)
            else:
                return self.after_check(number, failed)
        task, study = self.link.task, self.link.study
        return self.screens.task(
            task, study, check.candidates, entries, error, check=check, failed=failed
        )

    def after_check(self, number: int, failed: int) -> HttpResponse:
        if failed >= self.link.failures_to_stop:
            return self.ending(Enrolment.Outcome.FAILED_ATTENTION)
        more = number < self.link.attention_checks
        return self.go(f"check/{number + 1}/?failed={failed}" if more else "finish/")
