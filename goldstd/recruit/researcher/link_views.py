"""A link's pages: its terms, address and invitations, whom to pay, and Prolific's buttons."""

import io
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import segno
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from goldstd.collect.ballots import is_open
from goldstd.core.addresses import address_warning
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.wording import counted
from goldstd.jobs import derived
from goldstd.jobs.uploads import file_name
from goldstd.models import Enrolment, Link, Study
from goldstd.recruit import links, payments
from goldstd.recruit.payments import ApprovalList, BonusList, ListTerms, PartialPayList
from goldstd.recruit.people import review
from goldstd.recruit.planning import CostTerms, estimate, plan
from goldstd.recruit.prolific import approvals, places, statuses
from goldstd.recruit.prolific.returns import sync_if_able
from goldstd.recruit.researcher.views import USUAL_IMAGES, page_of
from goldstd.web.access import View, study_page, study_view
from goldstd.web.forms import EditForm, read, refusals_on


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
    if kind in links.PRESETS:
        preset = Link(study=study, task=task, platform=kind, images_per_person=USUAL_IMAGES)
        links.apply_preset(preset)
        return _edit(request, preset)
    if kind not in Link.Kind.values:
        raise Refusal(f"A link's kind is one of: {', '.join(Link.Kind.values)}.")
    images = USUAL_IMAGES if kind == Link.Kind.PROLIFIC else None
    return _edit(request, Link(study=study, task=task, kind=kind, images_per_person=images))


