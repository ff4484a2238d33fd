"""Golds from people's answers, before any gold rule."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from annotator.text import normalise
from evaluation.answers import edited
from evaluation.matching import Edits
from goldstd.golds.item_gold import ItemGold, LeftOut, Vote
from goldstd.models import Answer, Ballot, Item, Task

_normal = lru_cache(maxsize=100_000)(normalise)


@dataclass
class _Round:
    number: int
    seats: int
    pool: frozenset[str] | None
    votes: list[Vote] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        # Not `Ballot.answered`, which may have moved between the two queries.
        return len(self.votes) >= self.seats


def people_golds(
    items: Sequence[Item], task: str, edits: Edits, *, provisional: bool
) -> Iterator[ItemGold]:
    def keywords(typed: Iterable[str]) -> frozenset[str]:
        return edited(filter(None, map(_normal, typed)), edits)

    rounds = _rounds_by_item(items, task, keywords)
    return (_gold(item, rounds[item.pk], provisional) for item in items)


def _rounds_by_item(
    items: Sequence[Item], task: str, keywords: Callable[[Iterable[str]], frozenset[str]]
) -> dict[int, list[_Round]]:
    by_item: dict[int, list[_Round]] = defaultdict(list)
    by_ballot = {}
    ballots = Ballot.objects.filter(item__in=[item.pk for item in items], task=task)
    columns = ("pk", "item", "round", "seats", "words")
    for pk, item, number, seats, words in ballots.order_by("round").values_list(*columns):
        pool = keywords(words) if task == Task.CONTEXT and words is not None else None
        by_ballot[pk] = _Round(number, seats, pool)
        by_item[item].append(by_ballot[pk])

    counted = Answer.objects.filter(ballot__in=list(by_ballot), status=Answer.Status.COUNTED)
    rows = counted.order_by("pk").values_list("ballot", "participant", "keywords", "shown_words")
    for ballot, person, typed, shown_words in rows:
        round_, ticked = by_ballot[ballot], keywords(typed)
        shown = round_.pool
        if task == Task.CONTEXT and shown_words is not None:
            shown = keywords(shown_words)
        if shown is not None and not ticked <= shown:
            shown |= ticked
        round_.votes.append(Vote(person, round_.number, ticked, shown))
    return by_item


def _gold(item: Item, rounds: list[_Round], provisional: bool) -> ItemGold:
    """A top-up counts once it is full. Until then its words are unjudged, as they were before."""
    if not any(round_.votes for round_ in rounds):
        reason = LeftOut.UNANSWERED if rounds else LeftOut.NOT_ASKED
        return ItemGold(item.pk, item.key, item.split, reason)
    if not rounds[0].is_full and not provisional:
        return ItemGold(item.pk, item.key, item.split, LeftOut.UNFILLED)

    answers = [vote for round_ in rounds if provisional or round_.is_full for vote in round_.votes]
    # After a merge, someone who answered two rounds may have ticked the same keyword in both.
    by_person: dict[int, set[str]] = defaultdict(set)
    for answer in answers:
        by_person[answer.person] |= answer.ticked
    counts = Counter(word for words in by_person.values() for word in words)
    votes = dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
    shown = [answer.shown for answer in answers if answer.shown is not None]
    return ItemGold(
        item.pk,
        item.key,
        item.split,
        full=rounds[0].is_full,
        topping_up=not all(round_.is_full for round_ in rounds[1:]),
        keywords=votes,
        votes=votes,
        answers=tuple(answers),
        judged=frozenset[str]().union(*set(shown)) if len(shown) == len(answers) else None,
    )
