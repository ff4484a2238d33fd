"""The SQL of the two busy requests: handing out an assignment, and storing an answer.

There, building a query with the ORM costs ten times what running it does. SQLite and PostgreSQL
both understand every statement. All else uses the ORM.
"""

import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.utils import timezone

from annotator.text import Language, get_language
from goldstd.core.database import run_sql
from goldstd.models.answers import new_secret
from goldstd.models.ballots import draw_lot

# Both requests


def visit(token: str) -> dict[str, Any] | None:
    """The fields of a `Visit`."""
    query = """
        SELECT e.id AS enrolment_id, e.participant_id, e.first_token = %(token)s AS has_first_token,
          e.briefed, e.answered, e.checks_passed + e.checks_failed AS checks_done, e.outcome,
          e.finished IS NOT NULL AS finished, p.excluded, l.study_id, l.task,
          CASE WHEN l.kind <> 'personal' THEN l.state
            WHEN EXISTS (SELECT 1 FROM goldstd_invitation i
              WHERE i.study_id = l.study_id AND i.code = p.platform_id AND NOT i.revoked)
            THEN l.state ELSE 'revoked' END AS link_state,
          e.images_per_person AS images, e.attention_checks, e.browsers, l.comprehension_check,
          s.keywords_per_answer, s.show_text, s.language_tag, s.normaliser
        FROM goldstd_enrolment e
        JOIN goldstd_participant p ON p.id = e.participant_id
        JOIN goldstd_link l ON l.id = e.link_id
        JOIN goldstd_study s ON s.id = l.study_id
        WHERE e.first_token = %(token)s OR e.later_token = %(token)s
    """
    rows = run_sql(query, token=token)
    return rows[0] if rows else None


def recount(ballot_id: int) -> None:
    # A late answer can fill a seat that has since been leased to someone else.
    query = """
        UPDATE goldstd_ballot SET lot = %(lot)s, (answered, taken, claimed) = (
          SELECT counted, seated, seated + promised FROM (
            SELECT counted, promised,
              CASE WHEN counted + leased < room THEN counted + leased ELSE room END AS seated
            FROM (
              SELECT b.seats AS room,
                (SELECT COUNT(*) FROM goldstd_answer
                  WHERE ballot_id = b.id AND status = 'counted') AS counted,
                (SELECT COUNT(lease_ends) FROM goldstd_assignment WHERE ballot_id = b.id) AS leased,
                (SELECT COUNT(*) FROM goldstd_promise WHERE ballot_id = b.id) AS promised
              FROM goldstd_ballot b WHERE b.id = %(ballot)s LIMIT 1
            ) counts
          ) seating)
        WHERE id = %(ballot)s
    """
    run_sql(query, ballot=ballot_id, lot=draw_lot())


# Handing out an assignment

# Ballot b is offered, and may go to the person. It may not if they were shown it before, or were
# shown its picture and skipped it or have yet to answer it, or if it is an intuition ballot and
# they were shown a pool for its picture.
_SUITS_PERSON = """
    b.offered AND NOT EXISTS (
      SELECT 1 FROM goldstd_ballot other WHERE other.picture = b.picture AND EXISTS (
        SELECT 1 FROM goldstd_assignment a
        WHERE a.ballot_id = other.id AND a.participant_id = %(person)s AND (
          other.id = b.id OR a.state <> 'answered'
          OR (b.task = 'intuition' AND other.task = 'context'))))
"""


class Shown(NamedTuple):
    id: int
    secret: str
    words: list[str]
    offered: bool = True


class HeldSeat(NamedTuple):
    assignment_id: int
    is_idle: bool
    """Its holder has answered nothing at all, and has had it since before the time given."""


def open_assignment(person: int, task: str) -> Shown | None:
    query = """
        SELECT a.id, a.secret, b.words, b.offered FROM goldstd_assignment a
        JOIN goldstd_ballot b ON b.id = a.ballot_id
        WHERE a.participant_id = %(person)s AND a.task = %(task)s AND a.state = 'open'
    """
    rows = run_sql(query, person=person, task=task)
    for row in rows:
        row["words"] = _list(row["words"])
    return Shown(**rows[0]) if rows else None


