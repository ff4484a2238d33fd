"""Jobs, their workers, and the data that they derive."""

from django.db import models
from django.db.models import Index, Q, UniqueConstraint
from django.urls import reverse
from django.utils import timezone

from goldstd.models.studies import Study


class Worker(models.Model):
    """A Celery worker process, known to be alive by its heartbeat."""

    name = models.CharField(max_length=32, primary_key=True)
    seen = models.DateTimeField(default=timezone.now)


class Job(models.Model):
    """Work that Celery does. This row is the truth; a broker message is only a nudge."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"  # for its steps
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="steps")
    # The name of its Celery task.
    kind = models.CharField(max_length=100)
    title = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    # A study has one unfinished job with a given key.
    key = models.CharField(max_length=200, blank=True)
    # Housekeeping, such as refreshing a dashboard: unlisted, and forgotten after a while.
    routine = models.BooleanField(default=False)
    # It changes the study in batches. While unsettled, it may have made only some (rule 14).
    changes_study = models.BooleanField(default=False)
    unsettled = models.BooleanField(default=False)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    stage = models.CharField(max_length=200, blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    # How much a step adds to what its parent has done.
    size = models.PositiveIntegerField(default=1)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)

    worker = models.CharField(max_length=32, blank=True)
    # How often a worker died, or lost the database, while running it.
    crashes = models.PositiveSmallIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    nudged = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            UniqueConstraint(
                fields=["study", "key"],
                condition=Q(finished__isnull=True) & ~Q(key=""),
                name="one_unfinished_job_per_key",
            )
        ]
        indexes = [
            Index(fields=["study", "key"], name="job_by_key"),
            Index(fields=["study"], condition=Q(unsettled=True), name="unsettled_jobs"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.study.name, self.pk])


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
        indexes = [Index(fields=["study", "key"], name="derived_by_key")]
