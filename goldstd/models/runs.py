from django.db import models
from django.utils import timezone

from goldstd.models.items import Item
from goldstd.models.studies import CaptionMode, Gold, Study


class TrainedModel(models.Model):
    """What a learner learnt from a study's items: a file of plain arrays."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="trained_models")
    # Of the system, its settings and every example, so the same model is trained once.
    fingerprint = models.CharField(max_length=64)
    system = models.CharField(max_length=60)
    chosen = models.JSONField(default=dict)
    file = models.FileField(max_length=200)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "fingerprint"], name="learnt_once")]


class Reply(models.Model):
    """What a model answered. Any run that asks the same question uses it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="replies", db_index=False)
    # Of the endpoint, the model, its settings and all that it was shown.
    key = models.CharField(max_length=64)
    text = models.TextField()
    # As the server named it. Some servers count no tokens.
    model = models.CharField(max_length=200)
    prompt_tokens = models.PositiveIntegerField(null=True)
    reply_tokens = models.PositiveIntegerField(null=True)
    cut_off = models.BooleanField(default=False)
    # The parameters of the request that the server would not take, such as "temperature".
    refused = models.JSONField(default=list)
    judge = models.ForeignKey("Judge", models.SET_NULL, null=True, related_name="replies")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="asked_once")]


class Run(models.Model):
    """One system's ranked keywords. Once it is done, they never change."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    # The name in tables, and the built-in system behind it (none for an imported run). They
    # differ for a variant that is to stand beside the original, such as an ablation.
    system = models.CharField(max_length=60)
    built_in = models.CharField(max_length=60, blank=True)
    label = models.CharField(max_length=70)
    # Frozen versions know a renamed run by these.
    former_labels = models.JSONField(default=list)
    # It is current for no gold.
    hidden = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    error = models.TextField(blank=True)

    caption = models.CharField(max_length=10, choices=CaptionMode, default=CaptionMode.SEEN)
    version = models.PositiveSmallIntegerField(null=True)
    parameters = models.JSONField(default=dict)
    seed = models.PositiveIntegerField(null=True)
    word_classes = models.CharField(max_length=10, blank=True)
    knowledge = models.CharField(max_length=60, blank=True)
    knowledge_fingerprint = models.CharField(max_length=200, blank=True)

    # For a learner: its gold, the study and split it learnt in, and what training settled on.
    learnt_from = models.CharField(max_length=10, choices=Gold, blank=True)
    learnt_in = models.CharField(max_length=60, blank=True)
    learnt_on = models.CharField(max_length=5, blank=True)
    chosen = models.JSONField(default=dict)
    trained_model = models.ForeignKey(TrainedModel, models.SET_NULL, null=True, related_name="runs")

    # For `vlm`: its replies and their tokens, counted, and the models that gave them.
    usage = models.JSONField(default=dict)

    # Of all that decides its keywords, so asking for the same run again makes no new one.
    fingerprint = models.CharField(max_length=64)
    # Items with keywords, items on which the system raised, and items with no text for it to read.
    covered = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)
    without_text = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    # Of a system's runs that suit a gold, the one asked for last is current.
    asked_for = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "label"], name="run_label_once"),
            models.UniqueConstraint(fields=["study", "fingerprint"], name="run_once"),
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def title(self) -> str:
        """For a screen, where `sem-2` alone would pass for a later version of `sem-1`."""
        is_withheld = self.caption == CaptionMode.WITHHELD
        return f"{self.label} (caption withheld)" if is_withheld else self.label


class Output(models.Model):
    """A run's keywords for one item. With an error, the run does not cover the item."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outputs", db_index=False)
    item = models.ForeignKey(Item, models.RESTRICT, related_name="outputs")
    error = models.TextField(blank=True)
    # Distinct, in normal form, best first.
    words = models.JSONField(default=list)
    # What the words were read from, or the reply that was not understood.
    raw = models.TextField(blank=True, default="", db_default="")
    reply = models.ForeignKey(Reply, models.SET_NULL, null=True, related_name="+")
    # The training images that weighed most: [{"sha256", "weight", "words"}].
    neighbours = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item"], name="output_once")]
        indexes = [models.Index(fields=["run"], condition=~models.Q(error=""), name="failed_items")]


class Judge(models.Model):
    """A model or function that ticks words."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="judges", db_index=False)
    name = models.CharField(max_length=200)
    parameters = models.JSONField(default=dict)
    # Of all that decides its ticks.
    fingerprint = models.CharField(max_length=64)
    # When it was last through all the images. Until then, nothing reads its ticks (rule 14).
    finished = models.DateTimeField(null=True)
    # Why its last go ended early.
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "fingerprint"], name="judge_once")]

    @classmethod
    def current(cls, study: Study) -> "Judge | None":
        return study.judges.exclude(finished=None).order_by("finished", "pk").last()


class Judgement(models.Model):
    """A judge's ticks for one item. They are never an answer (rule 21)."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="judgements", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="judgements")
    # Whether each word fits, by its normal form. One that is absent is unjudged, not rejected.
    fits = models.JSONField(default=dict)
    # Why some words are unjudged, with the reply if there was one.
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "item"], name="judged_once")]


class Round(models.Model):
    """Which runs were pooled into the context ballots of one round, and how deep."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rounds")
    number = models.PositiveSmallIntegerField()
    depth = models.PositiveSmallIntegerField()
    runs = models.ManyToManyField(Run, related_name="rounds")
    frozen = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="round_once")]


class Endpoint(models.Model):
    """A model's server that the site offers. Its key is never in the database (rule 17)."""

    name = models.CharField(max_length=60, unique=True)
    address = models.CharField(max_length=500, unique=True)
    model = models.CharField(max_length=200, blank=True)
    has_key = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name
