"""Each item's gold, under the study's rule and edits (rule 7)."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice

from django.db.models import Q, QuerySet

from evaluation.matching import Edits
from goldstd.collect.ballots import items_not_held_back
from goldstd.database import in_pages
from goldstd.golds.answers import answer_golds
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.rules import check_suits, rule_of
from goldstd.golds.texts import store_text_golds, text_golds
from goldstd.golds.voting import Rule, counted_as, under_rule
from goldstd.jobs.execution import Progress
from goldstd.models import Answer, Ballot, Gold, Item, Output, Participant, Study, Task

PAGE = 400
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
    provisional: bool = False,
) -> Iterator[ItemGold]:
    """One for every item of the split, or of the study, in order of id. Check `left_out`.

    `rule` and `edits` default to the study's. A provisional gold also counts the answers to
    ballots that are not full. It only reads. Memory is bounded, except under Dawid-Skene.
    """
    rule = rule or rule_of(study, gold)
    check_suits(rule, gold)
    in_force = edits_of(study) if edits is None else edits
    unions = (
        union
        for page in _pages(study, gold, split)
        for union in _unions(study, page, gold, in_force, provisional=provisional)
    )
    return under_rule(unions, rule)


def golds_so_far(
    study: Study, gold: str, edits: Edits, progress: Progress
) -> Iterator[list[ItemGold]]:
    """For browsing, by the page: each gold as it is scored, or provisional until it is full."""
    if gold not in Task.values:
        store_text_golds(study, progress)
    pages = _pages(study, gold, None)
    unions = (union for page in pages for union in unions_so_far(study, page, gold, edits))
    golds = under_rule(unions, rule_of(study, gold))
    done, total = 0, study.items.count()
    while page := list(islice(golds, PAGE)):
        progress("Reading the golds", done, total)
        yield page
        done += len(page)


def unions_so_far(study: Study, items: Sequence[Item], gold: str, edits: Edits) -> list[ItemGold]:
    """The same for a few items, before any rule."""
    unions = {u.item: u for u in _unions(study, items, gold, edits, provisional=False)}
    if unfilled := [item for item in items if unions[item.pk].left_out == LeftOut.UNFILLED]:
        unions |= {u.item: u for u in _unions(study, unfilled, gold, edits, provisional=True)}
    return list(unions.values())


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
    for page in in_pages(items.only("study", "key", "split", "caption", "alt")):
        for text in (Gold.CAPTION, Gold.ALT):
            unused.difference_update(*(gold.votes for gold in text_golds(study, page, text, {})))
    return unused - {""}


def _pages(study: Study, gold: str, split: str | None) -> Iterator[list[Item]]:
    items = study.items.filter(split=split) if split else study.items.all()
    texts = () if gold in Task.values else ("caption", "alt")
    return in_pages(items.only("study", "key", "split", *texts), PAGE)


def _unions(
    study: Study, items: Sequence[Item], gold: str, edits: Edits, *, provisional: bool
) -> Iterator[ItemGold]:
    if gold in Task.values:
        golds = answer_golds(items, gold, edits, provisional=provisional)
    else:
        golds = text_golds(study, items, gold, edits)
    shown = items_not_held_back(study).filter(pk__in=[item.pk for item in items])
    kept = set(shown.values_list("pk", flat=True))
    return (
        g if g.item in kept else ItemGold(g.item, g.key, g.split, LeftOut.HELD_BACK) for g in golds
    )
