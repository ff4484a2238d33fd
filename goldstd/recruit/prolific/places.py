"""Adding places to a published study, which spends money, and pausing it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from goldstd.addresses import LOCAL_HOSTS
from goldstd.collect.recruitment import prolific_token
from goldstd.errors import Conflict, Refusal
from goldstd.jobs.unsettled import check_settled
from goldstd.models import Link, ProlificStudy, Study
from goldstd.options import option
from goldstd.recruit.joining import why_closed
from goldstd.recruit.links import set_state
from goldstd.recruit.planning import MOST_PLACES, plan, with_places_taken
from goldstd.recruit.prolific.client import MayBeDone, connected
from goldstd.recruit.prolific.replies import RemoteStudy
from goldstd.recruit.prolific.syncing import described, read_all
from goldstd.wording import counted, money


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
    total = (study.places or 0) + add
    return (
        Offer(study.prolific_id, add, total, study.reward or 0, price(study, add)) if add else None
    )


def price(study: ProlificStudy, places: int) -> str:
    if study.place_cost is None:
        return f"{money(places * (study.reward or 0), study.currency)} plus Prolific's fee"
    return f"{money(places * study.place_cost, study.currency)}, with Prolific's fee"


def add_places(link: Link, shown: Offer) -> str:
    """Buy what an offer showed, if all of it is still needed at that price."""
    prolific_study, more, total = shown.prolific_study, shown.more, shown.total
    check_settled(link.study)
    with connected() as prolific:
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
        address = prolific.get(RemoteStudy, path).external_study_url or ""
        if (host := urlsplit(address).hostname) in LOCAL_HOSTS:
            raise Refusal(
                f"Nothing was bought: the study sends people to {host}, which only this computer "
                "can reach. Give the site a public address, and make a new draft."
            )
        try:
            remote = prolific.ask(RemoteStudy, "PATCH", path, total_available_places=total)
        except MayBeDone as error:
            raise MayBeDone(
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
        with connected() as prolific:
            read_all(prolific, study)
            for each in running:
                prolific.send("POST", f"studies/{each.prolific_id}/transition/", action="PAUSE")
                running.filter(pk=each.pk).update(status="PAUSED")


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
