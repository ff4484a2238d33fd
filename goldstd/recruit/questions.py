"""A few questions for participants about themselves, and what may be told of their replies."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from django.db.models import QuerySet

from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict, Refusal, made_storable
from goldstd.core.options import filled, option
from goldstd.files.tables import csv_text
from goldstd.golds.derive import WITHDRAWN
from goldstd.models import Answer, Assignment, Participant, Question, QuestionReply, Study
from goldstd.recruit.people import standing
from goldstd.recruit.visits import Visit

LONGEST_REPLY = 200
SMALLEST_GROUP = 5

_CHOICE_MARK = re.compile(r"[-–*•]\s*")


@dataclass(frozen=True)
class Wording:
    text: str = option(longest=300)
    choices: Sequence[str] = option((), "None for a short text.", most=100, longest=LONGEST_REPLY)


@dataclass(frozen=True)
class Questionnaire:
    questions: Sequence[Wording] = option(most=10)


def asked_in(study_id: int) -> QuerySet[Question]:
    return Question.objects.filter(study=study_id).exclude(place=None)


def as_lines(study: Study) -> str:
    """A line for each question, and under it a line with a dash for each choice."""
    return "\n\n".join("\n- ".join([each.text, *each.choices]) for each in asked_in(study.pk))


def from_lines(text: str) -> Questionnaire:
    found: list[dict[str, Any]] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if found and (mark := _CHOICE_MARK.match(line)):
            found[-1]["choices"].append(line[mark.end() :])
        else:
            found.append({"text": line, "choices": []})
    return filled(Questionnaire, {"questions": found})


def replace_questions(study: Study, given: Questionnaire) -> None:
    """Ask these from now on. One that is left out or reworded keeps its replies and its wording."""
    wanted = {_tidy(each.text): [*map(_tidy, each.choices)] for each in given.questions}
    if len(wanted) < len(given.questions):
        raise Refusal("A question is there twice.")
    for text, choices in wanted.items():
        if _CHOICE_MARK.match(text):
            raise Refusal(f"“{text}” looks like a choice. Put its question above it.")
        if len(set(choices) - {""}) < len(choices):
            raise Refusal(f"“{text}” has an empty choice, or the same one twice.")
    with study_transaction(study.pk, changes_results=False):
        study.questions.update(place=None)
        for place, (text, choices) in enumerate(wanted.items()):
            study.questions.update_or_create(text=text, choices=choices, defaults={"place": place})


def _tidy(text: str) -> str:
    return " ".join(made_storable(text).split())


def due_questions(visit: Visit) -> list[Question]:
    """None once they were asked, by any link, and none while an image's clock is running."""
    person = visit.participant_id
    is_working = Assignment.objects.filter(participant=person, state=Assignment.State.OPEN)
    replied = QuestionReply.objects.filter(participant=person)
    if visit.answered or visit.excluded or replied.exists() or is_working.exists():
        return []
    return list(asked_in(visit.study_id))


def store_replies(visit: Visit, sent: Mapping[str, object]) -> None:
    """`sent` is by a question's id, which may have been retired since their page was drawn."""
    known = {str(each.pk): each for each in Question.objects.filter(study=visit.study_id)}
    sent = sent or {str(each.pk): "" for each in asked_in(visit.study_id)}
    texts = {}
    for key, text in sent.items():
        if not (question := known.get(key)):
            raise Refusal(f"There is no question {key[:20]!a}.")
        if not isinstance(text, str) or len(text) > LONGEST_REPLY:
            raise Refusal(f"A reply is a text of at most {LONGEST_REPLY} characters.")
        texts[question.pk] = _tidy(text)
        if question.choices and texts[question.pk] not in ["", *question.choices]:
            raise Refusal(f"The reply to question {key} is none of its choices.")
    theirs = QuestionReply.objects.filter(participant=visit.participant_id)
    with study_transaction(visit.study_id, changes_results=False):
        if not Participant.objects.filter(pk=visit.participant_id, excluded=False).exists():
            raise Conflict("Their part in the study has ended, so nothing was stored.")
        if not (stored := dict(theirs.values_list("question", "text"))):
            for pk, text in texts.items():
                theirs.create(question_id=pk, participant_id=visit.participant_id, text=text)
        elif stored != texts:
            raise Conflict("They have replied already, and those replies stand.")


def replies_in(study: Study) -> QuerySet[QuestionReply]:
    """Of everyone who has not withdrawn, by pseudonym."""
    kept = QuestionReply.objects.filter(question__study=study).exclude(participant__in=WITHDRAWN)
    about = ("question", "participant__withdrawal_request")
    return kept.select_related(*about).order_by("participant__pseudonym", "question")


def replies_as_csv(study: Study) -> str:
    """With a byte-order mark, so that Excel reads any script."""
    rows = []
    for reply in replies_in(study):
        person, question = reply.participant, reply.question
        rows.append((person.pseudonym, standing(person), question.pk, question.text, reply.text))
    columns = ("participant", "standing", "question_id", "question", "reply")
    return "\ufeff" + csv_text(columns, rows)


class ChoiceCounts(TypedDict):
    question: str
    counts: dict[str, int]
    others: int
    """Everyone else: those who did not reply or were not asked, and those of joined groups."""


def choice_counts(study: Study) -> list[ChoiceCounts]:
    """What a release may say of the people with a counted answer. No number is from 1 to 4.

    Each question's numbers add up to all those people, so subtraction tells nothing more. Which
    choices were joined is not said, and a question with none left to name is left out.
    """
    counted = Answer.objects.filter(ballot__study=study, status=Answer.Status.COUNTED)
    people = counted.values("participant").distinct()
    everyone, found = people.count(), []
    for question in study.questions.all():
        chosen = Counter(each.text for each in question.replies.filter(participant__in=people))
        counts = {name: chosen[name] for name in question.choices if chosen[name] >= SMALLEST_GROUP}
        # How many were asked may be told by the consent's versions, or by another question.
        left = [whole - sum(counts.values()) for whole in (everyone, chosen.total())]
        if counts and any(0 < each < SMALLEST_GROUP for each in left):
            del counts[min(counts, key=chosen.__getitem__)]
        if counts:
            others = everyone - sum(counts.values())
            found.append(ChoiceCounts(question=question.text, counts=counts, others=others))
    return found
