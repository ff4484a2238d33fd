"""Handing out ballots (rules 1, 3 and 4)."""

import json
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from goldstd.collect.seats import free_lapsed, recount
from goldstd.database import sql, study_transaction
from goldstd.models import Assignment, Participant
from goldstd.models.answers import new_secret
from goldstd.models.ballots import draw_lot

FIRST_LEASE = timedelta(minutes=3)
"""For someone who has answered nothing yet, so that a flood of joins holds no seat for long."""

# Ballot b has a free seat and may go to the participant. It may not if they were shown it before,
# or were shown its picture and skipped it or have yet to answer it, or if it is an intuition
# ballot and they were shown a pool for its picture.
_MAY_TAKE = """
    b.offered AND b.taken < b.seats AND NOT EXISTS (
      SELECT 1 FROM goldstd_ballot other WHERE other.picture = b.picture AND EXISTS (
        SELECT 1 FROM goldstd_assignment a
        WHERE a.ballot_id = other.id AND a.participant_id = %s AND (
          other.id = b.id OR a.state <> 'answered'
          OR (b.task = 'intuition' AND other.task = 'context'))))
"""


@dataclass(frozen=True)
class Handout:
    """An assignment as its participant may know it: nothing here names the item."""

    id: int
    task: str
    secret: str
    candidates: list[str]


def next_assignment(
    study_id: int, participant_id: int, task: str, images_left: int | None = None
) -> Handout | None:
    """Their open assignment, or else a new one, or None if there is no seat that they may take.

    An open assignment comes back even when its lease has run out, since they may have typed an
    answer to it already. `images_left` is how many more they are to do, if that is a set number.
    """
    if handout := _open_assignment(participant_id, task):
        return handout
    with study_transaction(study_id, changes_results=False):
        # Their other tab may have been given one in the meantime.
        return _open_assignment(participant_id, task) or _hand_out(
            study_id, participant_id, task, images_left
        )


def find_assignment(participant_id: int, assignment_id: int) -> tuple[Handout, str] | None:
    """One of their own assignments, with its state."""
    found = _assignments("a.participant_id = %s AND a.id = %s", participant_id, assignment_id)
    return found[0] if found else None


def skip(participant: Participant, assignment_id: int) -> None:
    """Give up an open assignment. They are not shown its picture again."""
    with study_transaction(participant.study_id, changes_results=False):
        still_open = participant.assignments.filter(pk=assignment_id, state=Assignment.State.OPEN)
        if assignment := still_open.first():
            still_open.update(state=Assignment.State.SKIPPED, lease_ends=None)
            recount(assignment.ballot_id)


def seats_may_come_free(study_id: int, participant_id: int, task: str) -> bool:
    """Whether someone who got nothing might get a seat by waiting for a lease to run out."""
    but_for_leases = _MAY_TAKE.replace("b.taken < b.seats", "b.answered < b.seats")
    return bool(
        sql(
            "SELECT 1 FROM goldstd_assignment held JOIN goldstd_ballot b ON b.id = held.ballot_id"
            " WHERE held.lease_ends IS NOT NULL AND b.study_id = %s AND b.task = %s"
            f" AND {but_for_leases} LIMIT 1",
            study_id,
            task,
            participant_id,
        )
    )


def shuffled(words: list[str], secret: str) -> list[str]:
    """A pool in an order of one assignment's own, which a reload does not change."""
    return random.Random(secret).sample(words, len(words)) if words else []


def _open_assignment(participant_id: int, task: str) -> Handout | None:
    condition = "a.participant_id = %s AND a.task = %s AND a.state = 'open'"
    found = _assignments(condition, participant_id, task)
    return found[0][0] if found else None


def _assignments(condition: str, *values: int | str) -> list[tuple[Handout, str]]:
    rows = sql(
        "SELECT a.id, a.task, a.secret, b.words, a.state FROM goldstd_assignment a"
        f" JOIN goldstd_ballot b ON b.id = a.ballot_id WHERE {condition}",
        *values,
    )
    return [
        (Handout(pk, task, secret, shuffled(json.loads(words or "[]"), secret)), state)
        for pk, task, secret, words, state in rows
    ]


