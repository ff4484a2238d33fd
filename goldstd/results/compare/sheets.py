"""Every item's counts against one gold, packed so that any order can be had in a moment.

Fourteen systems make 91 differences, too many to store an order for each. A column of counts for
18,000 items is about 100 kB, and sorting by two of them takes a millisecond or two.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from evaluation.averages import METRICS, from_counts
from evaluation.tally import mark
from goldstd.golds.derive import PAGE, golds_so_far
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import ItemGold, LeftOut
from goldstd.golds.rules import rule_of
from goldstd.golds.stored import Contents, Stored, packed
from goldstd.models import Output, Run, Split, Study
from goldstd.results.compare.selection import Selection
from goldstd.results.compare.tables import ITEMS, counts_key, kept_key
from goldstd.runs.current import current_runs

# An item's state is its place in this list.
_STATES = ["full", "provisional", *LeftOut.values]
_ITEM = np.dtype([("pk", "<i8"), ("split", "u1"), ("state", "u1"), ("keywords", "<u2")])
_COUNT = np.dtype("<i2")
_NOT_SCORED = -1

Score = dict[str, int | float]


def build(study: Study, gold: str, progress: Callable[[str, int, int], None]) -> Contents:
    edits, runs, total = edits_of(study), current_runs(study, gold), study.items.count()
    is_weighed = rule_of(study, gold).dawid_skene
    columns: dict[str, bytearray] = defaultdict(bytearray)
    kept: dict[str, dict[int, list[str]]] = defaultdict(dict)
    golds, done = golds_so_far(study, gold, edits), 0
    while page := list(islice(golds, PAGE)):
        columns[ITEMS] += np.array([_row(item) for item in page], _ITEM).tobytes()
        for run in runs:
            tally = mark(_ranked(run, page), [item.keywords.keys() for item in page], edits=edits)
            for k in set(study.cutoffs):
                counts = np.full((len(page), 3), _NOT_SCORED, _COUNT)
                counts[tally.covered] = tally.at(k).counts
                columns[counts_key(run, k)] += counts.tobytes()
        # Dawid-Skene needs the whole study, so an image's page cannot work it out for itself.
        for item in page if is_weighed else ():
            if not item.left_out:
                kept[kept_key(item.item)][item.item] = list(item.keywords)
        done += len(page)
        progress("Scoring each image", done, total)
    parts = {key: bytes(column) for key, column in columns.items()}
    return {}, parts | {key: packed(words) for key, words in kept.items()}


def _row(gold: ItemGold) -> tuple[int, int, int, int]:
    state = gold.left_out or ("full" if gold.full else "provisional")
    return gold.item, Split.values.index(gold.split), _STATES.index(state), len(gold.keywords)


def _ranked(run: Run, page: Sequence[ItemGold]) -> list[list[str] | None]:
    scored = [item.item for item in page if not item.left_out]
    outputs = Output.objects.filter(run=run, item__in=scored, error="")
    words = dict(outputs.values_list("item", "words"))
    return [words.get(item.item) for item in page]


def score_of(correct: int, proposed: int, relevant: int) -> Score:
    [measures] = from_counts(np.array([[correct, proposed, relevant]], np.float64)).tolist()
    counts: Score = {"correct": correct, "proposed": proposed, "relevant": relevant}
    return counts | dict(zip(METRICS, measures, strict=True))


class Sheet:
    """The items that were selected, in their order. Those without a score come last."""

    def __init__(self, stored: Stored, selection: Selection) -> None:
        self._items = np.frombuffer(stored.parts.get(ITEMS, b""), _ITEM)
        self._counts = [
            self._column(stored.parts.get(counts_key(run, selection.k)))
            for run in selection.sorted_by
        ]
        self._rows = np.argsort(self._sort_key(selection), kind="stable")
        if selection.split:
            in_split = self._items["split"] == Split.values.index(selection.split)
            self._rows = self._rows[in_split[self._rows]]
        self.pks: NDArray[np.int64] = self._items["pk"][self._rows]

    def place_of(self, pk: int) -> int | None:
        places = np.flatnonzero(self.pks == pk)
        return int(places[0]) if len(places) else None

    def state(self, place: int) -> tuple[str, int]:
        """Whether the item at a place has its gold, or why not; and the gold's size."""
        item = self._items[self._rows[place]]
        return _STATES[item["state"]], int(item["keywords"])

    def scores(self, place: int) -> list[Score | None]:
        """For each run that the order goes by."""
        rows = [counts[self._rows[place]].tolist() for counts in self._counts]
        return [None if _NOT_SCORED in row else score_of(*row) for row in rows]

    def _column(self, data: bytes | None) -> NDArray[np.int16]:
        if data is None:  # The run is newer than the table.
            return np.full((len(self._items), 3), _NOT_SCORED, _COUNT)
        return np.frombuffer(data, _COUNT).reshape(-1, 3)

    def _sort_key(self, selection: Selection) -> NDArray[np.generic]:
        if not self._counts:
            return self._items["state"].clip(max=_STATES.index(LeftOut.values[0]))
        measure = METRICS.index(selection.measure)
        first, *others = (
            np.where(c[:, 0] == _NOT_SCORED, np.nan, from_counts(c.astype(np.float64))[:, measure])
            for c in self._counts
        )
        # Rounded, so that 0.3 - 0.2 ties with 0.2 - 0.1. NaN sorts last in either direction.
        values = np.round(first - sum(others), 9)
        return -values if selection.order == "highest" else values
