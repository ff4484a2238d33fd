"""A few questions for participants about themselves, and what may be told of their replies."""

from collections import Counter
from typing import TypedDict

from goldstd.models import Answer, Study

SMALLEST_GROUP = 5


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
        if counts and 0 < everyone - sum(counts.values()) < SMALLEST_GROUP:
            del counts[min(counts, key=chosen.__getitem__)]
        if counts:
            others = everyone - sum(counts.values())
            found.append(ChoiceCounts(question=question.text, counts=counts, others=others))
    return found
