"""A person's way through a link. All of it goes when the person is erased."""

import secrets

from django.db import models
from django.db.models import F, Index, UniqueConstraint
from django.utils import timezone

from goldstd.models.answers import Assignment, Participant
from goldstd.models.links import Consent, Link
from goldstd.models.studies import Study


def new_token() -> str:
    return secrets.token_hex(16)


def new_completion_code() -> str:
    """Easy to copy by eye: no 0 and O, no 1 and I. A spreadsheet never takes it for a number."""
    return "C" + "".join(secrets.choice("23456789ABCDEFGHJKLMNPQRSTUVWXYZ") for _ in range(7))


class Enrolment(models.Model):
    """One person on one link, from their consent to their code."""

    class Outcome(models.TextChoices):
        COMPLETED = "completed", "completed"
        RAN_OUT = "ran_out", "ran out of images"
        STOPPED = "stopped", "chose to finish"
        FAILED_ATTENTION = "failed_attention", "failed the attention checks"
        FAILED_COMPREHENSION = "failed_comprehension", "failed the comprehension check"
        MOSTLY_REPORTED = "mostly_reported", "reported most images"
        TOOK_PART = "took_part", "had done the task by another link"
        RETURNED = "returned", "returned their submission"
        TIMED_OUT = "timed_out", "ran out of time on Prolific"

    # The outcomes that earn the completion code, and those after which there are no more images.
    PAYABLE = (Outcome.COMPLETED, Outcome.RAN_OUT, Outcome.STOPPED)
    FINAL = (
        Outcome.COMPLETED,
        Outcome.FAILED_ATTENTION,
        Outcome.FAILED_COMPREHENSION,
        Outcome.RETURNED,
        Outcome.TIMED_OUT,
    )

    link = models.ForeignKey(Link, models.CASCADE, related_name="enrolments", db_index=False)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="enrolments")
    consent = models.ForeignKey(Consent, models.RESTRICT, related_name="enrolments")
    consented = models.DateTimeField(default=timezone.now)

    # Ids are unsigned. Whoever arrives before the person has answered anything gets the first
    # token; whoever arrives later gets the other, which can do nothing that is irreversible.
    first_token = models.CharField(max_length=32, unique=True, default=new_token)
    later_token = models.CharField(max_length=32, unique=True, default=new_token)
    # Each arrival adds a mark of its own to the token. These have answered, and may see the code.
    browsers = models.TextField(blank=True)
    # Their own completion code, where the link has none for everyone.
    code = models.CharField(max_length=8, default=new_completion_code)
    # The code that they had been given when the link's was changed.
    earlier_code = models.CharField(max_length=40, blank=True)
    # The STUDY_ID and SESSION_ID that they came with from Prolific, or that it reported for them.
    prolific_study = models.CharField(max_length=64, blank=True)
    prolific_submission = models.CharField(max_length=64, blank=True)

    # The link's terms when they consented. A later edit is for those who come later.
    images_per_person = models.PositiveSmallIntegerField(null=True)
    attention_checks = models.PositiveSmallIntegerField(default=0)
    failures_to_stop = models.PositiveSmallIntegerField(default=2)
    # They came before payments were recorded.
    payments_unknown = models.BooleanField(default=False)
    # Set while a return on Prolific, which can be reversed, is all that withdrew them.
    excluded_before_return = models.BooleanField(null=True)

    briefed = models.BooleanField(default=False)
    # Their wrong answers to the comprehension question.
    wrong_choices = models.JSONField(default=list)
    checks_passed = models.PositiveSmallIntegerField(default=0)
    checks_failed = models.PositiveSmallIntegerField(default=0)
    answered = models.PositiveIntegerField(default=0)
    # Someone who comes back for more is unfinished again, but keeps the outcome that they earned.
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [UniqueConstraint(fields=["link", "participant"], name="enrolled_once")]
        indexes = [Index(fields=["link", "outcome"], name="enrolment_outcomes")]


class Report(models.Model):
    """Why someone passed over an image."""

    class Reason(models.TextChoices):
        BROKEN = "broken", "It does not load, or I cannot make it out"
        UPSETTING = "upsetting", "It is upsetting"
        OTHER = "other", "Something else"

    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="report")
    reason = models.CharField(max_length=10, choices=Reason)
    note = models.CharField(max_length=500, blank=True)
    sent = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.get_reason_display()


class WithdrawalRequest(models.Model):
    """A withdrawal by someone who may only know the person's id.

    The answers are excluded at once, and the researcher confirms it or restores them.
    """

    participant = models.OneToOneField(
        Participant, models.CASCADE, related_name="withdrawal_request"
    )
    sent = models.DateTimeField(default=timezone.now)


class Question(models.Model):
    """What participants are asked about themselves.

    It never changes, so no reply is mislabelled: an edit retires it and makes another.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="questions")
    text = models.CharField(max_length=300)
    # With none, the reply is a short text.
    choices = models.JSONField(default=list)
    # Its place on the page. A retired question has none, and is asked no more.
    place = models.PositiveSmallIntegerField(null=True)

    class Meta:
        ordering = [F("place").asc(nulls_last=True), "pk"]

    def __str__(self) -> str:
        return self.text


class QuestionReply(models.Model):
    question = models.ForeignKey(Question, models.CASCADE, related_name="replies", db_index=False)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="replies")
    # What they chose or typed. Empty if they were asked, and did not reply.
    text = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [UniqueConstraint(fields=["question", "participant"], name="replied_once")]
