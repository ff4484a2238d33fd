"""Making the study on Prolific. It stays a draft, which costs nothing until it is published."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from goldstd.addresses import address_warning
from goldstd.errors import Refusal
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Link, ProlificStudy, Task
from goldstd.options import option
from goldstd.recruit.costs import reward_for
from goldstd.recruit.joining import why_closed
from goldstd.recruit.links import join_url
from goldstd.recruit.planning import plan
from goldstd.recruit.prolific.client import MayBeDone, NotFound, Prolific, connected
from goldstd.recruit.prolific.places import price
from goldstd.recruit.prolific.replies import Account, Balance, Named, RemoteStudy
from goldstd.recruit.prolific.syncing import described, marker, read_all
from goldstd.wording import counted, listed, money

LEAST_HOURLY = {"GBP": 6, "USD": 8}
_BLOCKLIST = "previous_studies_blocklist"
_TEXTS = {
    Task.INTUITION.value: (
        "Type keywords for images",
        "You will see images one at a time, and type a few English keywords for each.",
    ),
    Task.CONTEXT.value: (
        "Choose keywords for images",
        "You will see images one at a time, and tick the English words that fit each.",
    ),
}


@dataclass(frozen=True)
class Drafted:
    study: ProlificStudy
    summary: str
    warnings: list[str]


@dataclass(frozen=True)
class DraftTerms:
    minutes: Decimal = option(help="For a person, reading included.", least=1, most=999, decimals=1)
    hourly: Decimal = option(
        help="In pounds or dollars.", least=Decimal("0.01"), most=999, decimals=2, metavar="PAY"
    )
    places: int | None = option(None, "Fewer than are needed, for a pilot.", least=1, metavar="N")
    project: str = option("", "A Prolific project's name or id.")


def draft(link: Link, asked: DraftTerms) -> Drafted:
    """A task has one draft, so doing this again changes the one that is there."""
    if link.state == Link.State.REVOKED or link.study.simulated:
        raise Refusal(why_closed(link))
    check_settled(link.study)
    with connected() as prolific:
        read_all(prolific, link.study)
        studies = list(ProlificStudy.objects.filter(link__study=link.study).order_by("pk"))
        earlier = next((s for s in studies if s.is_draft and s.link.task == link.task), None)
        places = _checked_places(link, asked.places)
        chosen, funds = _project(prolific, asked.project)
        if asked.hourly < (least := LEAST_HOURLY.get(funds.currency_code or "", 0)):
            lowest = money(least * 100, funds.currency_code or "")
            raise Refusal(f"The least that Prolific allows is {lowest} an hour.")
        terms = _terms(link, asked.minutes, asked.hourly, places)
        blocked = [each.prolific_id for each in studies if each.prolific_id and not each.is_draft]
        try:
            if earlier:
                remote = _change(prolific, earlier, terms, blocked)
            else:
                remote = _create(prolific, link, terms, blocked, chosen)
        except MayBeDone as error:
            raise MayBeDone(
                f"{error} The draft may have been saved, and nothing is bought. "
                "Trying again finds it, and makes no second one."
            ) from None
        ours = described(prolific, earlier or ProlificStudy(), link, remote, funds.currency_code)
        ours.save()
    summary = (
        f"{'The draft on Prolific now has' if earlier else 'Prolific has a draft with'} "
        f"{counted(places, 'place')} at {money(terms['reward'], ours.currency)} each. "
        f"Publishing it there costs {price(ours, places)}."
    )
    return Drafted(ours, summary, _warnings(ours, funds))


def _checked_places(link: Link, asked: int | None) -> int:
    needed = plan(link.study, link.task, link.images_per_person or 1)
    if not needed.answers_needed:
        raise Refusal(f"The {link.task} task needs no answers, so there is nothing to buy.")
    if not needed.places:
        raise Refusal("The places that Prolific already has will finish the task.")
    if asked and asked > needed.places:
        raise Refusal(
            f"The task needs only {counted(needed.places, 'more place')}. "
            "Anyone beyond that would be paid for no images."
        )
    return asked or needed.places


def _project(prolific: Prolific, wanted: str) -> tuple[Named | None, Balance]:
    """The project to put it in, and the money of that project's workspace."""
    account = prolific.get(Account, "users/me/")
    projects = [
        (project, workspace)
        for workspace in prolific.get_all(Named, "workspaces/")
        for project in prolific.get_all(Named, f"workspaces/{workspace.id}/projects/")
    ]
    sought = wanted or account.current_project_id or ""
    fitting = [pair for pair in projects if sought in (pair[0].id, pair[0].title)]
    if wanted and len(fitting) != 1:
        there = listed(f"“{project.title}” ({project.id})" for project, _ in projects)
        raise Refusal(f"Name one project of the Prolific account. It has {there or 'none'}.")
    if not projects:
        return None, Balance(currency_code=account.currency_code)
    project, workspace = (fitting or projects)[0]
    funds = Balance()
    with suppress(NotFound):  # Not every member of a workspace may see its money.
        funds = prolific.get(Balance, f"workspaces/{workspace.id}/balance/")
    funds.currency_code = funds.currency_code or account.currency_code
    return project, funds


