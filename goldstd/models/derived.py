from django.db import models

from goldstd.models.studies import Study


class Derived(models.Model):
    """One build of something that a job works out for pages to read. It can always be deleted."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="derived", db_index=False)
    # Of the kind of job and its arguments.
    key = models.CharField(max_length=200)
    # The study's revision when the reading began. It is stale once that has moved.
    revision = models.PositiveBigIntegerField()
    # Empty until it is whole.
    built = models.DateTimeField(null=True)
    seconds = models.FloatField(default=0)
    data = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["study", "key"], name="derived_by_key")]

    def __str__(self) -> str:
        return self.key
