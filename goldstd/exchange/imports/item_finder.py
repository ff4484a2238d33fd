"""Finding the item of a study that a file means."""

from goldstd.collect.imported import first_rounds
from goldstd.errors import Refusal
from goldstd.exchange.imports.item_names import ItemNames
from goldstd.models import Study, Task


class ItemFinder(ItemNames):
    def __init__(self, study: Study, *, skip_unknown: bool) -> None:
        read = ("study", "key", "key_is_given", "image_name", "image_sha256", "source_url")
        items = study.items.order_by("pk").only(*read).iterator()
        super().__init__(((item.pk, item) for item in items), skip_unknown=skip_unknown)
        if not self._ids:
            raise Refusal("This study has no items yet. Import them first.")
        self._folders = {
            pk: str(folder)
            for pk, folder in study.items.values_list("pk", "extra__folder")
            if folder
        }
        self._first_rounds = first_rounds(study)

    def first_round(self, item_id: int | None, task: str) -> int:
        """Where an answer that names no round belongs. An item that came late has no round 1."""
        return self._first_rounds.get(item_id or 0, 1) if task == Task.CONTEXT else 1
