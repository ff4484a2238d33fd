"""Storing what has become of each submission, and what follows for the person's work."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Count, QuerySet
from django.forms import model_to_dict
from django.utils.crypto import salted_hmac

from goldstd.collect import participants
from goldstd.collect.erasures import Erased
from goldstd.collect.ids import folded_id
from goldstd.database import study_transaction
from goldstd.models import Enrolment, Link, ProlificStudy, Submission
from goldstd.recruit.endings import finish, wants_out
from goldstd.recruit.prolific.replies import RemoteSubmission
from goldstd.recruit.visits import find_visit

Status = Submission.Status

_ENDINGS: dict[str, str] = {
    Status.RETURNED: Enrolment.Outcome.RETURNED,
    Status.TIMED_OUT: Enrolment.Outcome.TIMED_OUT,
}
# Any other status comes after these.
_STAGES: list[str] = [
    *(Status.RESERVED, Status.ACTIVE, Status.TIMED_OUT, Status.AWAITING_REVIEW),
    *(Status.REJECTED, Status.RETURNED),
]


def submissions(link: Link) -> QuerySet[Submission]:
    return Submission.objects.filter(study__link=link).order_by("pk")


def tally(link: Link) -> dict[str, int]:
    return dict(submissions(link).values_list("status").annotate(n=Count("*")).order_by("status"))


def record(
    link: Link,
    reported: Sequence[tuple[ProlificStudy, Sequence[RemoteSubmission]]],
    *,
    may_be_old: bool = False,
) -> None:
    """Safe to stop and repeat. What may be old, such as a file, takes no status backwards."""
    erased = Erased(link.study)
    with study_transaction(link.study_id, changes_results=False):
        enrolled = link.enrolments.values_list("participant__platform_id", "pk")
        people = {folded_id(platform_id): pk for platform_id, pk in enrolled}
        stored = {submission.prolific_id: submission for submission in submissions(link)}
        for study, rows in reported:
            study.save()
            for row in rows:
                enrolment_id, key = people.get(folded_id(row.participant_id)), row.id
                if not enrolment_id and row.participant_id in erased:
                    key = _untraceable(row.id)
                    if traceable := stored.pop(row.id, None):
                        traceable.delete()
                ours = stored.setdefault(key, Submission(prolific_id=key))
                before = model_to_dict(ours)
                ours.study, ours.enrolment_id = study, enrolment_id
                if not (may_be_old and ours.pk and _stage(row.status) < _stage(ours.status)):
                    ours.status = row.status
                ours.has_timed_out |= row.status == Status.TIMED_OUT
                if row.return_requested or not may_be_old:
                    ours.return_requested = bool(row.return_requested)
                if row.bonus_payments is not None:
                    ours.bonus_paid = round(sum(row.bonus_payments))
                if model_to_dict(ours) != before:
                    ours.save()
        _match_by_participant(link)
        _take_back(link)
    # On every link, since a return that was reversed may not have been the person's only one.
    work = Submission.objects.filter(Submission.FOR_THE_WORK, study__link__study=link.study_id)
    left = work.filter(status__in=_ENDINGS)
    for enrolment_id, status in list(left.values_list("enrolment", "status")):
        _let_go(link, enrolment_id, status)


def _stage(status: str) -> int:
    return _STAGES.index(status) if status in _STAGES else len(_STAGES)


def _untraceable(submission_id: str) -> str:
    """An erased person's place still counts as taken, but its id would lead to them."""
    return "erased-" + salted_hmac("submission", submission_id, algorithm="sha256").hexdigest()[:24]


def _match_by_participant(link: Link) -> None:
    """Settle which submission the work is for, of those who came without a submission's id."""
    unsaid = submissions(link).filter(enrolment__prolific_submission="")
    theirs = defaultdict(list)
    for submission in unsaid.select_related("enrolment", "study"):
        assert submission.enrolment
        studies = {submission.enrolment.prolific_study, submission.study.prolific_id} - {""}
        if len(studies) < 2:
            theirs[submission.enrolment].append(submission)
    for enrolment, candidates in theirs.items():
        # Work that one of them has paid for is not paid for again, nor withdrawn by another.
        chosen = max(
            candidates,
            key=lambda each: (
                each.status in Submission.PAID,
                each.status == Status.AWAITING_REVIEW,
                each.status != Status.RETURNED,
            ),
        )
        enrolment.prolific_submission = chosen.prolific_id
        enrolment.prolific_study = enrolment.prolific_study or chosen.study.prolific_id
        enrolment.save(update_fields=["prolific_submission", "prolific_study"])


def _take_back(link: Link) -> None:
    """Undo what followed from a return that has since been reversed."""
    work = submissions(link).filter(Submission.FOR_THE_WORK)
    in_force = work.exclude(status__in=(Status.RETURNED, Status.REJECTED)).values("enrolment")
    back = link.enrolments.filter(pk__in=in_force)
    back.filter(outcome=Enrolment.Outcome.RETURNED).update(outcome="", finished=None)
    for enrolment in back.exclude(excluded_before_return=None):
        link.study.participants.filter(pk=enrolment.participant_id).update(withdrawn=False)
        if not enrolment.excluded_before_return:
            participants.restore(enrolment.participant)
    back.update(excluded_before_return=None)


def _let_go(link: Link, enrolment_id: int, status: str) -> None:
    """Their place has gone to someone else, who needs the images that were left."""
    with study_transaction(link.study_id, changes_results=False):
        enrolment = Enrolment.objects.select_related("participant").filter(pk=enrolment_id).first()
        if not enrolment:  # Erased meanwhile.
            return
        if not enrolment.outcome and (visit := find_visit(enrolment.first_token)):
            finish(visit, _ENDINGS[status])
        person = enrolment.participant
        if status != Status.RETURNED or person.withdrawn:
            return
        # Turning back from one study before its first answer is no withdrawal from another.
        if enrolment.answered or not (person.enrolments.count() > 1 or person.answers.exists()):
            if not wants_out(person):
                enrolment.excluded_before_return = person.excluded
                enrolment.save(update_fields=["excluded_before_return"])
            participants.withdraw(person)
