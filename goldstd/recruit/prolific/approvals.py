"""Approving the submissions whose work earned the code, and naming those that need a decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.utils import timezone

from goldstd.database import batches
from goldstd.errors import Conflict
from goldstd.models import Link, Submission
from goldstd.options import option
from goldstd.recruit.payments import APPROVALS_PER_PART, Account, accounts, to_approve, why_apart
from goldstd.recruit.prolific.client import MayBeDone, NotDone, Prolific, connected
from goldstd.recruit.prolific.statuses import submissions
from goldstd.recruit.prolific.syncing import read_all
from goldstd.wording import counted, listed, money


@dataclass(frozen=True)
class Owed:
    """What a researcher is shown, and confirms."""

    submissions: Sequence[int] = option(help="Our numbers, since Prolific's ids lead to people.")
    rewards: int = option(help="Their sum, in pence or cents.")
    price: str = ""


def owed(people: Sequence[Account], *, again: bool = False) -> Owed:
    """By the statuses as they were last read. `again`: those whose approval was already sent."""
    due = _due(people, again)
    return Owed([each.pk for each in due], _rewards(due), _price(due))


def approve(link: Link, confirmed: Owed, *, again: bool = False) -> str:
    """Approve those of the shown submissions that are still owed, for no more than was shown."""
    shown = set(confirmed.submissions)
    with connected() as prolific:
        read_all(prolific, link.study)
        due = [each for each in _due(accounts(link), again) if each.pk in shown]
        if _rewards(due) > confirmed.rewards:
            raise Conflict("Nobody was approved: the reward has gone up since that sum was shown.")
        for number, batch in enumerate(batches(due, APPROVALS_PER_PART)):
            _send(prolific, batch, sent_before=number * APPROVALS_PER_PART)
    if not due:
        return "Nothing was sent: those submissions have been dealt with already."
    summary = (
        f"Prolific is approving {counted(len(due), 'submission')}, for {_price(due)}. "
        "That can take a few minutes."
    )
    if others := len(shown) - len(due):
        summary += f" {counted(others, 'other')} no longer awaited approval."
    return summary


def to_decide(link: Link, people: Sequence[Account]) -> Iterator[str]:
    """For each that awaits review and is not approved unseen, the reason."""
    by_submission = {each.submission: each for each in people}
    awaiting = submissions(link).filter(status=Submission.Status.AWAITING_REVIEW)
    for submission in awaiting.filter(return_requested=False):
        if not submission.enrolment_id:
            yield "gave no consent here, or was erased"
        elif not (account := by_submission.get(submission)):
            yield "did the work under another submission"
        elif not (account.is_approved or to_approve([account])):
            yield why_apart(account) or account.enrolment.get_outcome_display() or "did not finish"


def _due(people: Sequence[Account], again: bool) -> list[Submission]:
    due = [each.submission for each in to_approve(people) if each.submission]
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
