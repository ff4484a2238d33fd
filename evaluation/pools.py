"""Is a pooled gold fair to a system that did not help to make the pool?"""

from collections.abc import Mapping, Sequence, Set

from evaluation.answers import Edits, Measure, edited, undefined, votes


def judged_share(
    ranked: Sequence[Sequence[str] | None],
    shown: Sequence[Set[str]],
    k: int,
    *,
    edits: Edits | None = None,
) -> Measure:
    """The share of a run's top k that people were shown. The rest can only score as wrong."""
    tops = [edited((words or ())[:k], edits or {}) for words in ranked]
    if not any(tops):
        return undefined("the run proposed no keywords")
    judged = sum(len(top & words) for top, words in zip(tops, shown, strict=True))
    return Measure(judged / sum(map(len, tops)))


def leave_out_uniques(
    golds: Sequence[Set[str]], pooled: Mapping[str, Sequence[Set[str]]]
) -> dict[str, list[frozenset[str]]]:
    """For each system, the golds as they would be had it not been pooled (Zobel 1998).

    `pooled` has the words that each system brought to each item's pool. How far a system's score
    falls against these golds is what a newcomer stands to lose.
    """
    left: dict[str, list[frozenset[str]]] = {name: [] for name in pooled}
    for index, gold in enumerate(golds):
        sources = votes([words[index] for words in pooled.values()])
        for name, words in pooled.items():
            uniques = {word for word in words[index] if sources[word] == 1}
            left[name].append(frozenset(gold - uniques))
    return left
