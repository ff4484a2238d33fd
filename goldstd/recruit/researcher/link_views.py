"""A link on its pages and in the API: its terms, address, invitations, pay and Prolific."""

import io
import secrets
from collections import Counter
from dataclasses import replace
from typing import Any, TypedDict

import segno
from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from rest_framework import serializers
from rest_framework.serializers import CharField, ModelSerializer

from goldstd.collect.ballots import is_open
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.wording import counted
from goldstd.jobs import derived
from goldstd.jobs.uploads import file_name
from goldstd.models import Enrolment, Link, ProlificStudy, Study
from goldstd.recruit import links, payments
from goldstd.recruit.payments import ApprovalList, BonusList, ListTerms, PartialPayList
from goldstd.recruit.people import review
from goldstd.recruit.planning import USUAL_IMAGES, CostTerms, estimate, plan
from goldstd.recruit.prolific import places
from goldstd.recruit.prolific.approvals import Overview, Owed, approve, overview
from goldstd.recruit.prolific.returns import sync_if_able
from goldstd.recruit.prolific.statuses import ProlificExport, read_export, sync
from goldstd.recruit.researcher import attachment, page_of
from goldstd.web.access import study_page
from goldstd.web.forms import EditForm, read, refusals_on
from goldstd.web.routes import Page, Routes

_LINK = "collect/links/<int:pk>"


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


@study_page(f"{_LINK}/edit/", "link-edit")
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


@study_page(f"{_LINK}/", "link")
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
    people = (_accounts_now if "per_answer" in query else payments.accounts)(found, chosen)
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


@study_page(f"{_LINK}/pause/", "link-pause", post=True, state=Link.State.PAUSED)
@study_page(f"{_LINK}/resume/", "link-resume", post=True, state=Link.State.ACTIVE)
@study_page(f"{_LINK}/revoke/", "link-revoke", post=True, state=Link.State.REVOKED)
def set_state(request: HttpRequest, study: Study, pk: int, state: str) -> HttpResponse:
    places.set_link_state(read_link(study, pk), state)
    return redirect("link", study.name, pk)


@study_page(f"{_LINK}/payments/<int:number>/", "link-paid", post=True)
def mark_paid(request: HttpRequest, study: Study, pk: int, number: int) -> HttpResponse:
    lists = read_link(study, pk).payment_lists
    lists.filter(pk=number).update(paid="paid" in request.POST)
    return redirect(reverse("link", args=[study.name, pk]) + "#pay")


@study_page(f"{_LINK}/approvals/", "link-approvals", kind=ApprovalList)
@study_page(f"{_LINK}/bonuses/", "link-bonuses", kind=BonusList)
@study_page(f"{_LINK}/partial-pay/", "link-partial-pay", kind=PartialPayList)
def download(request: HttpRequest, study: Study, pk: int, kind: type[ListTerms]) -> HttpResponse:
    # A form cannot tell an empty study, which means those of no known study, from none given.
    terms = replace(read(kind, request.GET), prolific_study=request.GET.get("prolific_study"))
    return list_file(read_link(study, pk), terms, request.GET.get("parts"))


def list_file(link: Link, terms: ListTerms, parts_shown: str | None = None) -> HttpResponse:
    owed = terms.lines(_accounts_now(link, terms.prolific_study))
    name = "approve" if isinstance(terms, ApprovalList) else "partial-pay"
    if isinstance(terms, BonusList):
        name = f"bonus-at-{terms.rate}"
        # The page has a button for each part of the list that it last worked out.
        needed = len(payments.parts(len(owed), payments.BONUSES_PER_PART))
        if parts_shown not in (None, str(needed)):
            raise Refusal(
                f"On these terms the list has {counted(needed, 'part')}. Make the list again."
            )
    text = payments.hand_over(link, terms.kind, owed, terms.part)
    return attachment(f"{link.study.name}-link-{link.pk}-{name}-{terms.part}.txt", text)


def _accounts_now(link: Link, prolific_study: str | None) -> list[payments.Account]:
    """A list that was made from old statuses would pay people again."""
    if link.kind == Link.Kind.PROLIFIC:
        sync_if_able(link.study)
    return payments.accounts(link, prolific_study)


@study_page(f"{_LINK}/invite/<int:invitation>/qr.png", "invitation-qr")
def invitation_qr(request: HttpRequest, study: Study, pk: int, invitation: int) -> HttpResponse:
    link = get_object_or_404(study.links, pk=pk, kind=Link.Kind.PERSONAL)
    code = get_object_or_404(study.invitations, pk=invitation).code
    return as_qr_code(links.join_url(link, code))


def as_qr_code(address: str) -> HttpResponse:
    image = io.BytesIO()
    segno.make_qr(address, error="m").save(image, kind="png", scale=16)
    return HttpResponse(image.getvalue(), "image/png")


@study_page(f"{_LINK}/invite/", "link-invite", post=True)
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


@study_page(f"{_LINK}/invite/<int:invitation>/revoke/", "invitation-revoke", post=True)
def revoke_invited(request: HttpRequest, study: Study, pk: int, invitation: int) -> HttpResponse:
    # One that was never used is gone after the first click.
    if found := study.invitations.filter(pk=invitation).first():
        links.revoke(found)
    return redirect("link", study.name, pk)


