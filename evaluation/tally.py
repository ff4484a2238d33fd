"""A run marked against a gold, word by word: what every score and test is computed from."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evaluation.answers import Edits, Matches, credits, edited_ranks

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

NOT_IN_GOLD = -1


@dataclass(frozen=True, eq=False)
class Tally:
    """Per-item counts have a row for each covered item, in the order of the golds."""

    covered: Flags
    gold_words: sparse.csr_array  # items by the gold's vocabulary
    # The other four have an entry for each word proposed.
    item: Integers
    rank: Integers
    word: Integers
    hit: Flags

    def at(self, k: int) -> "Tally":
        """The top k words only."""
        if k < 0:
            raise ValueError(f"k is a number of words, so it cannot be {k}")
        return self._keeping(self.rank <= k)

    def only(self, items: Flags) -> "Tally":
        """The flagged items only, such as those that another run covers too."""
        return replace(self._keeping(items[self.item]), covered=self.covered & items)

    def __len__(self) -> int:
        return int(self.covered.sum())

    @cached_property
    def counts(self) -> Floats:
        """Items by (correct, proposed, relevant)."""
        correct = np.bincount(self.item[self.hit], minlength=len(self.covered))
        proposed = np.bincount(self.item, minlength=len(self.covered))
        columns = [correct, proposed, np.diff(self.gold_words.indptr)]
        return np.stack(columns, axis=1).astype(np.float64)[self.covered]

    @cached_property
    def word_counts(self) -> tuple[sparse.csr_array, sparse.csr_array, sparse.csr_array]:
        """Correct, proposed and relevant, each as items by the gold's vocabulary."""
        rows, shape = np.flatnonzero(self.covered), self.gold_words.shape
        correct, proposed = (
            sparse.csr_array((np.ones(kept.sum()), (self.item[kept], self.word[kept])), shape)[rows]
            for kept in (self.hit, self.word != NOT_IN_GOLD)
        )
        return correct, proposed, self.gold_words[rows]

    def _keeping(self, kept: Flags) -> "Tally":
        item, rank, word = self.item[kept], self.rank[kept], self.word[kept]
        return Tally(self.covered, self.gold_words, item, rank, word, self.hit[kept])


def mark(
    ranked: Sequence[Sequence[str] | None],
    golds: Sequence[Set[str]],
    *,
    matches: Matches | None = None,
    edits: Edits | None = None,
) -> Tally:
    """Mark each item's ranked words against its gold.

    None in place of a list is an item that the run does not cover: it is left out, where an
    empty list is scored. `edits` apply to the ranked words; the golds must have had them already.
    """
    if len(ranked) != len(golds):
        raise ValueError(f"{len(ranked)} ranked lists for {len(golds)} golds: give one for each")
    vocabulary = vocabulary_of(golds)
    entries = []
    for item, (words, gold) in enumerate(zip(ranked, golds, strict=True)):
        kept = list(edited_ranks(words or (), edits or {}))
        gained = credits([word for _, word in kept], gold, matches)
        entries += [
            (item, rank, vocabulary.get(credit or word, NOT_IN_GOLD), credit is not None)
            for (rank, word), credit in zip(kept, gained, strict=True)
        ]
    items, ranks, columns, hits = np.array(entries, dtype=np.int64).reshape(-1, 4).T
    covered = np.array([words is not None for words in ranked], dtype=bool)
    return Tally(covered, incidence(golds, vocabulary), items, ranks, columns, hits.astype(bool))


def paired(first: Tally, second: Tally) -> tuple[Tally, Tally]:
    """Two runs marked against the same golds, on the items that both cover."""
    if np.array_equal(first.covered, second.covered):
        return first, second
    return first.only(second.covered), second.only(first.covered)


def vocabulary_of(sets: Sequence[Set[str]]) -> dict[str, int]:
    return {word: column for column, word in enumerate(sorted(set[str]().union(*sets)))}


def incidence(sets: Sequence[Set[str]], vocabulary: Mapping[str, int]) -> sparse.csr_array:
    """A row for each set, with a 1 in the column of each of its words."""
    columns = np.array([vocabulary[word] for words in sets for word in words], dtype=np.int64)
    starts = np.cumsum([0, *map(len, sets)])
    shape = (len(sets), len(vocabulary))
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=shape).sorted_indices()
