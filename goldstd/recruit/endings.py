"""The ways in which someone's part ends, and the code that each earns."""

from django.db.models import F
from django.utils import timezone

from goldstd.collect import participants
from goldstd.database import study_transaction
from goldstd.models import Enrolment, Link, Participant, Report, WithdrawalRequest
from goldstd.recruit.visits import Visit

Outcome = Enrolment.Outcome

FREE_REPORTS = 3
"""Beyond this, someone who runs out by reporting more images than they answer earns no code."""


def finish(visit: Visit, outcome: str) -> None:
    """End their part, and free what they hold. A final outcome is never replaced."""
    with study_transaction(visit.study_id, changes_results=False):
        theirs = Enrolment.objects.filter(pk=visit.enrolment_id)
        theirs = theirs.exclude(outcome__in=Enrolment.FINAL)
        if outcome not in Enrolment.PAYABLE:
            theirs.update(earlier_code="")
        theirs.update(outcome=outcome, finished=timezone.now())
        person = Participant(pk=visit.participant_id, study_id=visit.study_id)
        participants.leave_task(person, visit.task)


def run_out(visit: Visit) -> None:
    if visit.finished:
        return
    reports = Report.objects.filter(
        assignment__participant=visit.participant_id, assignment__task=visit.task
    )
    theirs = Enrolment.objects.filter(participant=visit.participant_id, link__task=visit.task)
    if visit.outcome in Enrolment.PAYABLE:
        finish(visit, Outcome.RAN_OUT)
    elif not visit.answered and theirs.filter(answered__gt=0).exists():
        finish(visit, Outcome.TOOK_PART)
    elif reports.count() <= max(FREE_REPORTS, visit.answered):
        finish(visit, Outcome.RAN_OUT)
    else:
        finish(visit, Outcome.MOSTLY_REPORTED)


def code_for(enrolment: Enrolment) -> str:
    """What they are to hand in, or "" if they have earned no code or need none."""
    link = enrolment.link
    if enrolment.outcome in Enrolment.PAYABLE and not link.is_for_volunteers:
        return enrolment.earlier_code or link.completion_code or enrolment.code
    if enrolment.outcome == Outcome.FAILED_ATTENTION and link.kind == Link.Kind.PROLIFIC:
        return enrolment.earlier_code or link.failed_attention_code
    return ""


def keep_codes_given(link: Link) -> None:
    """Before a link's new codes are saved, let those who have an old one keep it."""
    stored = Link.objects.get(pk=link.pk)
    given = stored.enrolments.filter(earlier_code="")
    if stored.completion_code != link.completion_code:
        paid = given.filter(outcome__in=Enrolment.PAYABLE)
        paid.update(earlier_code=stored.completion_code or F("code"))
    if stored.failed_attention_code != link.failed_attention_code:
        failed = given.filter(outcome=Outcome.FAILED_ATTENTION)
        failed.update(earlier_code=stored.failed_attention_code)


def withdraw(visit: Visit) -> None:
    """Exclude their answers: for good, unless a stranger who knows their id might be asking."""
    with study_transaction(visit.study_id):
        person = Participant.objects.get(pk=visit.participant_id)
        # Their own wish stands, whatever becomes of a return on Prolific.
        person.enrolments.update(excluded_before_return=None)
        if visit.has_first_token:
            participants.withdraw(person)
        elif not person.withdrawn:
            WithdrawalRequest.objects.get_or_create(participant=person)
            participants.exclude(person)


def has_withdrawn(visit: Visit) -> bool:
    return visit.excluded and wants_out(Participant.objects.get(pk=visit.participant_id))


def wants_out(person: Participant) -> bool:
    """Whether they withdrew, even if the researcher has yet to confirm it."""
    return person.withdrawn or hasattr(person, "withdrawal_request")
