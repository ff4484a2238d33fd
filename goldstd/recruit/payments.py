"""Whom to pay: what each person has earned on their own terms, less what they have been paid.

These lists are the only place where platform ids leave the database. Pay follows the work done, so
excluding someone's answers does not take them off a list.

Prolific takes a list for one of its studies, so `prolific_study` narrows a list to the people who
worked in that one. "" stands for those whose study is not known.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from math import ceil
from typing import ClassVar, NamedTuple

from django.db.models import Count

from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.core.wording import counted
from goldstd.files.tables import csv_text
from goldstd.models import Enrolment, Link, PaymentList, Submission
from goldstd.recruit.visits import code_for, wants_out

Kind, Status = PaymentList.Kind, Submission.Status

# The most lines that Prolific takes at once.
APPROVALS_PER_PART = 1000
BONUSES_PER_PART = 200


class Line(NamedTuple):
    """In pence or cents. An approval has no amounts."""

    enrolment: Enrolment
    earned: int = 0
    paid: int = 0

    @property
    def owed(self) -> Decimal:
        return Decimal(self.earned - self.paid).scaleb(-2)


@dataclass(frozen=True)
class Account:
    """One person's work on a link, and the money that they have had for it."""

    enrolment: Enrolment
    submission: Submission | None
    marked: dict[str, int]
    """For each kind of list that they were marked as paid on, up to how much."""
    objection: str
    """Why nothing is paid unseen, in words that follow "who". Empty if there is none."""

    @property
    def status(self) -> str:
        return self.submission.status if self.submission else ""

    @property
    def paid(self) -> int:
        """Besides the reward, in pence or cents."""
        return max([(self.submission and self.submission.bonus_paid) or 0, *self.marked.values()])

    @property
    def is_paid_known(self) -> bool:
        if not self.submission:
            return bool(self.marked)
        return self.submission.bonus_paid is not None or any(self.marked.values())

    @property
    def is_approved(self) -> bool:
        return self.status in Submission.PAID or Kind.APPROVAL in self.marked

    @property
    def has_earned(self) -> bool:
        return self.enrolment.outcome in Enrolment.PAYABLE and not self.objection

    @property
    def may_be_approved(self) -> bool:
        return self.has_earned and not self.is_approved and self.status != Status.TIMED_OUT

    def partial_pay(self, reward: Decimal | None = None) -> int | None:
        """What they earned before they timed out. None if that needs the reward to be given."""
        enrolment, person = self.enrolment, self.enrolment.participant
        if not self.submission or self.status != Status.TIMED_OUT or self.is_approved:
            return 0
        if self.has_earned:
            done = Decimal(1)
        elif enrolment.outcome == Enrolment.Outcome.TIMED_OUT and not wants_out(person):
            done = min(Decimal(1), Decimal(enrolment.answered) / (enrolment.images_per_person or 1))
        else:
            return 0
        if known := self.submission.study.reward:
            return _rounded(known * done)
        if Kind.PARTIAL in self.marked or not done:
            return self.marked.get(Kind.PARTIAL, 0)
        return _rounded(reward * 100 * done) if reward else None


