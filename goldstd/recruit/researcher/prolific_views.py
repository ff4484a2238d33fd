"""The buttons for Prolific on a link's page."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from goldstd.access import View, study_page
from goldstd.addresses import address_warning
from goldstd.errors import Refusal
from goldstd.forms import read
from goldstd.jobs.uploads import file_name
from goldstd.models import Link, Study
from goldstd.recruit.prolific import approvals, drafts, exports, places, syncing
from goldstd.recruit.prolific.overview import overview
from goldstd.recruit.researcher.link_views import link_page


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
                    return link_page(request, link, draft_terms=request.POST)
            return redirect("link", study.name, pk)

        return view

    return declare


@_button("draft")
def make_draft(request: HttpRequest, link: Link) -> str:
    drafted = drafts.draft(link, read(drafts.DraftTerms, request.POST))
    for warning in drafted.warnings:
        if warning != address_warning():  # The page has it already.
            messages.warning(request, warning)
    return drafted.summary


@_button("sync")
def read_statuses(request: HttpRequest, link: Link) -> str:
    syncing.sync(link.study)
    return overview(link).summary


@_button("export")
def upload_export(request: HttpRequest, link: Link) -> str:
    sent = read(exports.ProlificExport, request.POST, request.FILES)
    exports.read_export([link], sent.file, file_name(sent.file), sent.places)
    return overview(link).summary


@_button("places")
def buy_places(request: HttpRequest, link: Link) -> str:
    return places.add_places(link, read(places.Offer, request.POST))


@_button("approve")
def approve_owed(request: HttpRequest, link: Link) -> str:
    # In one field, since a form may have only so many.
    shown = request.POST.dict() | {"submissions": request.POST.get("submissions", "").split()}
    return approvals.approve(link, read(approvals.Owed, shown), again="again" in request.POST)
