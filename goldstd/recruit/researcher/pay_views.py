"""A link's payment lists, as downloads from its page and in the API."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from goldstd.core.errors import Refusal
from goldstd.core.wording import counted
from goldstd.models import Link, Study
from goldstd.recruit import payments
from goldstd.recruit.payments import ApprovalList, BonusList, ListTerms, PartialPayList
from goldstd.recruit.researcher import attachment
from goldstd.recruit.researcher.link_views import LINK, accounts_now, read_link
from goldstd.web.access import study_page
from goldstd.web.forms import read
from goldstd.web.routes import Routes


@study_page(f"{LINK}/payments/<int:number>/", "link-paid", post=True)
def mark_paid(request: HttpRequest, study: Study, pk: int, number: int) -> HttpResponse:
    lists = read_link(study, pk).payment_lists
    lists.filter(pk=number).update(paid="paid" in request.POST)
    return redirect(reverse("link", args=[study.name, pk]) + "#pay")


@study_page(f"{LINK}/approvals/", "link-approvals", kind=ApprovalList)
@study_page(f"{LINK}/bonuses/", "link-bonuses", kind=BonusList)
@study_page(f"{LINK}/partial-pay/", "link-partial-pay", kind=PartialPayList)
def download(request: HttpRequest, study: Study, pk: int, kind: type[ListTerms]) -> HttpResponse:
    # A form cannot tell an empty study, which means those of no known study, from none given.
    terms = replace(read(kind, request.GET), prolific_study=request.GET.get("prolific_study"))
    return list_file(read_link(study, pk), terms, request.GET.get("parts"))


def list_file(link: Link, terms: ListTerms, parts_shown: str | None = None) -> HttpResponse:
    owed = terms.lines(accounts_now(link, terms.prolific_study))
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


# The API. A payment list is text, and a refusal is JSON.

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


@study_page(f"{LINK}/everyone/", "link-everyone")
@pay_api("GET everyone/", media="text/csv")
def list_everyone(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Everyone who consented on the link, with their id, code and outcome."""
    return attachment(f"{study.name}-link-{pk}-everyone.csv", payments.roll(read_link(study, pk)))
