import secrets

from django.db import models
from django.db.models import CheckConstraint, Index, Q, UniqueConstraint
from django.utils import timezone

from goldstd.models.ballots import Ballot
from goldstd.models.jobs import Job
from goldstd.models.studies import Study, Task


def new_secret() -> str:
    return secrets.token_hex(12)


class Participant(models.Model):
    """One person within a study, across all its links."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants", db_index=False)
    # The id that they came with. It leaves the database only in payment lists.
    platform_id = models.CharField(max_length=200)
    pseudonym = models.CharField(max_length=20)
    joined = models.DateTimeField(default=timezone.now)
    # Their answers do not count: by the researcher's choice, or by their own.
    excluded = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    # Set on a row that is no further person, and holds that one's answers from an undone import.
    undone_for = models.ForeignKey("self", models.CASCADE, null=True, related_name="undone")

    class Meta:
        constraints = [
            UniqueConstraint(fields=["study", "platform_id"], name="person_once"),
            UniqueConstraint(fields=["study", "pseudonym"], name="pseudonym_once"),
            CheckConstraint(
                condition=Q(withdrawn=False) | Q(excluded=True), name="withdrawn_is_excluded"
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Assignment(models.Model):
    """A ballot shown to a participant. Imported answers have one too."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        SKIPPED = "skipped"

    ballot = models.ForeignKey(Ballot, models.CASCADE, related_name="assignments", db_index=False)
    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="assignments", db_index=False
    )
    task = models.CharField(max_length=10, choices=Task)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    # Seeds the order of its pool, and makes the address of its image unguessable.
    secret = models.CharField(max_length=24, default=new_secret)
    shown = models.DateTimeField(default=timezone.now)
    # Set for as long as it holds a seat. It stays open, and can be answered, after that.
    lease_ends = models.DateTimeField(null=True)
    # They were asked whether they meant an answer in another script. That happens only once.
    asked_about_script = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [
            UniqueConstraint(fields=["ballot", "participant"], name="shown_once"),
            UniqueConstraint(
                fields=["participant", "task"], condition=Q(state="open"), name="one_open_at_a_time"
            ),
        ]
        indexes = [
            Index(fields=["participant", "task", "state"], name="assignment_of_person"),
            Index(
                fields=["lease_ends"], condition=Q(lease_ends__isnull=False), name="running_leases"
            ),
        ]


class AnswerImport(models.Model):
    """A file whose answers came in together, and can be excluded together."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="answer_imports")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    name = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Answer(models.Model):
    """What a person sent. Of two answers to a ballot, the earlier has the lower id."""

    class Status(models.TextChoices):
        COUNTED = "counted"
        SURPLUS = "surplus"
        EXCLUDED = "excluded"

    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="answer")
    ballot = models.ForeignKey(Ballot, models.RESTRICT, related_name="answers", db_index=False)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="answers")
    status = models.CharField(max_length=10, choices=Status)
    # One entry per keyword, as typed or ticked. Empty means "none of these".
    keywords = models.JSONField()
    # The boxes exactly as sent, where that differs: a box held several keywords, or none.
    typed = models.JSONField(null=True)
    # The words that an imported file says this person was shown; otherwise the ballot's were.
    shown_words = models.JSONField(null=True)
    # What they wrote, where the keywords were extracted from a description and not typed.
    description = models.TextField(blank=True, db_default="", default="")
    sent = models.DateTimeField(default=timezone.now)
    # From being shown to being sent. Unknown for an imported answer.
    seconds = models.FloatField(null=True)
    # Text was pasted or dropped into a box, as far as the page's script could tell.
    pasted = models.BooleanField(default=False)
    imported = models.BooleanField(default=False)
    source = models.ForeignKey(AnswerImport, models.SET_NULL, null=True, related_name="answers")
    simulated = models.BooleanField(default=False)

    class Meta:
        constraints = [UniqueConstraint(fields=["ballot", "participant"], name="one_answer_each")]

    def __str__(self) -> str:
        return ", ".join(self.keywords) or "none of these"


class Erasure(models.Model):
    """All that stays of an erased person. collect/erasures.py says how it is made."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="erasures")
    id_hash = models.CharField(max_length=64)
    pseudonym_hash = models.CharField(max_length=64)
    # Shows whether an installation has the key of the hashes. Empty if there was no id to hash.
    key_check = models.CharField(max_length=64, blank=True)
