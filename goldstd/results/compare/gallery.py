"""A study's images in the order that was selected."""

from collections.abc import Iterable
from typing import Any

from goldstd.golds import stored
from goldstd.golds.item_gold import LeftOut
from goldstd.models import Item, Study
from goldstd.results.compare.selection import Selection
from goldstd.results.compare.tables import ITEMS, counts_key, scores_table
from goldstd.results.compare.tasks import score_items
from goldstd.runs.current import display_name

Row = dict[str, Any]


def read_scores(study: Study, gold: str, keys: list[str]) -> stored.Stored:
    return stored.read(study, scores_table(gold), keys, score_items, gold=str(gold))


def thumbnails(study: Study, pks: Iterable[int]) -> dict[int, Item]:
    """Enough of each item to show it small. One that has been removed is missing."""
    return study.items.only("study", "key", "title", "split").in_bulk(list(pks))


class Gallery:
    def __init__(self, study: Study, selection: Selection) -> None:
        from goldstd.results.compare.sheets import Sheet  # Only these pages need numpy.

        self.study, self.selection = study, selection
        keys = [ITEMS, *(counts_key(run, selection.k) for run in selection.sorted_by)]
        self.stored = read_scores(study, selection.gold, keys)
        self._sheet = Sheet(self.stored, selection)
        self.places = range(len(self._sheet.pks))

    def rows(self, places: Iterable[int]) -> list[Row]:
        pks = {place: int(self._sheet.pks[place]) for place in places}
        items = thumbnails(self.study, pks.values())
        return [self._row(place, items[pk]) for place, pk in pks.items() if pk in items]

    def around(self, item: Item) -> Row:
        """Its number in the order, and the items on either side; by id if it has no place yet."""
        others = self.study.items.values_list("pk", flat=True)
        place = self._sheet.place_of(item.pk)
        if place is None:
            return {
                "previous": others.filter(pk__lt=item.pk).order_by("-pk").first(),
                "next": others.filter(pk__gt=item.pk).order_by("pk").first(),
            }
        pks = self._sheet.pks
        return {
            "number": place + 1,
            "of": len(pks),
            "previous": int(pks[place - 1]) if place else None,
            "next": int(pks[place + 1]) if place + 1 < len(pks) else None,
        }

    def _row(self, place: int, item: Item) -> Row:
        state, keywords = self._sheet.state(place)
        scores = self._sheet.scores(place)
        values = [score[self.selection.measure] for score in scores if score]
        difference = round(values[0] - values[1], 9) if len(values) == 2 else None
        return {
            "item": item,
            "provisional": state == "provisional",
            "left_out": LeftOut(state) if state in LeftOut.values else None,
            "gold_keywords": keywords,
            "scores": [
                {
                    "system": run.system,
                    "name": display_name(run.system),
                    "run": run.label,
                    "score": score,
                    "per_cent": 100 * score[self.selection.measure] if score else None,
                }
                for run, score in zip(self.selection.sorted_by, scores, strict=True)
            ],
            "difference": difference,
            "points": None if difference is None else f"{100 * difference:+.1f}".replace("-", "−"),
        }
