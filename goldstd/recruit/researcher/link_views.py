"""A link on its pages and in the API: its terms, address and invitations."""

import io
import secrets
from collections import Counter
from typing import Any, TypedDict

import segno
from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from rest_framework import serializers
from rest_framework.serializers import CharField, ModelSerializer

from goldstd.collect.ballots import is_open
from goldstd.core.errors import Conflict, Refusal
from goldstd.jobs import derived
from goldstd.models import Enrolment, Link, Study
from goldstd.recruit import links, payments
from goldstd.recruit.payments import ApprovalList, BonusList, PartialPayList
from goldstd.recruit.people import review
from goldstd.recruit.planning import USUAL_IMAGES, CostTerms, estimate, plan
from goldstd.recruit.prolific import places
from goldstd.recruit.prolific.approvals import overview
from goldstd.recruit.prolific.returns import sync_if_able
from goldstd.recruit.researcher import page_of
from goldstd.web.access import study_page
from goldstd.web.forms import EditForm, read, refusals_on
from goldstd.web.routes import Page, Routes

LINK = "collect/links/<int:pk>"


class LinkForm(EditForm, forms.ModelForm[Link]):
    """Offers only what the link's kind uses."""

    class Meta:
        model = Link
        fields = links.TERMS

    def __init__(self, sent: QueryDict | None, instance: Link) -> None:
        super().__init__(sent, instance=instance)
        if instance.kind != Link.Kind.GENERIC:
            del self.fields["id_parameter"], self.fields["return_url"]
        elif preset := links.PRESETS.get(instance.platform):
            self.fields["return_url"].help_text = preset.return_help
        if instance.kind == Link.Kind.PROLIFIC:
            self.fields["images_per_person"].required = True
            self.fields["images_per_person"].help_text = "Everyone does the same number."
            for name in links.PROLIFIC_CODES:
                self.fields[name].help_text = "Leave it empty to get one, or paste Prolific's."
            return
        del self.fields["no_consent_code"], self.fields["failed_attention_code"]
        if instance.is_for_volunteers:
            del self.fields["completion_code"]
        else:
            own = "Leave it empty, and each person gets a code of their own."
            self.fields["completion_code"].help_text = own