def _hand_out(
    study_id: int, participant_id: int, task: str, images_left: int | None
) -> Handout | None:
    people = sql(
        """
        SELECT s.lease_minutes, EXISTS (SELECT 1 FROM goldstd_answer WHERE participant_id = p.id)
        FROM goldstd_participant p JOIN goldstd_study s ON s.id = p.study_id
        WHERE p.id = %s AND NOT p.excluded
        """,
        participant_id,
    )
    if not people or (images_left is not None and images_left <= 0):
        return None
    [(lease_minutes, has_answered)] = people
    now, lease = timezone.now(), timedelta(minutes=lease_minutes)
    free_lapsed(study_id)

    promised = images_left and _keep_promise(participant_id, task, now + lease)
    ballot_id = promised or _choose(study_id, participant_id, task, images_left, now + lease)
    if not ballot_id:
        return None
    secret = new_secret()
    # The study is locked. Were it not, the constraint on `taken` would refuse a seat too many.
    [(words,)] = sql(
        "UPDATE goldstd_ballot SET taken = taken + 1, claimed = claimed + %s, lot = %s"
        " WHERE id = %s RETURNING words",
        0 if promised else 1,
        draw_lot(),
        ballot_id,
    )
    [(assignment_id,)] = sql(
        "INSERT INTO goldstd_assignment"
        " (ballot_id, participant_id, task, state, secret, shown, lease_ends)"
        " VALUES (%s, %s, %s, 'open', %s, %s, %s) RETURNING id",
        ballot_id,
        participant_id,
        task,
        secret,
        now,
        now + (lease if has_answered else min(lease, FIRST_LEASE)),
    )
    return Handout(assignment_id, task, secret, shuffled(json.loads(words), secret))


def _least_claimed(
    study_id: int, participant_id: int, task: str, most: int, *, unpromised: bool = False
) -> list[int]:
    rows = sql(
        f"SELECT b.id FROM goldstd_ballot b WHERE b.study_id = %s AND b.task = %s AND {_MAY_TAKE}"
        f" {'AND b.claimed < b.seats' if unpromised else ''} ORDER BY b.claimed, b.lot LIMIT %s",
        study_id,
        task,
        participant_id,
        most,
    )
    return [ballot_id for (ballot_id,) in rows]


def _choose(
    study_id: int, participant_id: int, task: str, images_left: int | None, lapses: datetime
) -> int | None:
    """The least claimed ballot. Someone with a set number is promised the rest of their share.

    Choosing one image at a time, the last seats often end up on ballots that the last people have
    already answered, and the places bought fall short. Dealing whole shares makes people who work
    at once fill the study exactly as if they had come one by one. Since a promise holds no seat,
    someone who leaves keeps nobody waiting.
    """
    person = (study_id, participant_id, task)
    share = _least_claimed(*person, images_left, unpromised=True) if images_left else []
    for ballot_id in share[1:]:
        sql(
            "INSERT INTO goldstd_promise (ballot_id, participant_id, task, lapses)"
            " VALUES (%s, %s, %s, %s)",
            ballot_id,
            participant_id,
            task,
            lapses,
        )
        sql(
            "UPDATE goldstd_ballot SET claimed = claimed + 1, lot = %s WHERE id = %s",
            draw_lot(),
            ballot_id,
        )
    return next(iter(share or _least_claimed(*person, 1)), None)


def _keep_promise(participant_id: int, task: str, lapses: datetime) -> int | None:
    """Take the next ballot from those promised to them, and renew the other promises."""
    kept = sql(
        f"""
        DELETE FROM goldstd_promise WHERE id = (
          SELECT p.id FROM goldstd_promise p JOIN goldstd_ballot b ON b.id = p.ballot_id
          WHERE p.participant_id = %s AND p.task = %s AND {_MAY_TAKE} ORDER BY p.id LIMIT 1)
        RETURNING ballot_id
        """,
        participant_id,
        task,
        participant_id,
    )
    if not kept:
        return None
    # Only when they have aged a little: most people ask again within seconds.
    sql(
        "UPDATE goldstd_promise SET lapses = %s"
        " WHERE participant_id = %s AND task = %s AND lapses < %s",
        lapses,
        participant_id,
        task,
        lapses - timedelta(seconds=10),
    )
    return int(kept[0][0])
