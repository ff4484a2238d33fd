"""Comprehension and attention checks. Neither touches a ballot or an answer."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F

from annotator.text import normalise, split_keywords
from goldstd.database import study_transaction
from goldstd.errors import Refusal
from goldstd.models import Briefing, Enrolment
from goldstd.recruit.endings import finish
from goldstd.recruit.texts import wrong_answers
from goldstd.recruit.visits import Visit

COMPREHENSION_TRIES = 2

# Short, easy to spell, and in normal form.
_WORDS = (
    *("apple", "bridge", "candle", "garden", "hammer", "lemon", "mirror", "pencil"),
    *("rabbit", "river", "spoon", "table", "tiger", "train", "wheel", "window"),
)


@dataclass(frozen=True)
class AttentionCheck:
    """An explicit instruction to type or tick one word."""

    number: int
    word: str
    candidates: list[str]

    def is_passed_by(self, entries: Sequence[str]) -> bool:
        given = {normalise(keyword) for entry in entries for keyword in split_keywords(entry)}
        if not given:  # More likely a key pressed twice than an answer.
            raise Refusal("Please read the instruction, and answer before you go on.")
        return given == {self.word}


def attention_check(seed: int, number: int) -> AttentionCheck:
    draw = random.Random(f"{seed}/{number}")
    candidates = draw.sample(_WORDS, 12)
    return AttentionCheck(number, draw.choice(candidates), candidates)


def due_attention_check(visit: Visit) -> AttentionCheck | None:
    """The checks cut a person's images into equal parts."""
    if not visit.images or visit.checks_done >= visit.attention_checks:
        return None
    number = visit.checks_done + 1
    if visit.answered < number * visit.images // (visit.attention_checks + 1):
        return None
    return attention_check(visit.enrolment_id, number)


def answer_attention_check(visit: Visit, number: int, entries: Sequence[str]) -> None:
    """Only the first reply to the check that is due counts."""
    check = due_attention_check(visit)
    if not check or check.number != number or visit.outcome in Enrolment.FINAL:
        return
    tally = "checks_passed" if check.is_passed_by(entries) else "checks_failed"
    with study_transaction(visit.study_id, changes_results=False):
        theirs = Enrolment.objects.filter(pk=visit.enrolment_id)
        # The other half of a double click may have been counted first.
        theirs.filter(checks_passed=visit.checks_done - F("checks_failed")).update(
            **{tally: F(tally) + 1}
        )
        if theirs.filter(checks_failed__gte=F("failures_to_stop")).exists():
            finish(visit, Enrolment.Outcome.FAILED_ATTENTION)


def comprehension_options(briefing: Briefing, seed: int) -> list[str]:
    options = [briefing.right_answer, *wrong_answers(briefing)]
    return random.Random(seed).sample(options, len(options))


def is_understood(briefing: Briefing, choice: str) -> bool:
    if choice != briefing.right_answer and choice not in wrong_answers(briefing):
        raise Refusal("Please choose one of the answers.")
    return choice == briefing.right_answer


def finish_briefing(visit: Visit, briefing: Briefing, choice: str) -> None:
    """Let them start, if the link asks no question or this is its answer."""
    waiting = Enrolment.objects.filter(pk=visit.enrolment_id, briefed=False, outcome="")
    with study_transaction(visit.study_id, changes_results=False):
        if not visit.comprehension_check or is_understood(briefing, choice):
            waiting.update(briefed=True)
        elif enrolment := waiting.first():
            # Tries are told apart by what was chosen, so a double click uses only one.
            tried = sorted({*enrolment.wrong_choices, choice})
            waiting.update(wrong_choices=tried)
            if len(tried) >= COMPREHENSION_TRIES:
                finish(visit, Enrolment.Outcome.FAILED_COMPREHENSION)
