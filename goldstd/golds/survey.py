"""One pass over all four golds: their sizes, their keywords, and what might be merged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from evaluation.matching import Edits
from goldstd.golds.derive import PAGE, golds_so_far
from goldstd.golds.edits import edits_of, top_words
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.stored import Contents, packed
from goldstd.golds.suggestions import Usage, suggest
from goldstd.models import Gold, Output, Run, Study


def survey(study: Study, progress: Callable[[str, int, int], None]) -> Contents:
    edits, total, done = edits_of(study), study.items.count(), 0
    sizes: dict[str, Counter[str]] = {gold: Counter() for gold in Gold.values}
    votes: dict[str, Counter[str]] = {gold: Counter() for gold in Gold.values}
    usage = Usage()
    # An item that is imported meanwhile may reach only some of the four. The table is then stale.
    by_item = zip(*(golds_so_far(study, gold, edits) for gold in Gold.values), strict=False)
    while page := [dict(zip(Gold.values, four, strict=True)) for four in islice(by_item, PAGE)]:
        proposed = _proposed(study, [four[Gold.ALT].item for four in page], edits)
        for four in page:
            for gold, derived in four.items():
                _count(sizes[gold], derived)
                votes[gold].update(derived.votes)
            words = {word for derived in four.values() for word in derived.votes}
            usage.add(words, four[Gold.INTUITION].votes.keys(), proposed[four[Gold.ALT].item])
        done += len(page)
        progress("Reading the golds", done, total)

    suggestions = suggest(usage)
    lines = (
        "\t".join(map(str, (word, images, *(votes[gold][word] for gold in Gold.values))))
        for word, images in sorted(usage.in_golds.items(), key=lambda pair: (-pair[1], pair[0]))
    )
    summary = {gold: _size(sizes[gold], len(votes[gold])) for gold in Gold.values}
    return summary, {"keywords": "\n".join(lines).encode(), "suggestions": packed(suggestions)}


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
