"""Finding the item of a study that a file means."""

from django.db.models import F

from goldstd.collect.imported import first_rounds
from goldstd.errors import Refusal
from goldstd.exchange.imports.item_names import ItemNames, KnownItem
from goldstd.models import Study, Task


class ItemFinder(ItemNames):
    def __init__(self, study: Study, *, skip_unknown: bool) -> None:
        read = ("study", "key", "key_is_given", "image_name", "image_sha256", "source_url")
        items = study.items.order_by("pk").only(*read).annotate(folder=F("extra__folder"))
        if not items:
            raise Refusal("This study has no items yet. Import them first.")
        known = {}
        for item in items:
            image = (item.image_name, item.image_sha256, item.source_url, str(item.folder or ""))
            known[item.pk] = KnownItem(item.key, item.blind_key, *image)
        super().__init__(known.items(), skip_unknown=skip_unknown)
        self._first_rounds = first_rounds(study)

    def first_round(self, item_id: int | None, task: str) -> int:
        """Where an answer that names no round belongs. An item that came late has no round 1."""
        return self._first_rounds.get(item_id or 0, 1) if task == Task.CONTEXT else 1
