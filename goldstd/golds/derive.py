"""Each item's gold, under the study's rule and edits (rule 7)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set

from django.db.models import Q, QuerySet

from evaluation.matching import Edits
from goldstd.collect.ballots import in_use, items_not_held_back
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.rules import check_suits, rule_of
from goldstd.golds.texts import text_golds
from goldstd.golds.voting import (
    RawAnswer,
    RawBallot,
    Rule,
    counted_as,
    gold_from_answers,
    under_rule,
)
from goldstd.models import Answer, Ballot, Gold, Item, Output, Participant, Study, Task

_ASKED = Participant.objects.filter(Q(withdrawn=True) | Q(withdrawal_request__isnull=False))
WITHDRAWN = Participant.objects.filter(Q(pk__in=_ASKED) | Q(undone_for__in=_ASKED))
"""Confirmed by the researcher or not, and with the holders of their undone answers. A subquery."""


def item_golds(
    study: Study,
    gold: str,
    split: str | None = None,
    *,
    rule: Rule | None = None,
    edits: Edits | None = None,
    provisional: bool | None = False,
) -> Iterator[ItemGold]:
    """One for every item of the split, or of the study, in order of id. Check `left_out`.

    `rule` and `edits` default to the study's. `gold_from_answers` explains `provisional`.
    """
    rule = rule or rule_of(study, gold)
    check_suits(rule, gold)
    items = study.items.filter(split=split) if split else study.items.all()
    in_force = edits_of(study) if edits is None else edits
    return under_rule(unions(study, items, gold, in_force, provisional=provisional), rule)


def unions(
    study: Study, items: QuerySet[Item], gold: str, edits: Edits, *, provisional: bool | None
) -> Iterator[ItemGold]:
    """The golds of these items before any rule."""
    if gold in Task.values:
        ballots = _ballots_by_item(items, gold)
        golds: Iterable[ItemGold] = (
            gold_from_answers(pk, key, split, ballots[pk], edits, provisional=provisional)
            for pk, key, split in items.order_by("pk").values_list("pk", "key", "split")
        )
    else:
        golds = text_golds(study, items, gold, edits)
    shown = set(items_not_held_back(study).filter(pk__in=items).values_list("pk", flat=True))
    for g in golds:
        yield g if g.item in shown else ItemGold(g.item, g.key, g.split, LeftOut.HELD_BACK)


def _ballots_by_item(items: QuerySet[Item], task: str) -> dict[int, list[RawBallot]]:
    has_pool = task == Task.CONTEXT
    by_item: dict[int, list[RawBallot]] = defaultdict(list)
    answers: dict[int, list[RawAnswer]] = defaultdict(list)
    ballots = Ballot.objects.filter(item__in=items, task=task)
    rows = in_use(ballots).order_by("round").values_list("pk", "item", "round", "seats", "words")
    for pk, item, number, seats, words in rows:
        by_item[item].append(RawBallot(number, seats, words if has_pool else None, answers[pk]))

    counted = Answer.objects.filter(ballot__in=ballots, status=Answer.Status.COUNTED).order_by("pk")
    columns = ("ballot", "participant", "keywords", "shown_words", "description", "imported")
    for ballot, person, typed, shown, description, imported in counted.values_list(*columns):
        pool = shown if has_pool else None
        answers[ballot].append(RawAnswer(person, typed, pool, bool(description), imported))
    return by_item


def anyone_left(study: Study) -> bool:
    return study.erasures.exists() or WITHDRAWN.filter(study=study).exists()


def edits_in_use(study: Study, edits: Edits) -> dict[str, str | None]:
    """Those that may go out (rule 18): an edit outlives the answer that had its word."""
    unused = unused_words(study, edits, items_not_held_back(study))
    return {word: into for word, into in edits.items() if word not in unused}


def unused_edits(study: Study, among: Set[str] | None = None) -> list[int]:
    """The log's rows that name an unused word, unless a word in use is merged by way of them."""
    log = list(study.gold_edits.all())
    named = {word for edit in log for word in (edit.word, edit.into)}
    unused = unused_words(study, named if among is None else named & among, study.items.all())
    while reached := unused & {e.into for e in log if not e.undone and e.word not in unused}:
        unused -= reached
    return [edit.pk for edit in log if unused & {edit.word, edit.into}]


def unused_words(study: Study, words: Iterable[str], items: QuerySet[Item]) -> set[str]:
    """Those that no answer, pool, run or text of the items has. Empty if nothing is kept out."""
    keeps_out = anyone_left(study) or items.count() < study.items.count()
    if not keeps_out or not (unused := set(words)):
        return set()
    answers = Answer.objects.filter(ballot__item__in=items).exclude(participant__in=WITHDRAWN)
    for typed, shown in answers.values_list("keywords", "shown_words").iterator():
        unused -= counted_as([*typed, *(shown or [])], {})
    for table in (Ballot, Output):
        for given in (
            table.objects.filter(item__in=items).values_list("words", flat=True).iterator()
        ):
            unused.difference_update(given or [])
    for text in (Gold.CAPTION, Gold.ALT):
        unused.difference_update(*(gold.votes for gold in text_golds(study, items, text, {})))
    return unused - {""}