def accounts(link: Link, prolific_study: str | None = None) -> list[Account]:
    people = link.enrolments.select_related("participant__withdrawal_request")
    if prolific_study is not None:
        people = people.filter(prolific_study=prolific_study)
    work = Submission.objects.filter(Submission.FOR_THE_WORK, study__link=link)
    submissions = {each.enrolment_id: each for each in work.select_related("study")}
    marked: dict[int, dict[str, int]] = defaultdict(dict)
    for paid in link.payment_lists.filter(paid=True):
        for pk, amount in paid.paid_up_to.items():
            marked[int(pk)][paid.kind] = max(amount, marked[int(pk)].get(paid.kind, 0))
    worked = Enrolment.objects.filter(link__study=link.study_id, answered__gt=0).order_by("-pk")
    first_under = dict(
        worked.exclude(prolific_submission="").values_list("prolific_submission", "pk")
    )
    reports = link.study.reports.filter(assignment__task=link.task)
    reporters = set(reports.values_list("assignment__participant", flat=True))
    were_read = link.prolific_studies.exists()

    def objection(enrolment: Enrolment, submission: Submission | None) -> str:
        if submission and submission.status in Submission.PAID:
            return ""
        if not enrolment.answered:
            has_reported = enrolment.participant_id in reporters
            return "reported every image" if has_reported else "found no image left"
        if submission:
            return _objection_to(submission)
        if first_under.get(enrolment.prolific_submission, enrolment.pk) != enrolment.pk:
            return "came again under the same submission"
        return "had no submission when the statuses were read" if were_read else ""

    found = []
    # In order of finishing, so that someone who finishes later moves nobody into another part.
    for one in people.order_by("finished", "pk"):
        submission = submissions.get(one.pk)
        found.append(Account(one, submission, marked[one.pk], objection(one, submission)))
    return found


def _objection_to(submission: Submission) -> str:
    if submission.status in Submission.UNDER_WAY:
        return "had not submitted on Prolific yet"
    if submission.status == Status.TIMED_OUT:
        return ""
    if submission.status != Status.AWAITING_REVIEW:
        return f"had a submission that is {submission.status.lower()}"
    return "had been asked to return the submission" if submission.return_requested else ""


def why_apart(account: Account) -> str:
    """Why someone who has the completion code is left for the researcher to decide about."""
    if account.is_approved or account.enrolment.outcome not in Enrolment.PAYABLE:
        return ""
    # Prolific lets someone submit late, and approving them would pay for the same work again.
    submission = account.submission
    if account.may_be_approved and submission and submission.has_timed_out and account.paid:
        return "had partial pay before submitting late"
    return account.objection


def to_approve(people: Sequence[Account]) -> list[Account]:
    return [each for each in people if each.may_be_approved and not why_apart(each)]


def owed_partial_pay(people: Sequence[Account]) -> list[Account]:
    return [each for each in people if (due := each.partial_pay()) is None or due > each.paid]


@dataclass(frozen=True, kw_only=True)
class ListTerms:
    kind: ClassVar[str]
    part: int = option(1, "Past the last part, it is empty.", least=1, most=100_000)
    prolific_study: str | None = option(
        None, "Only this one's people; if empty, those of no known study.", blank=True, metavar="ID"
    )

    def lines(self, people: Sequence[Account]) -> list[Line]:
        raise NotImplementedError


class ApprovalList(ListTerms):
    kind = Kind.APPROVAL

    def lines(self, people: Sequence[Account]) -> list[Line]:
        """Not those whose approval goldstd has sent itself."""
        due = to_approve(people)
        return [Line(a.enrolment) for a in due if not (a.submission and a.submission.approval_sent)]


@dataclass(frozen=True)
class PartialPayList(ListTerms):
    kind = Kind.PARTIAL
    reward: Decimal | None = option(
        None, "For a whole submission, if not known.", least=Decimal("0.01"), most=9999, decimals=2
    )

    def lines(self, people: Sequence[Account]) -> list[Line]:
        """For those who timed out on Prolific. Whoever had the code earned all the reward."""
        lines = []
        for each in people:
            if (earned := each.partial_pay(self.reward)) is None:
                raise Refusal(
                    "Give the reward for a whole submission, which Prolific's export lacks."
                )
            if earned > each.paid:
                lines.append(Line(each.enrolment, earned, each.paid))
        return sorted(lines, key=lambda line: line.enrolment.pk)


@dataclass(frozen=True)
class BonusList(ListTerms):
    kind = Kind.BONUS
    per_answer: Decimal = option(
        help="0.05 is five pence or cents.", least=Decimal("0.0001"), most=999, decimals=4
    )
    after: int = option(0, "Answers that the reward covers.", least=0, most=100_000, metavar="N")

    @property
    def rate(self) -> str:
        return f"{self.per_answer.normalize():f}"

    def lines(self, people: Sequence[Account]) -> list[Line]:
        """Prolific does not say what a bonus was for, so partial pay comes first, and then this."""
        lines = []
        for each in people:
            partial = each.partial_pay()
            if each.has_earned and partial is not None and partial <= each.paid:
                bonus = _rounded(self.per_answer * 100 * (each.enrolment.answered - self.after))
                if partial + bonus > each.paid:
                    lines.append(Line(each.enrolment, partial + bonus, each.paid))
        return lines


