"""Places on Prolific: a draft, which costs nothing; adding places, which does; and pausing."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from goldstd.collect.ballots import close_task
from goldstd.core.addresses import LOCAL_HOSTS
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.options import option
from goldstd.core.wording import counted, listed, money
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Link, ProlificStudy, Study, Task
from goldstd.recruit.joining import why_closed
from goldstd.recruit.links import join_url, set_state, warnings_for
from goldstd.recruit.planning import MOST_PLACES, plan, reward_for, with_places_taken
from goldstd.recruit.prolific import client
from goldstd.recruit.prolific.returns import prolific_token
from goldstd.recruit.prolific.statuses import described, marker, read_all


@dataclass(frozen=True)
class Offer:
    """What a researcher is shown, and confirms."""

    prolific_study: str
    more: int = option(least=1, most=MOST_PLACES)
    # Prolific is sent the total, so twice is the same as once.
    total: int = option(help="The places that the study then has.", least=1, most=MOST_PLACES)
    reward: int = option(help="For a place, in pence or cents.")
    price: str = ""


def offer(link: Link) -> Offer | None:
    """By the statuses as they were last read. None if no place is needed, or can be added."""
    studies = with_places_taken(link.prolific_studies.exclude(status="").order_by("pk"))
    # One that has ended with places to spare was stopped, and more would start it again.
    usable = [
        study
        for study, taken in studies
        if not study.is_draft and not (study.has_ended and taken < (study.places or 0))
    ]
    if not usable or why_closed(link):
        return None
    study, add = usable[-1], plan(link.study, link.task, link.images_per_person or 1).places
    if not add:
        return None
    total = (study.places or 0) + add
    return Offer(study.prolific_id, add, total, study.reward or 0, price(study, add))


def price(study: ProlificStudy, places: int) -> str:
    if study.place_cost is None:
        return f"{money(places * (study.reward or 0), study.currency)} plus Prolific's fee"
    return f"{money(places * study.place_cost, study.currency)}, with Prolific's fee"


def add_places(link: Link, shown: Offer) -> str:
    """Buy what an offer showed, if all of it is still needed at that price."""
    prolific_study, more, total = shown.prolific_study, shown.more, shown.total
    check_settled(link.study)
    with client.connected() as prolific:
        read_all(prolific, link.study)
        study = link.prolific_studies.filter(prolific_id=prolific_study).first()
        if not study:
            raise Refusal("No such Prolific study leads to this link.")
        if (study.places or 0) >= total:
            return f"The study already has {counted(study.places or 0, 'place')}. None was added."
        now = offer(link)
        then = (prolific_study, total - more, shown.reward)
        if not now or now.more < more or (now.prolific_study, study.places, now.reward) != then:
            raise Conflict(
                "Nothing was bought: the places needed, or the study on Prolific, have changed "
                "since that sum was worked out."
            )
        path = f"studies/{prolific_study}/"
        address = prolific.get(client.RemoteStudy, path).external_study_url or ""
        if (host := urlsplit(address).hostname) in LOCAL_HOSTS:
            raise Refusal(
                f"Nothing was bought: the study sends people to {host}, which only this computer "
                "can reach. Give the site a public address, and make a new draft."
            )
        try:
            remote = prolific.ask(client.RemoteStudy, "PATCH", path, total_available_places=total)
        except client.MayBeDone as error:
            raise client.MayBeDone(
                f"{error} The places may have been added, and the request was not sent again. "
                "Read the statuses to see."
            ) from None
        described(prolific, study, link, remote, None).save()
    return f"Added {counted(more, 'place')} for {price(study, more)}. The study now has {total:,}."


def pause_recruiting(study: Study, **which: object) -> None:
    """Before these links stop letting people in, see that Prolific stops sending them."""
    links = study.links.filter(kind=Link.Kind.PROLIFIC, **which)
    running = ProlificStudy.objects.filter(link__in=links, status="ACTIVE")
    if not prolific_token():
        if running.exists():
            raise Refusal(
                "Prolific is still sending people. Pause the study there and read the statuses "
                "with its token, or revoke the link."
            )
    elif links.exists():
        with client.connected() as prolific:
            read_all(prolific, study)
            for each in running:
                prolific.send("POST", f"studies/{each.prolific_id}/transition/", action="PAUSE")
                running.filter(pk=each.pk).update(status="PAUSED")


def stop_task(study: Study, task: str) -> None:
    pause_recruiting(study, task=task)
    close_task(study, task)


def set_link_state(link: Link, state: str) -> Link:
    try:
        if state != Link.State.ACTIVE:
            pause_recruiting(link.study, pk=link.pk)
    except Refusal:
        # A link that has leaked must end at once. Its page then says that Prolific goes on.
        if state != Link.State.REVOKED:
            raise
    set_state(link, state)
    return link


LEAST_HOURLY = {"GBP": 6, "USD": 8}
_BLOCKLIST = "previous_studies_blocklist"
_TEXTS = {
    Task.INTUITION.value: (
        "Type keywords for images",
        "You will see images one at a time, and type a few {} keywords for each.",
    ),
    Task.CONTEXT.value: (
        "Choose keywords for images",
        "You will see images one at a time, and tick the {} words that fit each.",
    ),
}


@dataclass(frozen=True)
class DraftTerms:
    minutes: Decimal = option(help="For a person, reading included.", least=1, most=999, decimals=1)
    hourly: Decimal = option(
        help="In pounds or dollars.", least=Decimal("0.01"), most=999, decimals=2, metavar="PAY"
    )
    places: int | None = option(None, "Fewer than are needed, for a pilot.", least=1, metavar="N")
    project: str = option("", "A Prolific project's name or id.")


def draft(link: Link, asked: DraftTerms) -> tuple[str, str, list[str]]:
    """A task has one draft, so doing this again changes the one that is there.

    Gives its address on Prolific, a summary and any warnings.
    """
    if link.state == Link.State.REVOKED or link.study.simulated:
        raise Refusal(why_closed(link))
    check_settled(link.study)
    with client.connected() as prolific:
        read_all(prolific, link.study)
        studies = list(ProlificStudy.objects.filter(link__study=link.study).order_by("pk"))
        earlier = next((s for s in studies if s.is_draft and s.link.task == link.task), None)
        places = _checked_places(link, asked.places)
        chosen, funds = _project(prolific, asked.project)
        if asked.hourly < (least := LEAST_HOURLY.get(funds.currency_code or "", 0)):
            lowest = money(least * 100, funds.currency_code or "")
            raise Refusal(f"The least that Prolific allows is {lowest} an hour.")
        terms = _terms(link, asked.minutes, asked.hourly, places)
        if chosen and not earlier:
            terms["project"] = chosen.id
        blocked = [each.prolific_id for each in studies if each.prolific_id and not each.is_draft]
        try:
            remote = _save(prolific, link, earlier, terms, blocked)
        except client.MayBeDone as error:
            raise client.MayBeDone(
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
    return ours.url, summary, _warnings(ours, funds)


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


def _project(prolific: client.Prolific, wanted: str) -> tuple[client.Named | None, client.Balance]:
    """The project to put it in, and the money of that project's workspace."""
    account = prolific.get(client.Account, "users/me/")
    projects = [
        (project, workspace)
        for workspace in prolific.get_all(client.Named, "workspaces/")
        for project in prolific.get_all(client.Named, f"workspaces/{workspace.id}/projects/")
    ]
    sought = wanted or account.current_project_id or ""
    fitting = [pair for pair in projects if sought in (pair[0].id, pair[0].title)]
    if wanted and len(fitting) != 1:
        there = listed(f"“{project.title}” ({project.id})" for project, _ in projects)
        raise Refusal(f"Name one project of the Prolific account. It has {there or 'none'}.")
    if not projects:
        return None, client.Balance(currency_code=account.currency_code)
    project, workspace = (fitting or projects)[0]
    funds = client.Balance()
    with suppress(client.NotFound):  # Not every member of a workspace may see its money.
        funds = prolific.get(client.Balance, f"workspaces/{workspace.id}/balance/")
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


