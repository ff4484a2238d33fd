"""Building a search index: for each word, its items, with their votes or ranks."""

from collections import defaultdict
from collections.abc import Iterable

from goldstd.database import in_pages
from goldstd.golds.derive import PAGE, golds_so_far
from goldstd.golds.edits import edits_of
from goldstd.golds.stored import Contents, packed
from goldstd.models import Output, Study
from goldstd.results.compare.tables import shard_key


def index_of_gold(study: Study, gold: str) -> Contents:
    golds = golds_so_far(study, gold, edits_of(study))
    return _index((word, item.item, n) for item in golds for word, n in item.keywords.items())


def index_of_run(study: Study, run: int) -> Contents:
    """As deep as the study's largest k. Edits are applied to the query instead."""
    outputs = Output.objects.filter(run=run, error="").only("item", "words")
    return _index(
        (word, output.item_id, rank)
        for page in in_pages(outputs, PAGE)
        for output in page
        for rank, word in enumerate(output.words[: max(study.cutoffs)], start=1)
    )


def _index(postings: Iterable[tuple[str, int, int]]) -> Contents:
    by_word: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for word, item, number in postings:
        items, numbers = by_word[word]
        items.append(item)
        numbers.append(number)
    shards: dict[str, dict[str, object]] = defaultdict(dict)
    for word, lists in by_word.items():
        shards[shard_key(word)][word] = lists
    return {"words": len(by_word)}, {key: packed(shard) for key, shard in shards.items()}
