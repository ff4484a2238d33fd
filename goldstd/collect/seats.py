"""A ballot's counts, worked out afresh from its answers, leases and promises.

Call these inside `study_transaction`.
"""

from collections.abc import Iterable

from django.utils import timezone

from goldstd.database import sql
from goldstd.models import Answer, Assignment, Participant, Promise
from goldstd.models.ballots import draw_lot


def recount(ballot_id: int) -> None:
    [(seats, answered, leased, promised)] = sql(
        """
        SELECT b.seats,
          (SELECT COUNT(*) FROM goldstd_answer WHERE ballot_id = b.id AND status = 'counted'),
          (SELECT COUNT(lease_ends) FROM goldstd_assignment WHERE ballot_id = b.id),
          (SELECT COUNT(*) FROM goldstd_promise WHERE ballot_id = b.id)
        FROM goldstd_ballot b WHERE b.id = %s
        """,
        ballot_id,
    )
    # A late answer can fill a seat that has since been leased to someone else.
    taken = min(seats, answered + leased)
    sql(
        "UPDATE goldstd_ballot SET answered = %s, taken = %s, claimed = %s, lot = %s WHERE id = %s",
        answered,
        taken,
        taken + promised,
        draw_lot(),
        ballot_id,
    )


def settle(ballot_ids: Iterable[int]) -> None:
    """Decide again which answers count: the earliest, from people who are not excluded (rule 1)."""
    for ballot_id in set(ballot_ids):
        answers = sql(
            """
            SELECT a.id, a.status, p.excluded, b.seats FROM goldstd_answer a
            JOIN goldstd_participant p ON p.id = a.participant_id
            JOIN goldstd_ballot b ON b.id = a.ballot_id
            WHERE a.ballot_id = %s ORDER BY a.id
            """,
            ballot_id,
        )
        counted = 0
        for answer_id, was, excluded, seats in answers:
            status = status_of(excluded=excluded, seat_left=counted < seats)
            counted += status == Answer.Status.COUNTED
            if status != was:
                sql("UPDATE goldstd_answer SET status = %s WHERE id = %s", status, answer_id)
        recount(ballot_id)


def status_of(*, excluded: bool, seat_left: bool) -> str:
    if excluded:
        return Answer.Status.EXCLUDED.value
    return Answer.Status.COUNTED.value if seat_left else Answer.Status.SURPLUS.value


def free_lapsed(study_id: int) -> None:
    """Free the seats whose leases have run out, and forget promises to people who have left."""
    now = timezone.now()
    lapsed = sql(
        """
        SELECT ballot_id FROM (
          SELECT ballot_id FROM goldstd_assignment WHERE lease_ends < %s
          UNION ALL SELECT ballot_id FROM goldstd_promise WHERE lapses < %s
        ) lapsed WHERE (SELECT study_id FROM goldstd_ballot WHERE id = ballot_id) = %s
        """,
        now,
        now,
        study_id,
    )
    for (ballot_id,) in set(lapsed):
        sql(
            "UPDATE goldstd_assignment SET lease_ends = NULL"
            " WHERE ballot_id = %s AND lease_ends < %s",
            ballot_id,
            now,
        )
        sql("DELETE FROM goldstd_promise WHERE ballot_id = %s AND lapses < %s", ballot_id, now)
        recount(ballot_id)


def let_go(participant: Participant, task: str | None = None) -> None:
    """Free whatever someone holds or was promised, in one task or both."""
    theirs = {"participant": participant} | ({"task": task} if task else {})
    leases = Assignment.objects.filter(**theirs, lease_ends__isnull=False)
    promises = Promise.objects.filter(**theirs)
    ballot_ids = {
        *leases.values_list("ballot", flat=True),
        *promises.values_list("ballot", flat=True),
    }
    leases.update(lease_ends=None)
    promises.delete()
    for ballot_id in ballot_ids:
        recount(ballot_id)