def _terms(link: Link, minutes: Decimal, hourly: Decimal, places: int) -> dict[str, Any]:
    # Nothing is approved by its code alone, since one person can pass a code to another.
    review = [{"action": "MANUALLY_REVIEW"}]
    ask_back = [{"action": "REQUEST_RETURN", "return_reason": "You did not consent to take part."}]
    codes = [
        (link.completion_code, "COMPLETED", review),
        (link.no_consent_code, "NO_CONSENT", ask_back),
        (link.failed_attention_code, "FAILED_ATTENTION_CHECK", review),
    ]
    return {
        "external_study_url": join_url(link),
        "prolific_id_option": "url_parameters",
        "total_available_places": places,
        "estimated_completion_time": float(minutes) if minutes % 1 else int(minutes),
        "reward": reward_for(hourly, minutes),
        "completion_codes": [
            {"code": code, "code_type": kind, "actions": actions} for code, kind, actions in codes
        ],
    }


def _create(
    prolific: Prolific, link: Link, terms: dict[str, Any], blocked: list[str], project: Named | None
) -> RemoteStudy:
    name, description = _TEXTS[link.task]
    return prolific.ask(
        RemoteStudy,
        "POST",
        "studies/",
        name=name,
        description=description,
        internal_name=f"{link.study.name}, {link.task} {marker(link.study)}",
        device_compatibility=["desktop", "tablet", "mobile"],
        filters=_filters([], blocked),
        **terms | ({"project": project.id} if project else {}),
    )


def _change(
    prolific: Prolific, earlier: ProlificStudy, terms: dict[str, Any], blocked: list[str]
) -> RemoteStudy:
    """Its name, its description and the researcher's own filters stay."""
    path = f"studies/{earlier.prolific_id}/"
    remote = prolific.get(RemoteStudy, path)
    if remote.status != earlier.status:
        raise Refusal("The draft has just been published, so it was not changed.")
    filters = _filters(remote.filters or [], blocked)
    return prolific.ask(RemoteStudy, "PATCH", path, filters=filters, **terms)


def _filters(there: list[dict[str, Any]], blocked: list[str]) -> list[dict[str, Any]]:
    others = [each for each in there if each.get("filter_id") != _BLOCKLIST]
    theirs = [v for each in there if each not in others for v in each.get("selected_values") or []]
    values = list(dict.fromkeys([*theirs, *blocked]))
    return [*others, {"filter_id": _BLOCKLIST, "selected_values": values}] if values else others


def _warnings(ours: ProlificStudy, funds: Balance) -> list[str]:
    warnings = [address_warning()]
    if why_closed(ours.link):
        warnings.append("Before you publish, open the task and see that the link is not paused.")
    drafts = ProlificStudy.objects.filter(link__study=ours.link.study).exclude(pk=ours.pk)
    if any(other.is_draft for other in drafts):
        warnings.append(
            "The other task has a draft too. Publish one, then make the other's draft again, "
            "so that it blocks the people of the first."
        )
    cost = (ours.places or 0) * (ours.place_cost or ours.reward or 0)
    if funds.available_balance is not None and funds.available_balance < cost:
        balance = money(funds.available_balance, ours.currency)
        warnings.append(f"The workspace has only {balance}. Add funds before you publish.")
    return [warning for warning in warnings if warning]