def hand_over(link: Link, kind: str, lines: Sequence[Line], part: int | None = None) -> str:
    """The list as Prolific takes it. It is remembered, so that it can be marked as paid."""
    if kind == Kind.BONUS and link.kind != Link.Kind.PROLIFIC:
        raise Refusal("The bonus list is in Prolific's format. Use the list of everyone instead.")
    if part:
        size = APPROVALS_PER_PART if kind == Kind.APPROVAL else BONUSES_PER_PART
        lines = lines[(part - 1) * size : part * size]
    listed = {
        "kind": kind,
        "paid_up_to": {str(line.enrolment.pk): line.earned for line in lines},
        "total": sum(line.owed for line in lines),
    }
    if lines and not link.payment_lists.filter(**listed).exists():
        link.payment_lists.create(**listed)
    if kind == Kind.APPROVAL:
        return "".join(f"{line.enrolment.participant.platform_id}\n" for line in lines)
    return "".join(f"{line.enrolment.participant.platform_id},{line.owed}\n" for line in lines)


def unknown_payments(people: Sequence[Account]) -> str:
    """A warning, until Prolific or the researcher has said what the earlier people have had."""
    unknown = [
        each
        for each in people
        if each.enrolment.payments_unknown
        and (each.has_earned or each.partial_pay() != 0)
        and not each.is_paid_known
    ]
    if not unknown:
        return ""
    return (
        f"Earlier payments are unknown for {counted(len(unknown), 'person', 'people')} who took "
        "part before goldstd recorded them. If you have paid a list already, download it again "
        "and mark it as paid."
    )


def outcomes(link: Link) -> dict[str, int]:
    """How many people ended in each way. Those under way are counted under ""."""
    return dict(link.enrolments.values_list("outcome").annotate(n=Count("*")).order_by("outcome"))


def prolific_studies(link: Link) -> list[str]:
    """Those that people worked in, the earliest first."""
    worked = link.enrolments.exclude(answered=0, outcome="").order_by("pk")
    return list(dict.fromkeys(worked.values_list("prolific_study", flat=True)))


def parts(lines: int, per_part: int) -> range:
    return range(1, ceil(lines / per_part) + 1)


_ROLL_COLUMNS = (
    *("id", "name", "earned_code", "code", "outcome", "answers", "failed_attention_checks"),
    *("withdrew", "consent_version", "prolific_status", "prolific_study"),
    *("set_apart", "approved", "bonus_paid"),
)


def roll(link: Link) -> str:
    """Everyone who consented, as CSV, with no pseudonyms, times or order of joining."""
    names = dict(link.study.invitations.values_list("code", "name"))
    versions = dict(link.study.consents.values_list("pk", "version"))

    def row(account: Account) -> list[object]:
        enrolment, person = account.enrolment, account.enrolment.participant
        return [
            person.platform_id,
            names.get(person.platform_id, ""),
            "yes" if enrolment.outcome in Enrolment.PAYABLE else "no",
            code_for(enrolment),
            enrolment.outcome or "unfinished",
            enrolment.answered,
            enrolment.checks_failed,
            "yes" if wants_out(person) else "no",
            versions[enrolment.consent_id],
            account.status,
            enrolment.prolific_study,
            why_apart(account),
            "yes" if account.is_approved else "",
            f"{account.paid / 100:.2f}" if account.paid else "",
        ]

    people = sorted(accounts(link), key=lambda each: each.enrolment.participant.platform_id)
    return csv_text(_ROLL_COLUMNS, map(row, people))


def _rounded(pence: Decimal) -> int:
    return int(pence.to_integral_value(ROUND_HALF_UP))
