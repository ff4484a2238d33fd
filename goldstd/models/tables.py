from django.db import models
from django.utils import timezone

from goldstd.models.studies import Study


class StoredTable(models.Model):
    """What a job worked out for pages to read: scores per item, a search index, suggestions.

    It can be deleted at any time: the next page that needs it has it built again.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="stored_tables", db_index=False)
    name = models.CharField(max_length=40)
    # The study's revision when the work began, when it ended, and how long it took.
    revision = models.PositiveBigIntegerField()
    built = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField()
    summary = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="table_once")]

    def __str__(self) -> str:
        return self.name


class TablePart(models.Model):
    """As much of a stored table as one page needs."""

    table = models.ForeignKey(StoredTable, models.CASCADE, related_name="parts", db_index=False)
    key = models.CharField(max_length=40)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "key"], name="part_once")]

    def __str__(self) -> str:
        return self.key
