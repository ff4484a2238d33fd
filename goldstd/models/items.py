import hashlib
import json
from datetime import datetime
from pathlib import PureWindowsPath

from django.db import models
from django.db.models import Index, Q, UniqueConstraint

from annotator.document import Document, Picture
from goldstd.models.jobs import Job
from goldstd.models.studies import Split, Study

DOUBTFUL = ~Q(doubts=[]) | Q(duplicate_of__isnull=False)


class Item(models.Model):
    """One image, with its page if it has one."""

    class Doubt(models.TextChoices):
        """Why a researcher should look at it before paying people to."""

        BLANK = "blank", "The picture is blank, or nearly so."
        TINY = "tiny", "The picture is tiny."
        NOT_FIRST = "not_first", "It is not its page's first picture."
        NOT_ENGLISH = "not_english", "Its text may not be English."

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    # The id that the researcher knows it by, in manifests and exports.
    key = models.CharField(max_length=200)
    # Or else it was made from a file's name. Unknown for the items of database 1 and bundle 1.
    key_is_given = models.BooleanField(null=True)
    split = models.CharField(max_length=5, choices=Split, default=Split.TEST)

    # The file as it came, the copy that people are shown (upright, without metadata), and a
    # small one for galleries.
    image = models.FileField(max_length=200)
    shown_image = models.FileField(max_length=200)
    thumbnail = models.FileField(max_length=200)
    image_name = models.CharField(max_length=255)
    image_sha256 = models.CharField(max_length=64, db_index=True)
    # A perceptual hash, by which the picture is known again when it has been resaved or resized.
    fingerprint = models.CharField(max_length=64, blank=True)
    # Of the copy that people are shown.
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    # The study's first item with the same picture.
    duplicate_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="duplicates")
    # The import that brought it, and a hash of what came: importing that again adds nothing, even
    # once the item has been corrected.
    imported_by = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="items")
    imported_digest = models.CharField(max_length=64, blank=True, db_index=True)

    # The same for the pictures of one page, which stay in one split. Empty if it came alone.
    page = models.CharField(max_length=64, blank=True, db_index=True)
    doubts = models.JSONField(default=list, blank=True)

    title = models.TextField(blank=True)
    caption = models.TextField(blank=True)
    alt = models.TextField(blank=True)
    paragraphs_before_image = models.PositiveIntegerField(default=0)
    # Its picture is shown to no more participants, in any task or round.
    held_back = models.BooleanField(default=False)
    source_url = models.TextField(blank=True)
    licence = models.TextField(blank=True)
    credit = models.TextField(blank=True)
    # The manifest's other fields, kept for exports.
    extra = models.JSONField(default=dict, blank=True)
    text = models.TextField(blank=True)

    class Meta:
        constraints = [UniqueConstraint(fields=["study", "key"], name="item_key_once")]
        indexes = [
            Index(fields=["study", "split"]),
            Index(fields=["study"], condition=Q(held_back=True), name="items_held_back"),
            Index(fields=["study"], condition=~Q(caption=""), name="captioned_items"),
            Index(fields=["study"], condition=~Q(alt=""), name="items_with_alt"),
            Index(fields=["study"], condition=DOUBTFUL, name="doubtful_items"),
            Index(fields=["study"], condition=Q(duplicate_of__isnull=False), name="repeats"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def picture_id(self) -> int:
        """The same for all items that show the same picture."""
        return self.duplicate_of_id or self.pk

    def why_fixed(self) -> str:
        """Why the item can no longer change; empty if it can.

        So no run that was made on an earlier text or image exists to pass for current.
        """
        study = self.study
        if study.ballots.filter(picture=self.picture_id).exists():
            return (
                "Once its picture is in a task, an item cannot be changed or removed. "
                "It can be held back."
            )
        # The job reads the items before it makes its runs.
        starting = study.jobs.filter(kind="runs.systems", finished=None)
        if starting.exists() or study.runs.filter(state="running").exists():
            return "While a run is unfinished, items cannot be changed or removed."
        # A learner has no output for the items that it learnt from.
        taught = study.trained_models.filter(created__gte=self.arrived)
        if self.outputs.exists() or (self.split != Split.TEST and taught.exists()):
            return (
                "Once a run rests on an item, it cannot be changed or removed. It can be held back."
            )
        return ""

    @property
    def arrived(self) -> datetime:
        """No later than it was added."""
        return self.imported_by.created if self.imported_by else self.study.created

    def doubts_in_words(self) -> list[str]:
        reasons = [doubt.label for doubt in self.Doubt if doubt in self.doubts]
        if self.duplicate_of:
            reasons.append(f"It repeats the picture of “{self.duplicate_of}”.")
        return reasons

    def document(self) -> Document:
        """All that a system may see."""
        picture = Picture(self.image_sha256, self.read_image)
        return Document(self.title, self.text, self.caption, self.paragraphs_before_image, picture)

    @property
    def blind_key(self) -> str:
        """Its id for an outside system, to which a name like heron.jpg would give a gold away."""
        stem = PureWindowsPath(self.image_name).stem[:100]
        # A number that is not its file's name is a COCO file's id.
        may_be_given = self.key_is_given is None or self.key.isdecimal()
        if self.key_is_given or (may_be_given and stem.casefold() not in self.key.casefold()):
            return self.key
        return "item-" + hashlib.sha256(f"{self.image_sha256}{self.key}".encode()).hexdigest()[:12]

    def digest(self) -> str:
        """Changes whenever what a system may see changes."""
        seen = [self.title, self.text, self.caption, self.paragraphs_before_image]
        return hashlib.sha256(json.dumps([*seen, self.image_sha256]).encode()).hexdigest()

    def read_image(self) -> bytes:
        with self.image.storage.open(str(self.image.name)) as file:
            return bytes(file.read())


class ImportNote(models.Model):
    """A line of an import's report: why a row or page was skipped, or what to know about it."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="notes")
    skipped = models.BooleanField()
    message = models.TextField()
    # If it says that an item was removed: its `image_sha256`, so that finishing does not add it.
    removed = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.message
