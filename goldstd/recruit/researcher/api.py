"""The researcher's API for tasks, links, pay and participants. Only pay lists hold platform ids."""

from dataclasses import replace
from datetime import datetime
from typing import Any, TypedDict

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.serializers import CharField, ModelSerializer

from goldstd.collect.ballots import TaskProgress, hold_back, release, task_progress
from goldstd.collect.participants import exclude, restore, withdraw
from goldstd.core.options import option
from goldstd.jobs import derived
from goldstd.jobs.uploads import file_name
from goldstd.models import (
    Ballot,
    Briefing,
    Consent,
    Derived,
    Job,
    Link,
    ProlificStudy,
    Report,
    Study,
)
from goldstd.models.links import MOST_IMAGES_A_PERSON
from goldstd.recruit import links, payments, people, planning, texts
from goldstd.recruit.prolific import places
from goldstd.recruit.prolific.approvals import Overview, Owed, approve, overview
from goldstd.recruit.prolific.statuses import ProlificExport, read_export, sync
from goldstd.recruit.researcher.link_views import as_qr_code, list_file, roll_file
from goldstd.recruit.researcher.views import reports_of
from goldstd.recruit.tasks import open_task
from goldstd.web.routes import Page, Routes

# Tasks, and what participants read


class BallotSerializer(ModelSerializer[Ballot]):
    item = CharField(source="item.key")

    class Meta:
        model = Ballot
        fields = ["item", "round", "offered", "seats", "answered", "taken"]


class BriefingSerializer(ModelSerializer[Briefing]):
    example_item = CharField(
        allow_null=True, required=False, help_text="An item's id; null for the built-in drawing."
    )

    class Meta:
        model = Briefing
        fields = ["instructions", "example", "example_item"]
        fields += ["question", "right_answer", "wrong_answers"]


class ConsentSerializer(ModelSerializer[Consent]):
    text = CharField(max_length=texts.LONGEST_CONSENT)

    class Meta:
        model = Consent
        fields = ["version", "text", "created"]
        read_only_fields = ["version", "created"]


task_api = Routes("tasks", BallotSerializer)


@task_api("GET tasks/<task:task>/")
def read_task(study: Study, task: str) -> TaskProgress:
    """How far the task has come. `full` counts images with all their answers, in each round."""
    return task_progress(study, task)


@task_api("POST tasks/<task:task>/open/")
def start_task(study: Study, task: str) -> Job:
    """Open the task. For context, this freezes the current runs' pools."""
    return open_task(study, task)


@task_api("POST tasks/<task:task>/close/")
def end_task(study: Study, task: str) -> TaskProgress:
    """Hand out no more images. Those that are out can still be answered."""
    places.stop_task(study, task)
    return task_progress(study, task)


@task_api("GET tasks/<task:task>/plan/")
def plan_task(
    study: Study, task: str, *, images_per_person: int = option(least=1, most=MOST_IMAGES_A_PERSON)
) -> planning.Plan:
    """How many `places` are needed beyond those open on Prolific, and how long a person takes."""
    derived.read(study, people.review)
    return planning.plan(study, task, images_per_person)


@task_api("GET costs/")
def list_costs(study: Study, given: planning.CostTerms) -> list[planning.Estimate]:
    """What both tasks and a top-up still cost: one person's `reward`, and the `total` with fee."""
    derived.read(study, people.review)
    return planning.estimates(study, given)


@task_api("GET tasks/<task:task>/ballots/")
def list_ballots(study: Study, task: str) -> QuerySet[Ballot]:
    """Progress by item, the emptiest first."""
    return planning.ballots_by_need(study, task)


@task_api("GET tasks/<task:task>/instructions/", gives=BriefingSerializer)
def read_instructions(study: Study, task: str) -> Briefing:
    """The task's instructions, example and comprehension question."""
    return texts.briefing_for(study, task)


@task_api("PUT tasks/<task:task>/instructions/", gives=BriefingSerializer, takes=BriefingSerializer)
def replace_instructions(study: Study, task: str, given: dict[str, Any]) -> Briefing:
    """Replace them."""
    example_key = given.pop("example_item", None) or ""
    texts.save_briefing(Briefing(study=study, task=task, **given), example_key)
    return texts.briefing_for(study, task)


@task_api("GET consents/", gives=ConsentSerializer)
def list_consents(study: Study) -> QuerySet[Consent]:
    """The versions of the consent text, newest first."""
    texts.current_consent(study)
    return study.consents.order_by("-version")


@task_api("POST consents/", gives=ConsentSerializer, takes=ConsentSerializer, status=201)
def add_consent(study: Study, given: dict[str, Any]) -> Consent:
    """Make a changed text the version that newcomers read."""
    return texts.revise_consent(study, given["text"])


# Links and invitations


class LinkSerializer(ModelSerializer[Link]):
    url = serializers.SerializerMethodField(help_text="To hand out, or to paste into Prolific.")
    outcomes = serializers.SerializerMethodField(help_text="How many people ended in each way.")
    state = CharField(read_only=True, help_text="`active`, `paused` or `revoked`.")

    class Meta:
        model = Link
        fields = ["id", "task", "kind", "platform", "state", "url", *links.TERMS, "outcomes"]

    def get_url(self, link: Link) -> str:
        return links.join_url(link)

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