@study_page("collect/links/<int:pk>/edit/", "link-edit")
def edit_link(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return _edit(request, get_object_or_404(study.links, pk=pk))


def _edit(request: HttpRequest, link: Link) -> HttpResponse:
    form = LinkForm(request.POST or None, instance=link)
    once = request.POST.get("once", "")
    if form.is_valid():
        with refusals_on(form):
            link = links.save_link(link, request_key=once and f"{once} {request.POST.urlencode()}")
            return redirect("link", link.study.name, link.pk)
    context = {"study": link.study, "link": link, "form": form, "once": secrets.token_hex(8)}
    return render(request, "recruit/researcher/link_form.html", context)


@study_page("collect/links/<int:pk>/", "link")
def link_page(request: HttpRequest, study: Study, pk: int, **refused_form: object) -> HttpResponse:
    found = get_object_or_404(study.links, pk=pk)
    derived.read(study, review)
    needed = plan(study, found.task, found.images_per_person) if found.images_per_person else None
    context = {
        **refused_form,
        **_payment_lists(found, request.GET),
        "study": study,
        "link": found,
        "address": links.join_url(found),
        "address_warning": address_warning(),
        "is_open": is_open(study, found.task),
        "plan": needed,
    }
    if needed and found.kind == Link.Kind.PROLIFIC:
        usual = estimate(found.task, needed, CostTerms(needed.images_per_person))
        context |= {"prolific": approvals.overview(found), "estimate": usual}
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


@study_view
@require_POST
def set_state(request: HttpRequest, study: Study, pk: int, state: str) -> HttpResponse:
    places.set_link_state(get_object_or_404(study.links, pk=pk), state)
    return redirect("link", study.name, pk)


@study_page("collect/links/<int:pk>/payments/<int:number>/", "link-paid", post=True)
def mark_paid(request: HttpRequest, study: Study, pk: int, number: int) -> HttpResponse:
    lists = get_object_or_404(study.links, pk=pk).payment_lists
    lists.filter(pk=number).update(paid="paid" in request.POST)
    return redirect(reverse("link", args=[study.name, pk]) + "#pay")


@study_view
def download(request: HttpRequest, study: Study, pk: int, kind: type[ListTerms]) -> HttpResponse:
    # A form cannot tell an empty study, which means those of no known study, from none given.
    terms = replace(read(kind, request.GET), prolific_study=request.GET.get("prolific_study"))
    return list_file(get_object_or_404(study.links, pk=pk), terms, request.GET.get("parts"))


@study_page("collect/links/<int:pk>/everyone/", "link-everyone")
def everyone(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return roll_file(get_object_or_404(study.links, pk=pk))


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
    return _file(link, f"{name}-{terms.part}.txt", text, "text/plain")


def roll_file(link: Link) -> HttpResponse:
    return _file(link, "everyone.csv", payments.roll(link), "text/csv")


def _accounts_now(link: Link, prolific_study: str | None) -> list[payments.Account]:
    """A list that was made from old statuses would pay people again."""
    if link.kind == Link.Kind.PROLIFIC:
        sync_if_able(link.study)
    return payments.accounts(link, prolific_study)


def _file(link: Link, ending: str, text: str, kind: str) -> HttpResponse:
    name = f"{link.study.name}-link-{link.pk}-{ending}"
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(text, f"{kind}; charset=utf-8", headers=headers)


@study_page("collect/links/<int:pk>/qr.png", "link-qr")
def qr_code(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    # Nothing fills a platform's placeholders in a scanned address, so people type their ids.
    return as_qr_code(links.bare_url(get_object_or_404(study.links, pk=pk)))


@study_page("collect/links/<int:pk>/invite/<int:invitation>/qr.png", "invitation-qr")
def invitation_qr(request: HttpRequest, study: Study, pk: int, invitation: int) -> HttpResponse:
    link = get_object_or_404(study.links, pk=pk, kind=Link.Kind.PERSONAL)
    code = get_object_or_404(study.invitations, pk=invitation).code
    return as_qr_code(links.join_url(link, code))


def as_qr_code(address: str) -> HttpResponse:
    image = io.BytesIO()
    segno.make_qr(address, error="m").save(image, kind="png", scale=16)
    return HttpResponse(image.getvalue(), "image/png")


@study_page("collect/links/<int:pk>/invite/", "link-invite", post=True)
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


@study_page(
    "collect/links/<int:pk>/invite/<int:invitation>/revoke/", "invitation-revoke", post=True
)
def revoke_invitation(request: HttpRequest, study: Study, pk: int, invitation: int) -> HttpResponse:
    # One that was never used is gone after the first click.
    if found := study.invitations.filter(pk=invitation).first():
        links.revoke(found)
    return redirect("link", study.name, pk)


def _button(name: str) -> Callable[[Callable[[HttpRequest, Link], str]], View]:
    """Declare a page that leads to the link's, with what the action did or why it did not."""

    def declare(act: Callable[[HttpRequest, Link], str]) -> View:
        @study_page(f"collect/links/<int:pk>/prolific/{name}/", f"prolific-{name}")
        def view(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
            link = get_object_or_404(study.links, pk=pk, kind=Link.Kind.PROLIFIC)
            try:
                if request.method == "POST":
                    messages.success(request, act(request, link))
            except Refusal as refusal:
                messages.error(request, str(refusal))
                # Only a draft's form has entries to keep. Reloading must not send a payment again.
                if name == "draft":
                    return link_page(request, study, pk, draft_terms=request.POST)
            return redirect("link", study.name, pk)

        return view

    return declare


@_button("draft")
def make_draft(request: HttpRequest, link: Link) -> str:
    _, summary, warnings = places.draft(link, read(places.DraftTerms, request.POST))
    for warning in warnings:
        if warning != address_warning():  # The page has it already.
            messages.warning(request, warning)
    return summary


@_button("sync")
def read_statuses(request: HttpRequest, link: Link) -> str:
    statuses.sync(link.study)
    return approvals.overview(link).summary


@_button("export")
def upload_export(request: HttpRequest, link: Link) -> str:
    sent = read(statuses.ProlificExport, request.POST, request.FILES)
    statuses.read_export([link], sent.file, file_name(sent.file), sent.places)
    return approvals.overview(link).summary


@_button("places")
def buy_places(request: HttpRequest, link: Link) -> str:
    return places.add_places(link, read(places.Offer, request.POST))


@_button("approve")
def approve_owed(request: HttpRequest, link: Link) -> str:
    # In one field, since a form may have only so many.
    shown = request.POST.dict() | {"submissions": request.POST.get("submissions", "").split()}
    return approvals.approve(link, read(approvals.Owed, shown), again="again" in request.POST)
