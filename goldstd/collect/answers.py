"""Checking answers, and storing them so that none is lost or doubled (rule 2)."""

import re
from collections.abc import Collection, Sequence

from django.utils import timezone

from annotator.text import normalise, split_keywords
from goldstd.collect import sql
from goldstd.collect.assignments import recount, status_of
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal, check_storable
from goldstd.core.wording import counted
from goldstd.models import Task

LONGEST_KEYWORD = 80
MOST_ENTRIES = 2000


def typed_keywords(boxes: Sequence[str], wanted: int) -> list[str]:
    """The keywords of an intuition answer, as typed: exactly so many distinct ones (rule 3)."""
    _check_text(boxes, longest=wanted * (LONGEST_KEYWORD + 2))
    first_spelling: dict[str, str] = {}
    for keyword in (keyword for box in boxes for keyword in split_keywords(box)):
        if len(keyword) > LONGEST_KEYWORD:
            raise Refusal(
                f"“{keyword[:30]}…” is too long. "
                f"A keyword can have {LONGEST_KEYWORD} characters at most."
            )
        normal = normalise(keyword)
        if normal in first_spelling:
            raise Refusal(
                f"“{first_spelling[normal]}” and “{keyword}” count as the same keyword. "
                "Please change one of them."
            )
        first_spelling[normal] = keyword
    if len(first_spelling) < wanted:
        for part in (part.strip() for box in boxes for part in re.split("[,;]", box)):
            if part and not normalise(part):
                raise Refusal(f"“{part[:30]}” is not a word. Please replace it.")
    if len(first_spelling) != wanted:
        commas = " A comma starts a new keyword." if len(first_spelling) > wanted else ""
        raise Refusal(
            f"Please give exactly {counted(wanted, 'different keyword')}. "
            f"You gave {len(first_spelling)}.{commas}"
        )
    return list(first_spelling.values())


def ticked_keywords(ticks: Sequence[str], pool: Collection[str]) -> list[str]:
    """The keywords of a context answer, each once. No ticks is "none of these" (rule 4)."""
    _check_text(ticks, longest=1000)
    for tick in ticks:
        if tick not in pool and normalise(tick) not in pool:
            raise Refusal(f"“{tick}” is not one of the candidates.")
    return list(dict.fromkeys(ticks))


def _check_text(entries: Sequence[str], longest: int) -> None:
    if len(entries) > MOST_ENTRIES or any(len(entry) > longest for entry in entries):
        raise Refusal(f"That is too much text. A keyword can have {LONGEST_KEYWORD} characters.")
    check_storable("".join(entries), "A keyword")


class NoSuchAssignment(Refusal):
    def __init__(self) -> None:
        super().__init__("You have no such assignment.")


def submit(study_id: int, participant_id: int, assignment_id: int, sent: Sequence[str]) -> bool:
    """Commit an answer. False if this very answer was already stored.

    Raises `Conflict` for a different second answer, and `Refusal` for an invalid one. Neither
    the lease nor the state of the task matters: it is paid work, so a late answer is kept.
    """
    with study_transaction(study_id):
        return store_answer(participant_id, assignment_id, sent)


def store_answer(
    participant_id: int,
    assignment_id: int,
    sent: Sequence[str],
    only_task: str | None = None,
    *,
    pasted: bool = False,
) -> bool:
    """`submit`, for a caller that has more to write in the same `study_transaction`."""
    asked = sql.to_answer(participant_id, assignment_id)
    if not asked or only_task not in (None, asked.task):
        raise NoSuchAssignment
    if asked.task == Task.INTUITION:
        keywords = typed_keywords(sent, asked.keywords_per_answer)
    else:
        keywords = ticked_keywords(sent, set(asked.pool))
    if asked.earlier is not None:
        if sorted(asked.earlier) != sorted(keywords):
            raise Conflict("This image already has your answer, and that one stands.")
        return False
    if asked.simulated:
        raise Refusal("This study holds simulated answers, so it takes no real ones.")

    now = timezone.now()
    sql.add_answer(
        assignment_id,
        asked.ballot_id,
        participant_id,
        status=status_of(excluded=asked.excluded, seat_left=asked.seat_left),
        keywords=keywords,
        typed=None if list(sent) == keywords else list(sent),
        sent=now,
        seconds=(now - asked.shown).total_seconds(),
        pasted=pasted,
    )
    recount(asked.ballot_id)
    return True