@study_page("collect/<task:task>/new-link/", "link-new")
def new_link(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    kind = request.GET.get("kind", Link.Kind.GENERIC)
    link = Link(study=study, task=task, **{"platform" if kind in links.PRESETS else "kind": kind})
    if link.kind not in Link.Kind.values:
        raise Refusal(f"A link's kind is one of: {', '.join(Link.Kind.values)}.")
    if link.platform or kind == Link.Kind.PROLIFIC:
        link.images_per_person = USUAL_IMAGES
    links.apply_preset(link)
    return _edit(request, link)


@study_page(f"{LINK}/edit/", "link-edit")
def edit_link(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return _edit(request, read_link(study, pk))


def _edit(request: HttpRequest, link: Link) -> HttpResponse:
    form = LinkForm(request.POST or None, instance=link)
    once = request.POST.get("once", "")
    if form.is_valid():
        with refusals_on(form):
            link = links.save_link(link, request_key=once and f"{once} {request.POST.urlencode()}")
            return redirect("link", link.study.name, link.pk)
    context = {"study": link.study, "link": link, "form": form, "once": secrets.token_hex(8)}
    context["untranslated"] = links.language_warning(link.study)
    return render(request, "recruit/researcher/link_form.html", context)


@study_page(f"{LINK}/", "link")
def link_page(request: HttpRequest, study: Study, pk: int, **refused_form: object) -> HttpResponse:
    found = read_link(study, pk)
    derived.read(study, review)
    needed = plan(study, found.task, found.images_per_person) if found.images_per_person else None
    context = {
        **refused_form,
        **_payment_lists(found, request.GET),
        "study": study,
        "link": found,
        "address": links.join_url(found),
        "warnings": links.warnings_for(study),
        "is_open": is_open(study, found.task),
        "plan": needed,
    }
    if needed and found.kind == Link.Kind.PROLIFIC:
        usual = estimate(found.task, needed, CostTerms(needed.images_per_person))
        context |= {"prolific": overview(found), "estimate": usual}
    if found.kind == Link.Kind.PERSONAL:
        page = page_of(request, study.invitations.order_by("name"), 200)
        invited = [(invitation, links.join_url(found, invitation.code)) for invitation in page]
        context |= {"page": page, "invited": invited}
    return render(request, "recruit/researcher/link.html", context)


def _payment_lists(found: Link, query: QueryDict) -> dict[str, object]:
    counts = payments.outcomes(found)
    labels = {**dict(Enrolment.Outcome.choices), "": "not finished"}
    studies = payments.prolific_studies(found)
    # With several, a list of everyone would offer earlier work for pay in the latest study.
    asked = query.get("prolific_study", max(reversed(studies), key=bool, default=""))
    chosen = asked if asked in studies and sum(map(bool, studies)) > 1 else None
    people = (accounts_now if "per_answer" in query else payments.accounts)(found, chosen)
    payable, timed_out = len(ApprovalList().lines(people)), payments.owed_partial_pay(people)
    needs_reward = any(each.partial_pay() is None for each in timed_out)
    partial = [] if needs_reward else PartialPayList().lines(timed_out)
    context: dict[str, object] = {
        "outcomes": [(label, counts[key]) for key, label in labels.items() if key in counts],
        "paying_in": chosen,
        "paying_studies": [] if chosen is None else studies,
        "anyone_earned": any(outcome in counts for outcome in Enrolment.PAYABLE),
        "payable": payable,
        "approval_parts": payments.parts(payable, payments.APPROVALS_PER_PART),
        "timed_out": len(timed_out),
        "partial_total": None if needs_reward else sum(line.owed for line in partial),
        "apart": dict(Counter(filter(None, map(payments.why_apart, people)))),
        "unknown_payments": payments.unknown_payments(people),
        "lists": found.payment_lists.order_by("-pk"),
        "partial_parts": payments.parts(len(timed_out), payments.BONUSES_PER_PART),
    }
    if "per_answer" in query:
        terms = read(BonusList, query)
        amounts = terms.lines(people)
        total = sum(line.owed for line in amounts)
        context["bonus_parts"] = payments.parts(len(amounts), payments.BONUSES_PER_PART)
        context["bonus"] = {"terms": terms, "people": len(amounts), "total": total}
    return context


@study_page(f"{LINK}/pause/", "link-pause", post=True, state=Link.State.PAUSED)
@study_page(f"{LINK}/resume/", "link-resume", post=True, state=Link.State.ACTIVE)
@study_page(f"{LINK}/revoke/", "link-revoke", post=True, state=Link.State.REVOKED)
def set_state(request: HttpRequest, study: Study, pk: int, state: str) -> HttpResponse:
    places.set_link_state(read_link(study, pk), state)
    return redirect("link", study.name, pk)


def accounts_now(link: Link, prolific_study: str | None) -> list[payments.Account]:
    """A list that was made from old statuses would pay people again."""
    if link.kind == Link.Kind.PROLIFIC:
        sync_if_able(link.study)
    return payments.accounts(link, prolific_study)


@study_page(f"{LINK}/invite/<int:invitation>/qr.png", "invitation-qr")
def invitation_qr(request: HttpRequest, study: Study, pk: int, invitation: int) -> HttpResponse:
    link = get_object_or_404(study.links, pk=pk, kind=Link.Kind.PERSONAL)
    code = get_object_or_404(study.invitations, pk=invitation).code
    return as_qr_code(links.join_url(link, code))


def as_qr_code(address: str) -> HttpResponse:
    image = io.BytesIO()
    segno.make_qr(address, error="m").save(image, kind="png", scale=16)
    return HttpResponse(image.getvalue(), "image/png")


@study_page(f"{LINK}/invite/", "link-invite", post=True)
def invite(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.links, pk=pk, kind=Link.Kind.PERSONAL)
    names = request.POST.get("names", "")
    if found.state == Link.State.REVOKED:
        raise Conflict("This link has been revoked, so nobody was invited.")
    try:
        links.invite(study, names.splitlines())
    except Refusal as refusal:
        return link_page(request, study, pk, names=names, names_error=refusal)
    messages.success(request, "Send each person their own address.")
    return redirect("link", study.name, pk)


@study_page(f"{LINK}/invite/<int:invitation>/revoke/", "invitation-revoke", post=True)
def revoke_invited(request: HttpRequest, study: Study, pk: int, invitation: int) -> HttpResponse:
    # One that was never used is gone after the first click.
    if found := study.invitations.filter(pk=invitation).first():
        links.revoke(found)
    return redirect("link", study.name, pk)


@study_page("collect/address/", "address-check")
def address(request: HttpRequest, study: Study) -> HttpResponse:
    context = {"study": study, **links.check_address()}
    return render(request, "recruit/researcher/address.html", context)


def address_proof(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        return HttpResponse(links.proof_file(secret).read_bytes(), "text/plain")
    except OSError:
        raise Http404 from None


# The API


class LinkSerializer(ModelSerializer[Link]):
    url = serializers.SerializerMethodField(help_text="To hand out, or to paste into Prolific.")
    outcomes = serializers.SerializerMethodField(help_text="How many people ended in each way.")
    warnings = serializers.SerializerMethodField(help_text="To read before handing it out.")
    state = CharField(read_only=True, help_text="`active`, `paused` or `revoked`.")

    class Meta:
        model = Link
        fields = ["id", "task", "kind", "platform", "state", "url", *links.TERMS]
        fields += ["outcomes", "warnings"]

    def get_url(self, link: Link) -> str:
        return links.join_url(link)

    def get_warnings(self, link: Link) -> list[str]:
        return links.warnings_for(link.study)

    def get_outcomes(self, link: Link) -> dict[str, int]:
        return {outcome or "unfinished": n for outcome, n in payments.outcomes(link).items()}


class Invited(TypedDict):
    id: int
    name: str
    revoked: bool
    url: str


link_api = Routes("links", LinkSerializer)


@link_api("GET links/")
def list_links(study: Study) -> QuerySet[Link]:
    """The links into the study's tasks."""
    return study.links.order_by("pk")


@link_api("POST links/", takes=LinkSerializer, status=201)
def add_link(study: Study, given: dict[str, Any]) -> Link:
    """Make a link into a task."""
    return links.save_link(Link(study=study, **given))


@link_api("GET links/<int:pk>/")
def read_link(study: Study, pk: int) -> Link:
    """A link and its terms."""
    return get_object_or_404(study.links, pk=pk)


@link_api("PATCH links/<int:pk>/", takes=LinkSerializer)
def change_link(study: Study, pk: int, given: dict[str, Any]) -> Link:
    """Change its terms for those who consent from now on. Its task, kind and platform stay."""
    link = read_link(study, pk)
    for name in given.keys() & links.TERMS:
        setattr(link, name, given[name])
    return links.save_link(link)


@link_api("POST links/<int:pk>/pause/")
def pause_link(study: Study, pk: int) -> Link:
    """Let nobody in for now."""
    return places.set_link_state(read_link(study, pk), Link.State.PAUSED)


@link_api("POST links/<int:pk>/resume/")
def resume_link(study: Study, pk: int) -> Link:
    """Let people in again."""
    return places.set_link_state(read_link(study, pk), Link.State.ACTIVE)


@link_api("POST links/<int:pk>/revoke/")
def revoke_link(study: Study, pk: int) -> Link:
    """End the link. This cannot be undone."""
    return places.set_link_state(read_link(study, pk), Link.State.REVOKED)


@study_page(f"{LINK}/qr.png", "link-qr")
@link_api("GET links/<int:pk>/qr/", media="image/png")
def read_qr_code(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """The link's address as a QR code."""
    # Nothing fills a platform's placeholders in a scanned address, so people type their ids.
    return as_qr_code(links.bare_url(read_link(study, pk)))


@link_api("GET address/")
def read_address() -> links.AddressCheck:
    """Check that the public address leads to this very site."""
    return links.check_address()


@link_api("GET links/<int:pk>/invitations/")
def list_invitations(study: Study, pk: int) -> Page[Invited]:
    """The study's invitations, with their addresses on this link of personal invitations."""
    link = get_object_or_404(study.links, pk=pk, kind=Link.Kind.PERSONAL)
    invited = [
        Invited(id=i.pk, name=i.name, revoked=i.revoked, url=links.join_url(link, i.code))
        for i in study.invitations.order_by("name")
    ]
    return Page(invited)


@link_api("POST links/<int:pk>/invitations/")
def add_invitations(study: Study, pk: int, *, names: list[str]) -> None:
    """Invite people by name. An invitation that stands is kept; a revoked one is replaced."""
    get_object_or_404(study.links, pk=pk, kind=Link.Kind.PERSONAL)
    links.invite(study, names)


@link_api("DELETE links/<int:pk>/invitations/<int:invitation>/")
def revoke_invitation(study: Study, pk: int, invitation: int) -> None:
    """Revoke an invitation, for both tasks."""
    get_object_or_404(study.links, pk=pk, kind=Link.Kind.PERSONAL)
    links.revoke(get_object_or_404(study.invitations, pk=invitation))
