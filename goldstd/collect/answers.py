"""Storing answers, so that none is lost or doubled (rule 2)."""

import json
from collections.abc import Sequence
from datetime import UTC

from django.utils import timezone

from goldstd.collect.keywords import ticked_keywords, typed_keywords
from goldstd.collect.seats import recount, status_of
from goldstd.database import sql, study_transaction
from goldstd.errors import Conflict, Refusal
from goldstd.models import Task


class NoSuchAssignment(Refusal):
    pass


def submit(study_id: int, participant_id: int, assignment_id: int, sent: Sequence[str]) -> bool:
    """Commit an answer. False if this very answer was already stored.

    Raises `Conflict` for a different second answer, and `Refusal` for an invalid one. Neither
    the lease nor the state of the task matters: it is paid work, so a late answer is kept.
    """
    with study_transaction(study_id):
        return store_answer(participant_id, assignment_id, sent)


def store_answer(
    participant_id: int, assignment_id: int, sent: Sequence[str], only_task: str | None = None
) -> bool:
    """`submit`, for a caller that has more to write in the same `study_transaction`."""
    rows = assignment_id < 2**63 and sql(
        """
        SELECT a.task, a.shown, b.id, b.words, b.answered < b.seats, p.excluded,
          s.keywords_per_answer, s.simulated,
          (SELECT keywords FROM goldstd_answer WHERE assignment_id = a.id)
        FROM goldstd_assignment a
        JOIN goldstd_ballot b ON b.id = a.ballot_id
        JOIN goldstd_participant p ON p.id = a.participant_id
        JOIN goldstd_study s ON s.id = b.study_id
        WHERE a.id = %s AND a.participant_id = %s AND a.task = COALESCE(%s, a.task)
        """,
        assignment_id,
        participant_id,
        only_task,
    )
    if not rows:
        raise NoSuchAssignment("You have no such assignment.")
    [(task, shown, ballot_id, pool, seat_left, excluded, wanted, simulated, earlier)] = rows
    if task == Task.INTUITION:
        keywords = typed_keywords(sent, wanted)
    else:
        keywords = ticked_keywords(sent, set(json.loads(pool or "[]")))
    if earlier is not None:
        if sorted(json.loads(earlier)) != sorted(keywords):
            raise Conflict("This image already has your answer, and that one stands.")
        return False
    if simulated:
        raise Refusal("This study holds simulated answers, so it takes no real ones.")

    now = timezone.now()
    sql(
        "INSERT INTO goldstd_answer (assignment_id, ballot_id, participant_id, status,"
        " keywords, typed, sent, seconds, imported, simulated)"
        " VALUES (%s, %s, %s, %s, %s, %s, %s, %s, FALSE, FALSE)",
        assignment_id,
        ballot_id,
        participant_id,
        status_of(excluded=excluded, seat_left=seat_left),
        json.dumps(keywords),
        None if list(sent) == keywords else json.dumps(list(sent)),
        now,
        (now - shown.replace(tzinfo=shown.tzinfo or UTC)).total_seconds(),
    )
    sql(
        "UPDATE goldstd_assignment SET state = 'answered', lease_ends = NULL WHERE id = %s",
        assignment_id,
    )
    recount(ballot_id)
    return True
