import random

from django.db import models
from django.db.models import CheckConstraint, F, Index, Q, UniqueConstraint

from goldstd.models.items import Item
from goldstd.models.studies import Study, Task


def draw_lot() -> int:
    return random.getrandbits(31)


class Ballot(models.Model):
    """One item, task and round. Only `goldstd.collect` writes its counts."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="ballots", db_index=False)
    item = models.ForeignKey(Item, models.RESTRICT, related_name="ballots", db_index=False)
    task = models.CharField(max_length=10, choices=Task)
    round = models.PositiveSmallIntegerField(default=1)
    # `Item.picture_id`: having seen the pool of a duplicate ends blindness too.
    picture = models.BigIntegerField(db_index=True)
    # Whether participants are given it. Ballots that only hold imported answers are not.
    offered = models.BooleanField(default=True)
    # Its task is open, but its picture is held back or its split is not annotated.
    set_aside = models.BooleanField(default=False)

    seats = models.PositiveSmallIntegerField()
    # Counted answers. The ballot is full when there is one for each seat.
    answered = models.PositiveSmallIntegerField(default=0)
    # Seats that are answered or leased.
    taken = models.PositiveSmallIntegerField(default=0)
    # Seats that are taken or promised. The least claimed ballot goes out first.
    claimed = models.PositiveIntegerField(default=0)
    # Breaks ties. Drawn again at each claim, so that no two people get the same order.
    lot = models.PositiveIntegerField(default=draw_lot)

    # The frozen pool, sorted; empty for intuition; null for imported ticks with no known pool.
    words = models.JSONField(null=True)

    class Meta:
        constraints = [
            UniqueConstraint(fields=["item", "task", "round"], name="ballot_once"),
            CheckConstraint(condition=Q(taken__lte=F("seats")), name="no_seat_too_many"),
            CheckConstraint(condition=Q(answered__lte=F("taken")), name="answers_are_seated"),
        ]
        indexes = [
            Index(
                fields=["study", "task", "claimed", "lot"],
                condition=Q(offered=True, taken__lt=F("seats")),
                name="ballot_hand_out",
            ),
            Index(
                fields=["study", "task", "offered", "set_aside", "seats", "answered"],
                name="ballot_progress",
            ),
        ]

    @property
    def is_full(self) -> bool:
        return self.answered == self.seats


class Promise(models.Model):
    """A ballot earmarked for someone with a set number of images to do. It holds no seat."""

    ballot = models.ForeignKey(Ballot, models.CASCADE, related_name="promises", db_index=False)
    participant = models.ForeignKey("Participant", models.CASCADE, related_name="promises")
    task = models.CharField(max_length=10, choices=Task)
    lapses = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [UniqueConstraint(fields=["ballot", "participant"], name="promise_once")]
