"""A ballot's counts, worked out afresh from its answers, leases and promises.

Call these inside `study_transaction`.
"""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils import timezone

from goldstd import sql
from goldstd.models import Answer, Assignment, Participant, Promise
from goldstd.models.ballots import draw_lot

_BALLOTS_A_QUERY = 500


def recount(ballot_id: int) -> None:
    sql.recount(ballot_id, draw_lot())


def settle(ballot_ids: Iterable[int]) -> None:
    """Decide again which answers count: the earliest, from people who are not excluded (rule 1)."""
    ids = sorted(set(ballot_ids))
    for start in range(0, len(ids), _BALLOTS_A_QUERY):
        _set_statuses(Answer.objects.filter(ballot__in=ids[start : start + _BALLOTS_A_QUERY]))
    for ballot_id in ids:
        recount(ballot_id)


def _set_statuses(answers: QuerySet[Answer]) -> None:
    counted: dict[int, int] = defaultdict(int)
    changed = defaultdict(list)
    columns = ("pk", "ballot", "status", "participant__excluded", "ballot__seats")
    for pk, ballot_id, was, excluded, seats in answers.order_by("pk").values_list(*columns):
        status = status_of(excluded=excluded, seat_left=counted[ballot_id] < seats)
        if status == Answer.Status.COUNTED:
            counted[ballot_id] += 1
        if status != was:
            changed[status].append(pk)
    for status, pks in changed.items():
        Answer.objects.filter(pk__in=pks).update(status=status)


def status_of(*, excluded: bool, seat_left: bool) -> str:
    if excluded:
        return Answer.Status.EXCLUDED.value
    return Answer.Status.COUNTED.value if seat_left else Answer.Status.SURPLUS.value


def free_lapsed(study_id: int) -> bool:
    """Free the seats and promises whose time has run out, and say whether there were any."""
    now = timezone.now()
    if lapsed := sql.ballots_with_lapses(study_id, now):
        free(
            Assignment.objects.filter(ballot__in=lapsed, lease_ends__lt=now),
            Promise.objects.filter(ballot__in=lapsed, lapses__lt=now),
        )
    return bool(lapsed)


def let_go(participant: Participant, task: str | None = None) -> None:
    """Free whatever someone holds or was promised, in one task or both."""
    theirs = {"participant": participant} | ({"task": task} if task else {})
    leases = Assignment.objects.filter(**theirs, lease_ends__isnull=False)
    free(leases, Promise.objects.filter(**theirs))


def free(
    leases: QuerySet[Assignment] | None = None, promises: QuerySet[Promise] | None = None
) -> None:
    """End these leases, which leaves their assignments open, and forget these promises."""
    ballot_ids: set[int] = set()
    if leases is not None:
        ballot_ids.update(leases.values_list("ballot", flat=True))
        leases.update(lease_ends=None)
    if promises is not None:
        ballot_ids.update(promises.values_list("ballot", flat=True))
        promises.delete()
    for ballot_id in ballot_ids:
        recount(ballot_id)