def lease_minutes(person: int) -> int | None:
    """None for someone who is excluded."""
    query = """
        SELECT s.lease_minutes FROM goldstd_participant p JOIN goldstd_study s ON s.id = p.study_id
        WHERE p.id = %(person)s AND NOT p.excluded
    """
    rows = run_sql(query, person=person)
    return rows[0]["lease_minutes"] if rows else None


def ballots_with_lapses(study_id: int, now: datetime) -> set[int]:
    query = """
        SELECT ballot_id FROM (
          SELECT ballot_id FROM goldstd_assignment WHERE lease_ends < %(now)s
          UNION ALL SELECT ballot_id FROM goldstd_promise WHERE lapses < %(now)s
        ) lapsed WHERE (SELECT study_id FROM goldstd_ballot WHERE id = ballot_id) = %(study)s
    """
    rows = run_sql(query, study=study_id, now=now)
    return {row["ballot_id"] for row in rows}


def least_claimed(
    study_id: int, person: int, task: str, most: int, *, unpromised: bool
) -> list[int]:
    query = f"""
        SELECT b.id FROM goldstd_ballot b
        WHERE b.study_id = %(study)s AND b.task = %(task)s AND b.taken < b.seats
          AND (b.claimed < b.seats OR NOT %(unpromised)s) AND {_SUITS_PERSON}
        ORDER BY b.claimed, b.lot LIMIT %(most)s
    """
    rows = run_sql(
        query, study=study_id, person=person, task=task, most=most, unpromised=unpromised
    )
    return [row["id"] for row in rows]


def promise(ballot_id: int, person: int, task: str, lapses: datetime) -> None:
    insert = """
        INSERT INTO goldstd_promise (ballot_id, participant_id, task, lapses)
        VALUES (%(ballot)s, %(person)s, %(task)s, %(lapses)s)
    """
    run_sql(insert, ballot=ballot_id, person=person, task=task, lapses=lapses)
    update = "UPDATE goldstd_ballot SET claimed = claimed + 1, lot = %(lot)s WHERE id = %(ballot)s"
    run_sql(update, ballot=ballot_id, lot=draw_lot())


def use_promise(person: int, task: str) -> int | None:
    """Delete their first promise that can be kept, and give its ballot."""
    query = f"""
        DELETE FROM goldstd_promise WHERE id = (
          SELECT p.id FROM goldstd_promise p JOIN goldstd_ballot b ON b.id = p.ballot_id
          WHERE p.participant_id = %(person)s AND p.task = %(task)s AND b.taken < b.seats
            AND {_SUITS_PERSON} ORDER BY p.id LIMIT 1)
        RETURNING ballot_id
    """
    rows = run_sql(query, person=person, task=task)
    return rows[0]["ballot_id"] if rows else None


def renew_promises(person: int, task: str, lapses: datetime, if_before: datetime) -> None:
    update = """
        UPDATE goldstd_promise SET lapses = %(lapses)s
        WHERE participant_id = %(person)s AND task = %(task)s AND lapses < %(if_before)s
    """
    run_sql(update, person=person, task=task, lapses=lapses, if_before=if_before)


def take_seat(
    ballot_id: int, person: int, task: str, now: datetime, ends: datetime, *, was_promised: bool
) -> Shown:
    """Add an assignment, whose lease `ends`."""
    update = """
        UPDATE goldstd_ballot SET taken = taken + 1, claimed = claimed + %(claim)s, lot = %(lot)s
        WHERE id = %(ballot)s RETURNING words
    """
    [ballot] = run_sql(update, ballot=ballot_id, claim=0 if was_promised else 1, lot=draw_lot())
    insert = """
        INSERT INTO goldstd_assignment
          (ballot_id, participant_id, task, state, secret, shown, lease_ends)
        VALUES (%(ballot)s, %(person)s, %(task)s, 'open', %(secret)s, %(now)s, %(ends)s)
        RETURNING id, secret
    """
    [assignment] = run_sql(
        insert, ballot=ballot_id, person=person, task=task, secret=new_secret(), now=now, ends=ends
    )
    return Shown(**assignment, words=_list(ballot["words"]))


