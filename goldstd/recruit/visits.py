"""Whom a participant's request is from, how their part ends, and the code that they earn."""

from typing import NamedTuple

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy

from annotator.text import Language, get_language
from goldstd.collect import participants, sql
from goldstd.collect.assignments import let_go
from goldstd.core.database import study_transaction
from goldstd.models import Assignment, Enrolment, Link, Participant, Report, WithdrawalRequest

_TOKEN_LENGTH = 32
UNKNOWN = gettext_lazy(
    "If you asked for your answers to be erased, that has been done, and nothing more is stored. "
    "Otherwise, please start again from the link that you were given."
)


class Visit(NamedTuple):
    enrolment_id: int
    participant_id: int
    has_first_token: bool
    briefed: bool
    answered: int
    checks_done: int
    outcome: str
    finished: bool
    excluded: bool
    study_id: int
    task: str
    link_state: str
    """For them: revoked, too, if their invitation is."""
    images: int | None
    attention_checks: int
    comprehension_check: bool
    keywords_per_answer: int
    show_text: bool
    language_tag: str
    normaliser: int
    browsers: str
    """The marks of those that have answered."""
    browser: str
    """This one's mark, which is the end of its token."""

    @property
    def language(self) -> Language:
        return get_language(self.language_tag, self.normaliser)

    @property
    def has_answered_here(self) -> bool:
        return self.browser in self.browsers.split()

    @property
    def may_see_code(self) -> bool:
        """An id is no secret, and two people may type the same one."""
        vouched = self.browser == platform_mark(self.enrolment_id)
        return self.has_answered_here or vouched or not self.answered

    @property
    def images_left(self) -> int | None:
        return None if self.images is None else max(0, self.images - self.answered)

    def assignments(self) -> QuerySet[Assignment]:
        """A token is good for its link's task only."""
        return Assignment.objects.filter(participant=self.participant_id, task=self.task)

    def enrolment(self) -> Enrolment:
        enrolments = Enrolment.objects.select_related("link__study", "participant")
        return enrolments.get(pk=self.enrolment_id)


def platform_mark(enrolment_id: int) -> str:
    """For whoever arrives under the submission that the work was done for, in any browser."""
    return salted_hmac("browser", str(enrolment_id), algorithm="sha256").hexdigest()[:16]


def find_visit(token: str) -> Visit | None:
    token = token.partition("-")[0]
    is_token = token.isascii() and token.isalnum() and len(token) <= 2 * _TOKEN_LENGTH
    if not is_token or not (fields := sql.visit(token[:_TOKEN_LENGTH])):
        return None
    return Visit(**fields, browser=token[_TOKEN_LENGTH:] or "-")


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
        let_go(visit.participant_id, visit.task)


def run_out(visit: Visit) -> None:
    if visit.finished:
        return
    reports = Report.objects.filter(assignment__in=visit.assignments())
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
