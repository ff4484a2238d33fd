"""Handing out ballots (rules 1, 3 and 4), and counting their seats."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from goldstd.collect import sql
from goldstd.collect.sql import recount
from goldstd.core.database import study_transaction
from goldstd.models import Answer, Assignment, Participant, Promise

_BALLOTS_A_QUERY = 500
IDLE_AFTER = timedelta(minutes=3)
"""From then on, someone who has answered nothing at all gives way to a person with no other seat
to take, so that a flood of joins stops nobody for long."""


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


def find_assignment(participant_id: int, task: str, assignment_id: int) -> Handout | None:
    """One of their own assignments, answered or not."""
    theirs = Assignment.objects.filter(pk=assignment_id, participant=participant_id, task=task)
    if not (found := theirs.select_related("ballot").first()):
        return None
    return _handout(task, sql.Shown(found.pk, found.secret, found.ballot.words or []))


def skip(participant: Participant, assignment_id: int) -> None:
    """Give up an open assignment. They are not shown its picture again."""
    with study_transaction(participant.study_id, changes_results=False):
        still_open = participant.assignments.filter(pk=assignment_id, state=Assignment.State.OPEN)
        if assignment := still_open.first():
            still_open.update(state=Assignment.State.SKIPPED, lease_ends=None)
            recount(assignment.ballot_id)


def seats_may_come_free(study_id: int, participant_id: int, task: str) -> bool:
    """Whether someone who got nothing might get a seat by waiting for a lease to run out."""
    return sql.held_seat(study_id, participant_id, task, timezone.now()) is not None


def shuffled(words: list[str], secret: str) -> list[str]:
    """A pool in an order of one assignment's own, which a reload does not change."""
    return random.Random(secret).sample(words, len(words)) if words else []


def _open_assignment(participant_id: int, task: str) -> Handout | None:
    shown = sql.open_assignment(participant_id, task)
    if shown and not shown.offered:
        held_back = Assignment.objects.filter(pk=shown.id, ballot__item__held_back=True)
        if assignment := held_back.first():
            skip(assignment.participant, shown.id)
            return None
    return _handout(task, shown) if shown else None


def _handout(task: str, shown: sql.Shown) -> Handout:
    return Handout(shown.id, task, shown.secret, shuffled(shown.words, shown.secret))


def _hand_out(
    study_id: int, participant_id: int, task: str, images_left: int | None
) -> Handout | None:
    minutes = sql.lease_minutes(participant_id)
    if minutes is None or (images_left is not None and images_left <= 0):
        return None
    now = timezone.now()
    ends = now + timedelta(minutes=minutes)
    person = (study_id, participant_id, task)
    ballot_id = promised = images_left and sql.use_promise(participant_id, task)
    if promised:
        # Only when they have aged a little: most people ask again within seconds.
        sql.renew_promises(participant_id, task, ends, if_before=ends - timedelta(seconds=10))
    else:
        share = sql.least_claimed(*person, images_left or 1, unpromised=bool(images_left))
        # Someone who is slow keeps their seat and their share until another would go short.
        if len(share) < (images_left or 1) and free_lapsed(study_id):
            return _hand_out(*person, images_left)
        ballot_id = _deal(share, participant_id, task, ends) if share else _any_seat(*person)
    if not ballot_id:
        return None
    # The study is locked. Were it not, the constraint on `taken` would refuse a seat too many.
    shown = sql.take_seat(ballot_id, participant_id, task, now, ends, was_promised=bool(promised))
    return _handout(task, shown)


def _deal(share: list[int], participant_id: int, task: str, lapses: datetime) -> int:
    """The first of the least claimed ballots. The rest of a set number are promised to them.

    Choosing one image at a time, the last seats often end up on ballots that the last people have
    already answered, and the places bought fall short. Dealing whole shares makes people who work
    at once fill the study exactly as if they had come one by one. Since a promise holds no seat,
    someone who leaves keeps nobody waiting.
    """
    for ballot_id in share[1:]:
        sql.promise(ballot_id, participant_id, task, lapses)
    return share[0]


def _any_seat(study_id: int, participant_id: int, task: str) -> int | None:
    """One that is promised to someone else, or else held by someone idle."""
    person = (study_id, participant_id, task)
    while not (any_seat := sql.least_claimed(*person, 1, unpromised=False)):
        held = sql.held_seat(*person, idle_since=timezone.now() - IDLE_AFTER)
        if not (held and held.is_idle):
            return None
        free(Assignment.objects.filter(pk=held.assignment_id))
    return any_seat[0]


# A ballot's counts, worked out afresh. Call these inside `study_transaction`.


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


def let_go(participant: Participant | int, task: str | None = None) -> None:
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
