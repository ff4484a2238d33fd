"""What is done on Prolific for a link, by the buttons of its page and in the API."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from rest_framework.serializers import CharField, ModelSerializer

from goldstd.core.errors import Refusal
from goldstd.jobs.uploads import file_name
from goldstd.models import Link, ProlificStudy, Study
from goldstd.recruit import links
from goldstd.recruit.prolific import places
from goldstd.recruit.prolific.approvals import Overview, Owed, approve, overview
from goldstd.recruit.prolific.statuses import ProlificExport, read_export, sync
from goldstd.recruit.researcher.link_views import LINK, link_page
from goldstd.recruit.researcher.pay_views import pay_api
from goldstd.web.access import study_page
from goldstd.web.forms import read
from goldstd.web.routes import Routes


@study_page(f"{LINK}/prolific/draft/", "prolific-draft", button="draft")
@study_page(f"{LINK}/prolific/sync/", "prolific-sync", button="sync")
@study_page(f"{LINK}/prolific/export/", "prolific-export", button="export")
@study_page(f"{LINK}/prolific/places/", "prolific-places", button="places")
@study_page(f"{LINK}/prolific/approve/", "prolific-approve", button="approve")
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


# The API. Every call replies with where the link then stands.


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
