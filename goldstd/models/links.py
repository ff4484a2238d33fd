"""The ways into a study, and what people read on the way."""

import secrets

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from goldstd.models.items import Item
from goldstd.models.studies import Study, Task

MOST_IMAGES_A_PERSON = 1000

_plain_code = RegexValidator(r"^[A-Za-z0-9_-]*\Z", "Use only letters, digits, - and _.")


def new_join_code() -> str:
    return secrets.token_hex(8)


def new_invitation_code() -> str:
    return f"invited-{secrets.token_hex(10)}"


class Link(models.Model):
    """A way into one task, with the terms on which people take part through it."""

    class Kind(models.TextChoices):
        PROLIFIC = "prolific", "Prolific"
        GENERIC = "generic", "Generic link"
        OPEN = "open", "Open invitation"
        PERSONAL = "personal", "Personal invitations"

    class Platform(models.TextChoices):
        """Presets for a generic link."""

        SONA = "sona", "SONA"
        CONNECT = "connect", "CloudResearch Connect"

    class State(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        REVOKED = "revoked"

    study = models.ForeignKey(Study, models.CASCADE, related_name="links")
    task = models.CharField(max_length=10, choices=Task)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.GENERIC)
    code = models.CharField(max_length=32, unique=True, default=new_join_code)
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    created = models.DateTimeField(default=timezone.now)

    name = models.CharField(max_length=100, blank=True, help_text="Only researchers see it.")
    images_per_person = models.PositiveSmallIntegerField(
        "images a person",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_IMAGES_A_PERSON)],
        help_text="Without a number, people go on until they stop or run out.",
    )
    comprehension_check = models.BooleanField(
        "ask a comprehension question",
        default=False,
        help_text="Two tries, with the instructions in view. Whoever fails both does not start.",
    )
    attention_checks = models.PositiveSmallIntegerField(
        default=0,
        validators=[MaxValueValidator(10)],
        help_text="Explicit instructions, spread evenly between a person's images.",
    )
    failures_to_stop = models.PositiveSmallIntegerField(
        "failed attention checks that end the task",
        default=2,
        validators=[MinValueValidator(1), MaxValueValidator(10)],
        help_text="Prolific asks for at least 2 in a study of five minutes or more.",
    )
    completion_code = models.CharField(max_length=40, blank=True, validators=[_plain_code])
    no_consent_code = models.CharField(
        "code for no consent", max_length=40, blank=True, validators=[_plain_code]
    )
    failed_attention_code = models.CharField(
        "code for failed attention checks", max_length=40, blank=True, validators=[_plain_code]
    )
    platform = models.CharField(max_length=10, choices=Platform, blank=True)
    id_parameter = models.CharField(
        max_length=40,
        blank=True,
        validators=[_plain_code],
        help_text="The name under which the platform adds a person's id to the address.",
    )
    return_url = models.CharField(
        "return address",
        max_length=1000,
        blank=True,
        help_text="Where people go once they have earned their code. {id} and {code} are filled.",
    )

    def __str__(self) -> str:
        return self.name or self.get_platform_display() or self.get_kind_display()

    @property
    def is_for_volunteers(self) -> bool:
        return self.kind in (self.Kind.OPEN, self.Kind.PERSONAL)


class Invitation(models.Model):
    """One named volunteer. Its code is their id, so they are one person in both tasks."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations", db_index=False)
    name = models.CharField(max_length=200)
    code = models.CharField(max_length=32, default=new_invitation_code)
    revoked = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="invited_once"),
            models.UniqueConstraint(fields=["study", "code"], name="invitation_code_once"),
        ]

    def __str__(self) -> str:
        return self.name


class Consent(models.Model):
    """One version of a study's consent text. It never changes; an edit is the next version."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consents", db_index=False)
    version = models.PositiveIntegerField()
    text = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="consent_once")]

    def __str__(self) -> str:
        return f"version {self.version}"


class Briefing(models.Model):
    """A task's instructions, example and comprehension question, once they have been edited."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="briefings", db_index=False)
    task = models.CharField(max_length=10, choices=Task)
    instructions = models.TextField(max_length=10_000)
    example = models.TextField(
        max_length=2000, blank=True, help_text="Shown beside the example image. Empty for none."
    )
    # Without one, the example is a built-in drawing.
    example_item = models.ForeignKey(Item, models.SET_NULL, null=True, blank=True, related_name="+")
    question = models.CharField(
        "comprehension question", max_length=500, help_text="Asked only by links that say so."
    )
    right_answer = models.CharField(max_length=300)
    wrong_answers = models.TextField(max_length=2000, help_text="One a line.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "task"], name="briefing_once")]
