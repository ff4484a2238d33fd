"""Passes over all four golds: their sizes, their keywords, and what might be merged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from evaluation.matching import Edits
from goldstd.golds.derive import PAGE, golds_so_far
from goldstd.golds.edits import edits_of, top_words
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.stored import Contents, packed
from goldstd.golds.suggestions import Usage, suggest
from goldstd.models import Gold, Output, Run, Study

Progress = Callable[[str, int, int], None]


def survey(study: Study, progress: Progress) -> Contents:
    sizes: dict[str, Counter[str]] = {gold: Counter() for gold in Gold.values}
    votes: dict[str, Counter[str]] = {gold: Counter() for gold in Gold.values}
    images: Counter[str] = Counter()
    for page in _pages(study, edits_of(study), progress):
        for four in page:
            for gold, derived in four.items():
                _count(sizes[gold], derived)
                votes[gold].update(derived.votes)
            images.update(_words(four))
    lines = (
        "\t".join(map(str, (word, count, *(votes[gold][word] for gold in Gold.values))))
        for word, count in sorted(images.items(), key=lambda pair: (-pair[1], pair[0]))
    )
    summary = {gold: _size(sizes[gold], len(votes[gold])) for gold in Gold.values}
    return summary, {"keywords": "\n".join(lines).encode()}


def suggestions(study: Study, progress: Progress) -> Contents:
    edits, usage = edits_of(study), Usage()
    for page in _pages(study, edits, progress):
        proposed = _proposed(study, [four[Gold.INTUITION].item for four in page], edits)
        for four in page:
            typed = four[Gold.INTUITION]
            usage.add(_words(four), typed.votes.keys(), proposed[typed.item])
    return {}, {"pairs": packed(suggest(usage))}


def _pages(study: Study, edits: Edits, progress: Progress) -> Iterator[list[dict[str, ItemGold]]]:
    """Each item's four golds."""
    total, done = study.items.count(), 0
    # An item that is imported meanwhile may reach only some of the four. The table is then stale.
    by_item = zip(*(golds_so_far(study, gold, edits) for gold in Gold.values), strict=False)
    progress("Reading the golds", done, total)
    while page := [dict(zip(Gold.values, four, strict=True)) for four in islice(by_item, PAGE)]:
        yield page
        done += len(page)
        progress("Reading the golds", done, total)


def _words(four: dict[str, ItemGold]) -> set[str]:
    return {word for derived in four.values() for word in derived.votes}


def _proposed(study: Study, items: Sequence[int], edits: Edits) -> dict[int, set[str]]:
    words: dict[int, set[str]] = defaultdict(set)
    outputs = Output.objects.filter(item__in=items, run__state=Run.State.DONE, error="")
    for item, ranked in outputs.values_list("item", "words"):
        words[item].update(top_words(ranked, max(study.cutoffs), edits))
    return words


def _count(size: Counter[str], gold: ItemGold) -> None:
    if gold.full:
        size.update(items=1, keywords=len(gold.keywords), topping_up=int(gold.topping_up))
    else:
        size[gold.left_out or LeftOut.UNFILLED] += 1


def _size(size: Counter[str], distinct: int) -> dict[str, Any]:
    return {
        "items": size["items"],
        "keywords_per_item": size["keywords"] / size["items"] if size["items"] else None,
        "distinct_keywords": distinct,
        "topping_up": size["topping_up"],
        "left_out": {reason: size[reason] for reason in LeftOut.values if size[reason]},
    }
