"""Where a link stands on Prolific, by the statuses as they were last read."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from goldstd.collect.recruitment import prolific_token
from goldstd.errors import Refusal
from goldstd.models import Link, ProlificStudy, Submission
from goldstd.recruit.joining import why_closed
from goldstd.recruit.payments import accounts, unknown_payments
from goldstd.recruit.planning import plan, with_places_taken
from goldstd.recruit.prolific import approvals, places
from goldstd.recruit.prolific.statuses import tally
from goldstd.wording import counted, listed, plural


@dataclass(frozen=True)
class Overview:
    summary: str
    has_token: bool
    studies: list[ProlificStudy]
    read: datetime | None
    statuses: dict[str, int]
    places_needed: int
    offer: places.Offer | None
    owed: approvals.Owed
    unconfirmed: approvals.Owed
    """Their approval was sent, and Prolific has not said since that it went through."""
    to_decide: dict[str, int]
    """How many await review and are not approved unseen, by the reason."""
    warnings: list[str]


def overview(link: Link) -> Overview:
    if link.kind != Link.Kind.PROLIFIC:
        raise Refusal("This is not a link for Prolific.")
    studies = list(link.prolific_studies.order_by("pk"))
    needed, statuses = plan(link.study, link.task, link.images_per_person or 1), tally(link)
    people = accounts(link)
    warnings = [unknown] if (unknown := unknown_payments(people)) else []
    if spare := needed.places_spare:
        warnings.append(
            f"Prolific has {counted(spare, 'open place')} more than the task needs, and whoever "
            f"takes {plural(spare, 'it', 'one')} will find no image left. "
            "Stop the study on Prolific once the task is complete."
        )
    for study, taken in with_places_taken(link.prolific_studies.all()):
        is_unused = study.is_draft and not link.enrolments.filter(prolific_study=study.prolific_id)
        if is_unused and (study.places or 0) > needed.places:
            warnings.append("The draft has more places than the task needs. Make it again.")
        is_halted = study.has_ended or study.status == "PAUSED"
        if is_halted and taken < (study.places or 0) and needed.answers_needed:
            warnings.append(
                "The study has places left, which fill only if you start it on Prolific."
            )
    knows_places = bool(studies) and all(study.places is not None for study in studies)
    if needed.places and not knows_places and link.enrolments.exists():
        left = sum(statuses.get(status, 0) for status in Submission.REOPENED)
        so_far = f", as {left:,} did" if left else ""
        warnings.append(
            "Prolific reopens the place of anyone who returns their submission or runs out of "
            f"time{so_far}. Before you add places, take those that are "
            "open there off the number still needed."
        )
    if why_closed(link) and any(study.status in ("ACTIVE", "") for study in studies):
        warnings.append("This link lets nobody in. If its study is running on Prolific, pause it.")
    counts = listed(f"{n:,} {status.lower()}" for status, n in statuses.items())
    summary = f"Submissions: {counts}." if counts else "Nobody has taken a place yet."
    return Overview(
        summary=summary if studies else "No study on Prolific leads to this link.",
        has_token=bool(prolific_token()),
        studies=studies,
        read=min((study.read for study in studies), default=None),
        statuses=statuses,
        places_needed=needed.places,
        offer=places.offer(link),
        owed=approvals.owed(people),
        unconfirmed=approvals.owed(people, again=True),
        to_decide=dict(Counter(approvals.to_decide(link, people))),
        warnings=warnings,
    )
