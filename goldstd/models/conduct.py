"""Figures on how people work. A job derives them from the answers, and can do so again."""

from django.db import models
from django.db.models import Q

from goldstd.models.answers import Participant
from goldstd.models.studies import Study
from goldstd.models.vocabulary import Task


class Conduct(models.Model):
    """One person's figures in one task."""

    class Flag(models.TextChoices):
        SPEEDING = "speeding", "speeding"
        SAME_WORDS = "same_words", "same words"
        TICKS_EVERYTHING = "ticks_everything", "ticks everything"
        TICKS_NOTHING = "ticks_nothing", "ticks nothing"

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="conduct", db_index=False
    )
    task = models.CharField(max_length=10, choices=Task)
    answers = models.PositiveIntegerField()
    median_seconds = models.FloatField(null=True)
    agreement = models.FloatField(null=True)
    flags = models.JSONField(default=list)
    flagged = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "task"], name="conduct_once")]
        indexes = [
            models.Index(fields=["study", "task", "agreement"], name="least_agreement"),
            models.Index(fields=["study", "task", "median_seconds"], name="fastest"),
            models.Index(fields=["study"], condition=Q(flagged=True), name="flagged_people"),
        ]

    def __str__(self) -> str:
        return f"participant {self.participant_id} in {self.task}"

    @property
    def flag_labels(self) -> list[str]:
        return [self.Flag(flag).label for flag in self.flags]


class ConductReview(models.Model):
    """When a study's figures were last worked out, and those that are about everyone."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="conduct_review")
    revision = models.PositiveBigIntegerField()
    started = models.DateTimeField()
    finished = models.DateTimeField()
    # {task: seconds}, for the tasks that have a timed answer.
    median_seconds = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"review at revision {self.revision}"
