"""The participant's pages and images, drawn from plain values, which a preview can give too.

`home` is the address of the person's next step. Their other pages lie directly under it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import get_script_prefix, reverse
from django.utils.crypto import constant_time_compare
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from goldstd.collect.assignments import Handout
from goldstd.core.errors import Refusal
from goldstd.models import Assignment, Enrolment, Link, Study, Task
from goldstd.recruit import links
from goldstd.recruit.steps import comprehension_options
from goldstd.recruit.texts import briefing_for, may_be_example, written_out
from goldstd.recruit.visits import Visit, code_for

_HEADERS = {"Cache-Control": "private, no-cache", "X-Robots-Tag": "noindex"}


@dataclass(frozen=True)
class Entries:
    """What a task's form holds."""

    typed: Sequence[str] = ()
    ticked: Sequence[str] = ()
    none: bool = False

    @classmethod
    def sent(cls, form: QueryDict) -> "Entries":
        return cls(form.getlist("keyword"), form.getlist("tick"), "none" in form)

    def keywords(self, task: str) -> Sequence[str]:
        if task == Task.INTUITION:
            return self.typed
        if self.none and self.ticked:
            raise Refusal(_("Please tick either some words or “None of these”, not both."))
        if not self.none and not self.ticked:
            raise Refusal(_("Please tick the words that fit, or “None of these”."))
        return self.ticked

    def words(self) -> list[str]:
        """All that the person entered, with “None of these” as one more word."""
        words = [*filter(None, self.typed), *self.ticked]
        return [*words, _("None of these")] if self.none else words


class Screens:
    def __init__(self, home: str = "", **frame: Any) -> None:
        self.home, self.frame = home, {"home": home, **frame}

    def show(self, template: str, status: int = 200, **values: Any) -> HttpResponse:
        # Without the request, so that no session is read and no cookie is set.
        page = render_to_string(f"recruit/participant/{template}.html", self.frame | values)
        headers = {**_HEADERS, "Content-Language": get_language()}
        return HttpResponse(page, status=status, headers=headers)

    def notice(self, heading: str, text: object, status: int = 200, **values: Any) -> HttpResponse:
        return self.show("notice", status, heading=heading, text=text, **values)

    def declined(self, link: Link) -> HttpResponse:
        return self.show("declined", **_hand_in(link, link.no_consent_code))

    def instructions(self, enrolment: Enrolment, error: object = "") -> HttpResponse:
        briefing = briefing_for(enrolment.link.study, enrolment.link.task)
        item = briefing.example_item
        image = may_be_example(item) and f"{self.home}example/" if item else static("example.svg")
        asks = enrolment.link.comprehension_check and not enrolment.briefed
        return self.show(
            "instructions",
            400 if error else 200,
            enrolment=enrolment,
            briefing=briefing,
            example_image=image,
            options=comprehension_options(briefing, enrolment.pk or 0) if asks else [],
            error=error,
        )

    def task(
        self,
        task: str,
        study: Study | Visit,
        candidates: Sequence[str],
        entries: Entries,
        error: object = "",
        spelt: Callable[[str], str] = str,
        **values: Any,
    ) -> HttpResponse:
        """An image, or an attention check, with the controls to answer it."""
        if task == Task.INTUITION:
            count = study.keywords_per_answer
            values["boxes"] = [*entries.typed, *[""] * count][:count]
            values["number"] = written_out(count)
        else:
            values["pool"] = _tick_boxes(candidates, entries.ticked, spelt)
        values |= {"none": entries.none, "language": study.language, "error": error}
        values["direction"] = "rtl" if study.language.is_right_to_left else "ltr"
        return self.show("task", 400 if error else 200, **values)

    def ending(
        self, enrolment: Enrolment, template: str = "ending", with_code: bool = True
    ) -> HttpResponse:
        link, code = enrolment.link, code_for(enrolment)
        may_go_on = enrolment.outcome not in Enrolment.FINAL and link.state != Link.State.REVOKED
        earned = _hand_in(link, code, enrolment.participant.platform_id)
        if code and not with_code:
            earned = {"code_is_elsewhere": True}
        return self.show(template, enrolment=enrolment, may_go_on=may_go_on, **earned)


def _hand_in(link: Link, code: str, platform_id: str = "") -> dict[str, Any]:
    is_prolific = link.kind == Link.Kind.PROLIFIC
    return {
        "prolific": is_prolific,
        "platform": "Prolific" if is_prolific else link.get_platform_display(),
        "code": code,
        "way_back": links.way_back(link, code, platform_id),
    }


def _tick_boxes(words: Sequence[str], ticked: Sequence[str], spelt: Callable[[str], str]) -> str:
    # A loop in the template would take longer than all the rest of the request.
    return SafeString(
        "".join(
            f'<label><input type="checkbox" name="tick" value="{escape(word)}"'
            f"{' checked' if word in ticked else ''}><span>{escape(spelt(word))}</span></label>"
            for word in words
        )
    )


def image_path(handout: Handout) -> str:
    return f"{_images_path(get_script_prefix())}{handout.id}/{handout.secret}/"


@cache
def _images_path(script_prefix: str) -> str:
    # Reversing it for each hand-out would take longer than choosing the ballot does.
    return reverse("assignment-image", args=[0, "-"]).removesuffix("0/-/")


@require_safe
def assignment_image(request: HttpRequest, pk: int, secret: str) -> HttpResponse:
    showable = Assignment.objects.filter(pk=pk, ballot__item__held_back=False)
    found = showable.values("secret", image=F("ballot__item__shown_image"))
    if not (shown := found.first()) or not constant_time_compare(shown["secret"], secret):
        raise Http404
    return image_response(shown["image"], caching="private, max-age=3600")


def image_response(name: str, caching: str = "private, no-cache") -> HttpResponse:
    # Not a FileResponse, which would put the file's name in a header.
    with default_storage.open(name) as file:
        return HttpResponse(file.read(), "image/jpeg", headers={"Cache-Control": caching})
