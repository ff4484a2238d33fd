from django.db import models

from goldstd.models.studies import Study


class Evaluation(models.Model):
    """A stored report. It can always be computed again, so it may be deleted at any time."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="evaluations", db_index=False)
    # Of the choices that it answers: gold, split, average and the rest.
    key = models.CharField(max_length=150)
    # The study's revision when the reading began. It is stale once that has moved.
    revision = models.PositiveBigIntegerField()
    computed = models.DateTimeField()
    # Until then the dashboards leave the workers to other things.
    rest_until = models.DateTimeField()
    report = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="evaluation_once")]

    def __str__(self) -> str:
        return self.key
