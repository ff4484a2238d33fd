"""What a study holds, at a cost that does not grow with it."""

from django.db.models import Count

from goldstd.models import ItemCount, Split, Study


def split_counts(study: Study) -> dict[str, int]:
    """The number of items in train, dev and test, in that order."""
    stored = ItemCount.objects.filter(study=study, newest=_newest(study)).first()
    counts = stored.splits if stored else _count(study)
    return {split: counts.get(split, 0) for split in Split.values}


def recount(study: Study) -> None:
    """Call it in the study's transaction after adding items, removing one or changing a split."""
    counts = {"splits": _count(study), "newest": _newest(study)}
    ItemCount.objects.update_or_create(study=study, defaults=counts)


def _count(study: Study) -> dict[str, int]:
    return dict(study.items.values_list("split").annotate(Count("pk")))


def _newest(study: Study) -> int | None:
    return study.items.order_by("-pk").values_list("pk", flat=True).first()