def _save(
    prolific: client.Prolific,
    link: Link,
    earlier: ProlificStudy | None,
    terms: dict[str, Any],
    blocked: list[str],
) -> client.RemoteStudy:
    """An earlier draft keeps its name, and the researcher's own description and filters."""
    name, pattern = _TEXTS[link.task]
    description = pattern.format(link.study.language.name)
    if not earlier:
        return prolific.ask(
            client.RemoteStudy,
            "POST",
            "studies/",
            name=name,
            description=description,
            internal_name=f"{link.study.name}, {link.task} {marker(link.study)}",
            device_compatibility=["desktop", "tablet", "mobile"],
            filters=_filters([], blocked),
            **terms,
        )
    path = f"studies/{earlier.prolific_id}/"
    remote = prolific.get(client.RemoteStudy, path)
    if remote.status != earlier.status:
        raise Refusal("The draft has just been published, so it was not changed.")
    if re.fullmatch(pattern.format("[^.]+"), remote.description or ""):  # The language may be new.
        terms = terms | {"description": description}
    filters = _filters(remote.filters or [], blocked)
    return prolific.ask(client.RemoteStudy, "PATCH", path, filters=filters, **terms)


def _filters(there: list[dict[str, Any]], blocked: list[str]) -> list[dict[str, Any]]:
    others = [each for each in there if each.get("filter_id") != _BLOCKLIST]
    theirs = [v for each in there if each not in others for v in each.get("selected_values") or []]
    values = list(dict.fromkeys([*theirs, *blocked]))
    return [*others, {"filter_id": _BLOCKLIST, "selected_values": values}] if values else others


def _warnings(ours: ProlificStudy, funds: client.Balance) -> list[str]:
    warnings, language = warnings_for(ours.link.study), ours.link.study.language
    if not language.is_english:
        warnings.append(
            f"Prolific offers the study to anyone. Before you publish, screen for {language.name}."
        )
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
    return warnings