@link_api("GET links/<int:pk>/qr/", media="image/png")
def read_qr_code(study: Study, pk: int) -> HttpResponse:
    """The link's address as a QR code."""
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
def list_approvals(study: Study, pk: int, given: payments.ApprovalList) -> HttpResponse:
    """The ids of those who are still to be approved: one a line, 1,000 a part."""
    return list_file(read_link(study, pk), given)


@pay_api("GET bonuses/", media="text/plain")
def list_bonuses(study: Study, pk: int, given: payments.BonusList) -> HttpResponse:
    """Prolific's bonus list: `id,amount` lines, 200 a part."""
    return list_file(read_link(study, pk), given)


@pay_api("GET partial-pay/", media="text/plain")
def list_partial_pay(study: Study, pk: int, given: payments.PartialPayList) -> HttpResponse:
    """Those who timed out on Prolific, with their part of the reward, as a bonus list."""
    return list_file(read_link(study, pk), given)


@pay_api("GET everyone/", media="text/csv")
def list_everyone(study: Study, pk: int) -> HttpResponse:
    """Everyone who consented on the link, with their id, code and outcome."""
    return roll_file(read_link(study, pk))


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


# Participants, and the images that they reported


class Person(TypedDict):
    """`standing` is `counted`, `excluded`, `withdrawn` or `asked to withdraw`."""

    pseudonym: str
    joined: datetime
    standing: str
    failed_checks: int
    conduct: list[people.Figures]


def _person(found: Any, build: Derived | None) -> Person:
    return Person(
        pseudonym=found.pseudonym,
        joined=found.joined,
        standing=people.standing(found),
        failed_checks=found.failed_checks,
        conduct=people.figures_of(found, build),
    )


class ReportedImageSerializer(ModelSerializer[Report]):
    item = CharField(source="assignment.ballot.item.key")
    participant = CharField(source="assignment.participant.pseudonym")
    offered = serializers.BooleanField(source="assignment.ballot.offered")

    class Meta:
        model = Report
        fields = ["id", "item", "participant", "reason", "note", "sent", "offered"]


people_api = Routes("participants", ReportedImageSerializer)


@people_api("GET participants/")
def list_participants(
    study: Study, *, show: str = option("all", choices=people.SELECTIONS)
) -> Page[Person]:
    """The people in the study, by pseudonym. Asking has their figures brought up to date."""
    build = derived.read(study, people.review).build
    return Page(
        people.select_people(study, build, show), lambda page: [_person(p, build) for p in page]
    )


@people_api("POST participants/find/")
def find_participant(study: Study, *, id: str = option(longest=200)) -> Person:
    """Find someone by their platform id, pseudonym, personal code or invitation's name."""
    return read_participant(study, people.find_person(study, id).pseudonym)


@people_api("GET participants/<str:pseudonym>/")
def read_participant(study: Study, pseudonym: str) -> Person:
    """One person."""
    return _person(people.person_called(study, pseudonym), derived.last_build(study, people.review))


@people_api("DELETE participants/<str:pseudonym>/")
def erase_participant(study: Study, pseudonym: str) -> None:
    """Erase them, with all that they sent."""
    people.erase(people.person_called(study, pseudonym))


@people_api("POST participants/<str:pseudonym>/exclude/")
def exclude_participant(study: Study, pseudonym: str) -> Person:
    """Stop counting their answers. The seats that surplus answers do not fill reopen."""
    exclude(people.person_called(study, pseudonym))
    return read_participant(study, pseudonym)


@people_api("POST participants/<str:pseudonym>/restore/")
def restore_participant(study: Study, pseudonym: str) -> Person:
    """Count their answers again."""
    restore(people.person_called(study, pseudonym))
    return read_participant(study, pseudonym)


@people_api("POST participants/<str:pseudonym>/withdraw/")
def withdraw_participant(study: Study, pseudonym: str) -> Person:
    """Record that they withdrew, or confirm their request. It cannot be undone."""
    withdraw(people.person_called(study, pseudonym))
    return read_participant(study, pseudonym)


@people_api("GET reports/")
def list_reports(study: Study) -> QuerySet[Report]:
    """The images that people passed over, newest first."""
    return reports_of(study)


@people_api("POST reports/<int:pk>/hold-back/")
def hold_back_reported(study: Study, pk: int) -> Report:
    """Stop handing out the reported image, in any task or round."""
    report = get_object_or_404(study.reports, pk=pk)
    hold_back(study, study.items.filter(ballots__assignments__report=report))
    return report


@people_api("DELETE reports/<int:pk>/hold-back/")
def release_reported(study: Study, pk: int) -> None:
    """Hand it out again."""
    report = get_object_or_404(study.reports, pk=pk)
    release(study, study.items.filter(ballots__assignments__report=report))


urls = [*task_api.urls, *link_api.urls, *pay_api.urls, *prolific_api.urls, *people_api.urls]
