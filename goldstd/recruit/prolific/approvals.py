"""Approving the submissions that earned the code, and where a link stands on Prolific."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from goldstd.core.database import batches
from goldstd.core.errors import Conflict
from goldstd.core.options import option
from goldstd.core.wording import counted, listed, money, plural
from goldstd.models import Link, ProlificStudy, Submission
from goldstd.recruit import payments
from goldstd.recruit.joining import why_closed
from goldstd.recruit.planning import plan, with_places_taken
from goldstd.recruit.prolific import places
from goldstd.recruit.prolific.client import MayBeDone, NotDone, Prolific, connected
from goldstd.recruit.prolific.returns import prolific_token
from goldstd.recruit.prolific.statuses import read_all, submissions


@dataclass(frozen=True)
class Owed:
    """What a researcher is shown, and confirms."""

    submissions: Sequence[int] = option(help="Our numbers, since Prolific's ids lead to people.")
    rewards: int = option(help="Their sum, in pence or cents.")
    price: str = ""


def owed(people: Sequence[payments.Account], *, again: bool = False) -> Owed:
    """By the statuses as they were last read. `again`: those whose approval was already sent."""
    due = _due(people, again)
    return Owed([each.pk for each in due], _rewards(due), _price(due))


def approve(link: Link, confirmed: Owed, *, again: bool = False) -> str:
    """Approve those of the shown submissions that are still owed, for no more than was shown."""
    shown = set(confirmed.submissions)
    with connected() as prolific:
        read_all(prolific, link.study)
        due = [each for each in _due(payments.accounts(link), again) if each.pk in shown]
        if _rewards(due) > confirmed.rewards:
            raise Conflict("Nobody was approved: the reward has gone up since that sum was shown.")
        for number, batch in enumerate(batches(due, payments.APPROVALS_PER_PART)):
            _send(prolific, batch, sent_before=number * payments.APPROVALS_PER_PART)
    if not due:
        return "Nothing was sent: those submissions have been dealt with already."
    summary = (
        f"Prolific is approving {counted(len(due), 'submission')}, for {_price(due)}. "
        "That can take a few minutes."
    )
    if others := len(shown) - len(due):
        summary += f" {counted(others, 'other')} no longer awaited approval."
    return summary


def to_decide(link: Link, people: Sequence[payments.Account]) -> Iterator[str]:
    """For each that awaits review and is not approved unseen, the reason."""
    by_submission = {each.submission: each for each in people}
    awaiting = submissions(link).filter(status=Submission.Status.AWAITING_REVIEW)
    for submission in awaiting.filter(return_requested=False):
        if not submission.enrolment_id:
            yield "gave no consent here, or was erased"
        elif not (account := by_submission.get(submission)):
            yield "did the work under another submission"
        elif not (account.is_approved or payments.to_approve([account])):
            outcome = account.enrolment.get_outcome_display() or "did not finish"
            yield payments.why_apart(account) or outcome


def _due(people: Sequence[payments.Account], again: bool) -> list[Submission]:
    due = [each.submission for each in payments.to_approve(people) if each.submission]
    # A study that is known only from an export has no reward, and may be another account's.
    return [s for s in due if bool(s.approval_sent) == again and s.study.reward is not None]


def _rewards(due: Sequence[Submission]) -> int:
    return sum(each.study.reward or 0 for each in due)


def _price(due: Sequence[Submission]) -> str:
    return listed(
        money(_rewards([each for each in due if each.study.currency == currency]), currency)
        for currency in sorted({each.study.currency for each in due})
    )


def _send(prolific: Prolific, batch: list[Submission], sent_before: int) -> None:
    rows = Submission.objects.filter(pk__in=[each.pk for each in batch])
    rows.update(approval_sent=timezone.now())
    earlier = f" The first {sent_before:,} were sent." if sent_before else ""
    try:
        ids = [each.prolific_id for each in batch]
        prolific.send("POST", "submissions/bulk-approve/", submission_ids=ids)
    except NotDone as refusal:
        rows.update(approval_sent=batch[0].approval_sent)
        raise NotDone(f"{refusal}{earlier}") from None
    except MayBeDone as error:
        raise MayBeDone(
            f"{error}{earlier} The approvals may have gone through, and were not sent again. "
            "Read the statuses in a few minutes to see."
        ) from None


@dataclass(frozen=True)
class Overview:
    summary: str
    has_token: bool
    studies: list[ProlificStudy]
    read: datetime | None
    statuses: dict[str, int]
    places_needed: int
    offer: places.Offer | None
    owed: Owed
    unconfirmed: Owed
    """Their approval was sent, and Prolific has not said since that it went through."""
    to_decide: dict[str, int]
    """How many await review and are not approved unseen, by the reason."""
    warnings: list[str]


def overview(link: Link) -> Overview:
    studies = list(link.prolific_studies.order_by("pk"))
    needed = plan(link.study, link.task, link.images_per_person or 1)
    statuses = dict(Counter(submissions(link).order_by("status").values_list("status", flat=True)))
    people = payments.accounts(link)
    warnings = [unknown] if (unknown := payments.unknown_payments(people)) else []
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
        owed=owed(people),
        unconfirmed=owed(people, again=True),
        to_decide=dict(Counter(to_decide(link, people))),
        warnings=warnings,
    )