@study_page(f"{_LINK}/prolific/draft/", "prolific-draft", button="draft")
@study_page(f"{_LINK}/prolific/sync/", "prolific-sync", button="sync")
@study_page(f"{_LINK}/prolific/export/", "prolific-export", button="export")
@study_page(f"{_LINK}/prolific/places/", "prolific-places", button="places")
@study_page(f"{_LINK}/prolific/approve/", "prolific-approve", button="approve")
def press(request: HttpRequest, study: Study, pk: int, button: str) -> HttpResponse:
    """Lead to the link's page, with what one of Prolific's buttons did, or why it did not."""
    link = _prolific_link(study, pk)
    try:
        if request.method == "POST":
            messages.success(request, _act(request, link, button))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        # Only a draft's form has entries to keep. Reloading must not send a payment again.
        if button == "draft":
            return link_page(request, study, pk, draft_terms=request.POST)
    return redirect("link", study.name, pk)


def _act(request: HttpRequest, link: Link, button: str) -> str:
    sent = request.POST
    match button:
        case "draft":
            _, summary, warnings = places.draft(link, read(places.DraftTerms, sent))
            for warning in warnings:
                if warning not in links.warnings_for(link.study):  # The page has those already.
                    messages.warning(request, warning)
            return summary
        case "export":
            export = read(ProlificExport, sent, request.FILES)
            return upload_statuses(link.study, link.pk, export).summary
        case "places":
            return places.add_places(link, read(places.Offer, sent))
        case "approve":
            # In one field, since a form may have only so many.
            shown = sent.dict() | {"submissions": sent.get("submissions", "").split()}
            return approve(link, read(Owed, shown), again="again" in sent)
    return read_statuses(link.study, link.pk).summary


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


@study_page(f"{_LINK}/qr.png", "link-qr")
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


# A payment list is text, and a refusal is JSON.

pay_api = Routes("payment lists", prefix="studies/<str:study>/links/<int:pk>/")


@pay_api("GET approvals/", media="text/plain")
def list_approvals(study: Study, pk: int, given: ApprovalList) -> HttpResponse:
    """The ids of those who are still to be approved: one a line, 1,000 a part."""
    return list_file(read_link(study, pk), given)


@pay_api("GET bonuses/", media="text/plain")
def list_bonuses(study: Study, pk: int, given: BonusList) -> HttpResponse:
    """Prolific's bonus list: `id,amount` lines, 200 a part."""
    return list_file(read_link(study, pk), given)


@pay_api("GET partial-pay/", media="text/plain")
def list_partial_pay(study: Study, pk: int, given: PartialPayList) -> HttpResponse:
    """Those who timed out on Prolific, with their part of the reward, as a bonus list."""
    return list_file(read_link(study, pk), given)


@study_page(f"{_LINK}/everyone/", "link-everyone")
@pay_api("GET everyone/", media="text/csv")
def list_everyone(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Everyone who consented on the link, with their id, code and outcome."""
    return attachment(f"{study.name}-link-{pk}-everyone.csv", payments.roll(read_link(study, pk)))


# Prolific. Every call replies with where the link then stands.


class ProlificStudySerializer(ModelSerializer[ProlificStudy]):
    id = CharField(source="prolific_id")

    class Meta:
        model = ProlificStudy
        fields = ["id", "url", "status", "places", "reward", "currency", "read"]


prolific_api = Routes("Prolific", ProlificStudySerializer, f"{pay_api.prefix}prolific/")


def _prolific_link(study: Study, pk: int) -> Link:
    return get_object_or_404(study.links, pk=pk, kind=Link.Kind.PROLIFIC)


@prolific_api("GET")
def read_prolific(study: Study, pk: int) -> Overview:
    """The statuses as last read, an `offer` for `places/`, and what is `owed` for `approve/`.

    Each of the `studies` has `id`, `url`, `status`, `places`, `reward`, `currency` and `read`.
    """
    return overview(_prolific_link(study, pk))


@prolific_api("POST draft/")
def make_draft(study: Study, pk: int, given: places.DraftTerms) -> Overview:
    """Make an unpublished study on Prolific, or change the task's draft."""
    _, summary, warnings = places.draft(_prolific_link(study, pk), given)
    now = read_prolific(study, pk)
    return replace(now, summary=summary, warnings=warnings + now.warnings)


@prolific_api("POST sync/")
def read_statuses(study: Study, pk: int, *, prolific_study: str = "") -> Overview:
    """Read every submission's status, also of a study that is not otherwise found. Pays nothing."""
    link = _prolific_link(study, pk)
    sync(study, [prolific_study] if prolific_study else [])
    return overview(link)


@prolific_api("POST export/")
def upload_statuses(study: Study, pk: int, given: ProlificExport) -> Overview:
    """Read the statuses from Prolific's export, with no token."""
    link = _prolific_link(study, pk)
    return overview(read_export([link], given.file, file_name(given.file), given.places))


@prolific_api("POST places/")
def buy_places(study: Study, pk: int, given: places.Offer) -> Overview:
    """Buy the places of an `offer`, if they are still needed at that price."""
    summary = places.add_places(_prolific_link(study, pk), given)
    return replace(read_prolific(study, pk), summary=summary)


@prolific_api("POST approve/")
def approve_owed(study: Study, pk: int, given: Owed, *, again: bool = False) -> Overview:
    """Pay those `owed` who still await it, for at most that sum. `again` resends `unconfirmed`."""
    summary = approve(_prolific_link(study, pk), given, again=again)
    return replace(read_prolific(study, pk), summary=summary)
