from django.conf import settings
from django.db import models
from django.db.models import CheckConstraint, F, Q, UniqueConstraint
from django.urls import reverse
from django.utils import timezone

from goldstd.models.items import Item
from goldstd.models.studies import Study, Task


class GoldRule(models.Model):
    """How a task's answers become its gold. With no row, the gold is their union."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="gold_rules", db_index=False)
    task = models.CharField(max_length=10, choices=Task)
    # As `goldstd.reports.voting.Rule` prints it.
    rule = models.CharField(max_length=20)

    class Meta:
        constraints = [UniqueConstraint(fields=["study", "task"], name="gold_rule_once")]


class GoldEdit(models.Model):
    """A keyword merged, struck out or given a spelling. An edit that is undone stays in the log."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="gold_edits")
    # Both in normal form. A keyword that is struck out goes into nothing.
    word = models.CharField(max_length=200)
    into = models.CharField(max_length=200, blank=True)
    # How the keyword is shown. It then goes into itself, and the latest spelling holds.
    spelling = models.CharField(max_length=200, blank=True, default="")
    made = models.DateTimeField(default=timezone.now)
    made_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    undone = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )

    class Meta:
        constraints = [
            UniqueConstraint(
                fields=["study", "word"],
                condition=Q(undone=None, spelling=""),
                name="one_edit_in_force",
            ),
            CheckConstraint(
                condition=~Q(word=F("into")) | ~Q(spelling=""), name="merged_into_another"
            ),
        ]

    def __str__(self) -> str:
        if self.spelling:
            return f"“{self.word}” shown as “{self.spelling}”"
        return f"“{self.word}” " + (f"merged into “{self.into}”" if self.into else "struck out")


class TextGold(models.Model):
    """The keywords of an item's caption and alt text, kept because tagging is slow."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="+")
    # Of the two texts and of how they were read.
    digest = models.CharField(max_length=64)
    caption = models.JSONField()
    alt = models.JSONField()
    caption_repeats_alt = models.BooleanField()


class Version(models.Model):
    """A study's golds and scores, frozen in a file that nothing changes afterwards."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="versions", db_index=False)
    name = models.CharField(max_length=60)
    frozen = models.DateTimeField(default=timezone.now)
    file = models.FileField(max_length=200)
    sha256 = models.CharField(max_length=64)
    # What its page shows, so that the file need not be opened.
    summary = models.JSONField()
    # The items' texts and the facts of a datasheet, for releases. A version of format 1 has none.
    material = models.FileField(max_length=200, blank=True)

    class Meta:
        constraints = [UniqueConstraint(fields=["study", "name"], name="version_once")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.study.name, self.name])

    @property
    def releases_folder(self) -> str:
        """Where its releases are in storage. They can be made again."""
        return f"{self.study.folder}/releases/{self.pk}"