def held_seat(study_id: int, person: int, task: str, idle_since: datetime) -> HeldSeat | None:
    """A seat that the person could take but for someone's lease: an idle one, if there is any."""
    query = f"""
        SELECT held.id AS assignment_id, held.shown < %(idle_since)s AND NOT EXISTS (
          SELECT 1 FROM goldstd_answer WHERE participant_id = held.participant_id) AS is_idle
        FROM goldstd_assignment held JOIN goldstd_ballot b ON b.id = held.ballot_id
        WHERE held.lease_ends IS NOT NULL AND b.study_id = %(study)s AND b.task = %(task)s
          AND b.answered < b.seats AND {_SUITS_PERSON}
        ORDER BY is_idle DESC, held.shown LIMIT 1
    """
    rows = run_sql(query, study=study_id, person=person, task=task, idle_since=idle_since)
    return HeldSeat(**rows[0]) if rows else None


# Storing an answer


class ToAnswer(NamedTuple):
    id: int
    participant_id: int
    task: str
    shown: datetime
    ballot_id: int
    pool: list[str]
    seat_left: bool
    excluded: bool
    keywords_per_answer: int
    simulated: bool
    language: Language
    earlier: list[str] | None
    """The keywords that it has been answered with already."""


def to_answer(person: int, assignment_id: int) -> ToAnswer | None:
    if assignment_id >= 2**63:
        return None
    query = """
        SELECT a.id, a.participant_id, a.task, a.shown, a.ballot_id, b.words AS pool, p.excluded,
          b.answered < b.seats AS seat_left,
          s.keywords_per_answer, s.simulated, s.language_tag, s.normaliser,
          (SELECT keywords FROM goldstd_answer WHERE assignment_id = a.id) AS earlier
        FROM goldstd_assignment a
        JOIN goldstd_ballot b ON b.id = a.ballot_id
        JOIN goldstd_participant p ON p.id = a.participant_id
        JOIN goldstd_study s ON s.id = b.study_id
        WHERE a.id = %(assignment)s AND a.participant_id = %(person)s
    """
    rows = run_sql(query, person=person, assignment=assignment_id)
    for row in rows:
        row["shown"] = row["shown"].replace(tzinfo=row["shown"].tzinfo or UTC)
        row["language"] = get_language(row.pop("language_tag"), row.pop("normaliser"))
        row["pool"] = _list(row["pool"])
        row["earlier"] = row["earlier"] and _list(row["earlier"])
    return ToAnswer(**rows[0]) if rows else None


def add_answer(
    asked: ToAnswer, status: str, keywords: list[str], typed: list[str] | None, *, pasted: bool
) -> None:
    now = timezone.now()
    run_sql(
        """
        INSERT INTO goldstd_answer (assignment_id, ballot_id, participant_id, status, keywords,
          typed, sent, seconds, pasted, imported, simulated)
        VALUES (%(assignment)s, %(ballot)s, %(person)s, %(status)s, %(keywords)s,
          %(typed)s, %(sent)s, %(seconds)s, %(pasted)s, FALSE, FALSE)
        """,
        assignment=asked.id,
        ballot=asked.ballot_id,
        person=asked.participant_id,
        status=status,
        keywords=json.dumps(keywords),
        typed=None if typed is None else json.dumps(typed),
        sent=now,
        seconds=(now - asked.shown).total_seconds(),
        pasted=pasted,
    )
    update = "UPDATE goldstd_assignment SET state = 'answered', lease_ends = NULL WHERE id = %(id)s"
    run_sql(update, id=asked.id)


def count_answer(enrolment_id: int, new_browser: str) -> int:
    """Gives how many the person has now sent on that link."""
    update = """
        UPDATE goldstd_enrolment SET answered = answered + 1, browsers = browsers || %(browser)s
        WHERE id = %(id)s RETURNING answered
    """
    return int(run_sql(update, id=enrolment_id, browser=new_browser)[0]["answered"])


def _list(stored: str | None) -> list[str]:
    return list(json.loads(stored or "[]"))
