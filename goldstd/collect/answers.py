"""Checking answers, and storing them so that none is lost or doubled (rule 2)."""

import re
from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotator.text import Language, split_keywords
from goldstd.collect import sql
from goldstd.collect.assignments import status_of
from goldstd.collect.sql import recount
from goldstd.core.errors import Conflict, Refusal, is_storable
from goldstd.models import Task

LONGEST_KEYWORD = 80
MOST_ENTRIES = 2000


def typed_keywords(boxes: Sequence[str], wanted: int, language: Language) -> list[str]:
    """The keywords of an intuition answer, as typed: exactly so many distinct ones (rule 3)."""
    _check_text(boxes, longest=wanted * (LONGEST_KEYWORD + 2))
    first_spelling: dict[str, str] = {}
    for keyword in (keyword for box in boxes for keyword in split_keywords(box)):
        if len(keyword) > LONGEST_KEYWORD:
            message = _("“%(word)s…” is too long. A keyword can have %(most)s characters at most.")
            raise Refusal(message % {"word": keyword[:30], "most": LONGEST_KEYWORD})
        normal = language.normalise(keyword)
        if normal in first_spelling:
            message = _(
                "“%(first)s” and “%(second)s” count as the same keyword. Please change one of them."
            )
            raise Refusal(message % {"first": first_spelling[normal], "second": keyword})
        if normal:
            first_spelling[normal] = keyword
    if len(first_spelling) < wanted:
        for part in (part.strip() for box in boxes for part in re.split("[,;]", box)):
            if part and not language.normalise(part):
                message = _("“%(word)s” is not a word. Please replace it.")
                raise Refusal(message % {"word": part[:30]})
    if len(first_spelling) != wanted:
        message = ngettext(
            "Please give exactly %(number)s different keyword. You gave %(given)s.",
            "Please give exactly %(number)s different keywords. You gave %(given)s.",
            wanted,
        )
        if len(first_spelling) > wanted:
            message += " " + _("A comma starts a new keyword.")
        raise Refusal(message % {"number": wanted, "given": len(first_spelling)})
    return list(first_spelling.values())


def ticked_keywords(ticks: Sequence[str], pool: Collection[str], language: Language) -> list[str]:
    """The keywords of a context answer, each once. No ticks is "none of these" (rule 4)."""
    _check_text(ticks, longest=1000)
    for tick in ticks:
        if tick not in pool and language.normalise(tick) not in pool:
            raise Refusal(_("“%(word)s” is not one of the candidates.") % {"word": tick})
    return list(dict.fromkeys(ticks))


def _check_text(entries: Sequence[str], longest: int) -> None:
    if len(entries) > MOST_ENTRIES or any(len(entry) > longest for entry in entries):
        message = _("That is too much text. A keyword can have %(most)s characters at most.")
        raise Refusal(message % {"most": LONGEST_KEYWORD})
    if not is_storable("".join(entries)):
        raise Refusal(_("A keyword holds something that is not a character of text. Retype it."))


class NoSuchAssignment(Refusal):
    def __init__(self) -> None:
        super().__init__(_("You have no such assignment."))


def store_answer(
    participant_id: int, task: str, assignment_id: int, sent: Sequence[str], pasted: bool = False
) -> bool:
    """Inside a `study_transaction`. False if this very answer was already stored.

    Raises `Conflict` for a different second answer, and `Refusal` for an invalid one. Neither
    the lease nor the state of the task matters: it is paid work, so a late answer is kept.
    """
    asked = sql.to_answer(participant_id, assignment_id)
    if not asked or asked.task != task:
        raise NoSuchAssignment
    if task == Task.INTUITION:
        keywords = typed_keywords(sent, asked.keywords_per_answer, asked.language)
    else:
        keywords = ticked_keywords(sent, set(asked.pool), asked.language)
    if asked.earlier is not None:
        if sorted(asked.earlier) != sorted(keywords):
            raise Conflict(_("This image already has your answer, and that one stands."))
        return False
    if asked.simulated:
        raise Refusal(_("This study is a demonstration, and takes no participants."))

    status = status_of(excluded=asked.excluded, seat_left=asked.seat_left)
    typed = None if list(sent) == keywords else list(sent)
    sql.add_answer(asked, status, keywords, typed, pasted=pasted)
    recount(asked.ballot_id)
    return True
