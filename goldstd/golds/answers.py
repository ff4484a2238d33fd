"""Reading people's answers for a gold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evaluation.matching import Edits
from goldstd.collect.ballots import in_use
from goldstd.golds.item_gold import ItemGold
from goldstd.golds.voting import RawAnswer, RawBallot, gold_from_answers
from goldstd.models import Answer, Ballot, Item, Task


def answer_golds(
    items: Sequence[Item], task: str, edits: Edits, *, provisional: bool
) -> Iterator[ItemGold]:
    rounds = _rounds_by_item(items, task)
    for item in items:
        yield gold_from_answers(
            item.pk, item.key, item.split, rounds[item.pk], edits, provisional=provisional
        )


def _rounds_by_item(items: Sequence[Item], task: str) -> dict[int, list[RawBallot]]:
    has_pool = task == Task.CONTEXT
    by_item: dict[int, list[RawBallot]] = defaultdict(list)
    answers: dict[int, list[RawAnswer]] = defaultdict(list)
    ballots = in_use(Ballot.objects.filter(item__in=[item.pk for item in items], task=task))
    columns = ("pk", "item", "round", "seats", "words")
    for pk, item, number, seats, words in ballots.order_by("round").values_list(*columns):
        by_item[item].append(RawBallot(number, seats, words if has_pool else None, answers[pk]))

    counted = Answer.objects.filter(ballot__in=list(answers), status=Answer.Status.COUNTED)
    columns = ("ballot", "participant", "keywords", "shown_words", "description")
    for ballot, person, typed, shown, description in counted.order_by("pk").values_list(*columns):
        answers[ballot].append(
            RawAnswer(person, typed, shown if has_pool else None, bool(description))
        )
    return by_item
