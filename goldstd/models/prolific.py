"""What Prolific last said of a link's studies, and what was paid. The token is never stored."""

from django.db import models
from django.db.models import F, Q, UniqueConstraint
from django.utils import timezone

from goldstd.core.wording import money
from goldstd.models.enrolments import Enrolment
from goldstd.models.links import Link


class ProlificStudy(models.Model):
    link = models.ForeignKey(Link, models.CASCADE, related_name="prolific_studies", db_index=False)
    # An export may not say which study it is of, and says nothing of the fields below.
    prolific_id = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=40, blank=True)
    places = models.PositiveIntegerField(null=True)
    # In pence or cents: what a person gets, and what a place costs with Prolific's fee and tax.
    reward = models.PositiveIntegerField(null=True)
    place_cost = models.FloatField(null=True)
    currency = models.CharField(max_length=3, blank=True)
    read = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [UniqueConstraint(fields=["link", "prolific_id"], name="prolific_study_once")]

    def __str__(self) -> str:
        return self.prolific_id

    @property
    def is_draft(self) -> bool:
        return self.status == "UNPUBLISHED"

    @property
    def has_ended(self) -> bool:
        """It is full, or the researcher stopped it."""
        return self.status in ("AWAITING REVIEW", "COMPLETED")

    @property
    def reward_in_words(self) -> str:
        return "" if self.reward is None else money(self.reward, self.currency)

    @property
    def url(self) -> str:
        page = f"https://app.prolific.com/researcher/workspaces/studies/{self.prolific_id}"
        return page if self.prolific_id else ""


class Submission(models.Model):
    """Someone's place in a Prolific study. Of those who never consented, no id is kept."""

    class Status(models.TextChoices):
        RESERVED = "RESERVED"
        ACTIVE = "ACTIVE"
        AWAITING_REVIEW = "AWAITING REVIEW"
        APPROVED = "APPROVED"
        PARTIALLY_APPROVED = "PARTIALLY APPROVED"
        REJECTED = "REJECTED"
        RETURNED = "RETURNED"
        TIMED_OUT = "TIMED-OUT"
        SCREENED_OUT = "SCREENED OUT"

    UNDER_WAY = (Status.RESERVED, Status.ACTIVE)
    PAID = (Status.APPROVED, Status.PARTIALLY_APPROVED)
    MAY_HAVE_BONUS = (*PAID, Status.AWAITING_REVIEW, Status.TIMED_OUT)
    # Prolific offers their places to other people.
    REOPENED = (Status.RETURNED, Status.TIMED_OUT, Status.REJECTED, Status.SCREENED_OUT)
    # The one under which the person did their work, and not a second of theirs on the same link.
    FOR_THE_WORK = Q(prolific_id=F("enrolment__prolific_submission"))

    study = models.ForeignKey(ProlificStudy, models.CASCADE, related_name="submissions")
    prolific_id = models.CharField(max_length=64)
    # Not limited to `Status`: Prolific may add others.
    status = models.CharField(max_length=40)
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, null=True, related_name="submissions")
    # Set before the request leaves, so that a lost reply leaves it set (rule 17).
    approval_sent = models.DateTimeField(null=True)
    # The bonuses paid on it, in pence or cents. An export does not say.
    bonus_paid = models.PositiveIntegerField(null=True)
    return_requested = models.BooleanField(default=False)
    has_timed_out = models.BooleanField(default=False)

    class Meta:
        constraints = [UniqueConstraint(fields=["study", "prolific_id"], name="submission_once")]


class PaymentList(models.Model):
    """A list as it was downloaded. It counts for nothing until the researcher marks it as paid."""

    class Kind(models.TextChoices):
        APPROVAL = "approval"
        PARTIAL = "partial", "Partial pay"
        BONUS = "bonus"

    link = models.ForeignKey(Link, models.CASCADE, related_name="payment_lists")
    kind = models.CharField(max_length=10, choices=Kind)
    # By enrolment, all the pence or cents that they have had once this list is paid. So a payment
    # that is both marked here and reported by Prolific counts once.
    paid_up_to = models.JSONField()
    total = models.DecimalField(max_digits=14, decimal_places=2)
    downloaded = models.DateTimeField(default=timezone.now)
    paid = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} list {self.pk}"

    @property
    def people(self) -> int:
        return len(self.paid_up_to)
