"""Each item's gold, under the study's rule and edits (rule 7)."""

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace

from evaluation.answers import Ticks
from evaluation.matching import Edits
from goldstd.database import in_pages
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.people import people_golds
from goldstd.golds.rules import UNION, Rule, check_suits, rule_of
from goldstd.golds.texts import text_golds
from goldstd.models import Item, Study, Task

PAGE = 400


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
    ballots that are not full. Memory is bounded, except under Dawid-Skene.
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


def golds_so_far(study: Study, gold: str, edits: Edits) -> Iterator[ItemGold]:
    """For browsing: an item's gold as it is scored, or its provisional one until it is full."""
    pages = _pages(study, gold, None)
    unions = (union for page in pages for union in unions_so_far(study, page, gold, edits))
    return under_rule(unions, rule_of(study, gold))


def unions_so_far(study: Study, items: Sequence[Item], gold: str, edits: Edits) -> list[ItemGold]:
    """The same for a few items, before any rule."""
    unions = {u.item: u for u in _unions(study, items, gold, edits, provisional=False)}
    if unfilled := [item for item in items if unions[item.pk].left_out == LeftOut.UNFILLED]:
        unions |= {u.item: u for u in _unions(study, unfilled, gold, edits, provisional=True)}
    return list(unions.values())


def under_rule(golds: Iterable[ItemGold], rule: Rule) -> Iterator[ItemGold]:
    """The same golds under another rule, without reading the answers again."""
    if rule.dawid_skene:
        yield from _weighed(list(golds))
        return
    for gold in golds:
        if rule == UNION:
            yield gold if gold.keywords is gold.votes else replace(gold, keywords=gold.votes)
        else:
            yield keeping(gold, {word for word, n in gold.votes.items() if n >= rule.votes})


def keeping(gold: ItemGold, words: Collection[str]) -> ItemGold:
    return replace(gold, keywords={word: n for word, n in gold.votes.items() if word in words})


def _pages(study: Study, gold: str, split: str | None) -> Iterator[list[Item]]:
    items = study.items.filter(split=split) if split else study.items.all()
    texts = () if gold in Task.values else ("caption", "alt")
    return in_pages(items.only("study", "key", "split", *texts), PAGE)


def _unions(
    study: Study, items: Sequence[Item], gold: str, edits: Edits, *, provisional: bool
) -> Iterator[ItemGold]:
    if gold in Task.values:
        return people_golds(items, gold, edits, provisional=provisional)
    return text_golds(study, items, gold, edits)


def _weighed(golds: list[ItemGold]) -> Iterator[ItemGold]:
    """People are weighed within each split, so test answers never shape training labels."""
    from evaluation.gold import dawid_skene  # It loads scipy, which no page needs.

    kept: dict[int, Set[str]] = {}
    for split in {gold.split for gold in golds}:
        answered = [gold for gold in golds if gold.split == split and not gold.left_out]
        full = [gold for gold in answered if gold.full]
        # Full items are weighed last and by themselves: unfinished ones must not move their gold.
        for together in [full] if len(full) == len(answered) else [answered, full]:
            verdicts = dawid_skene([_ticks(gold) for gold in together])
            kept |= {gold.item: words for gold, words in zip(together, verdicts, strict=True)}
    return (keeping(gold, kept.get(gold.item, ())) for gold in golds)


def _ticks(gold: ItemGold) -> list[Ticks]:
    """Where the pool is not known, a person is taken to have seen what their round ticked."""
    ticks = []
    for votes in gold.rounds:
        ticked = frozenset[str]().union(*(vote.ticked for vote in votes))
        ticks += [Ticks(v.person, ticked if v.shown is None else v.shown, v.ticked) for v in votes]
    return ticks
