"""A study, and the names of its splits, tasks and golds."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from annotator.text import NORMALISER_VERSION, Language, get_language


class Split(models.TextChoices):
    TRAIN = "train", "train"
    DEV = "dev", "dev"
    TEST = "test", "test"


class Task(models.TextChoices):
    INTUITION = "intuition", "Intuition"
    CONTEXT = "context", "Context"


class Gold(models.TextChoices):
    INTUITION = "intuition", "GSintuition"
    CONTEXT = "context", "GScontext"
    CAPTION = "caption", "Caption"
    ALT = "alt", "Alt text"


class CaptionMode(models.TextChoices):
    SEEN = "seen", "seen"
    WITHHELD = "withheld", "withheld"


if TYPE_CHECKING:
    from django.contrib.auth.models import AnonymousUser, User


def _papers_cutoffs() -> list[int]:
    return [10, 15, 20]


def check_cutoffs(cutoffs: object) -> None:
    ks = cutoffs if isinstance(cutoffs, list) else []
    in_range = all(type(k) is int and 1 <= k <= 100 for k in ks)
    if not (in_range and 1 <= len(ks) <= 5 and ks == sorted(set(ks))):
        raise ValidationError("Give one to five rising whole numbers, each from 1 to 100.")


def _between(least: int, most: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class StudyQuerySet(models.QuerySet["Study"]):
    def in_use(self) -> StudyQuerySet:
        """Without those that are being deleted or restored, which have names of a set form."""
        return self.exclude(name__regex=r"^(deleted-|restoring--)[0-9a-f]{32}$")

    def visible_to(self, user: User | AnonymousUser) -> StudyQuerySet:
        if not user.is_authenticated:
            return self.none()
        shared = Study.members.through.objects.filter(user=user).values("study")
        return self.filter(Q(owner=user) | Q(pk__in=shared))


class Study(models.Model):
    """Items, plus settings. The defaults are those of Leong and Mihalcea (2009)."""

    class WordClasses(models.TextChoices):
        NOUNS = "nouns", "Nouns and noun collocations (2009 paper)"
        CONTENT = "content", "Nouns, verbs and adjectives (2008 paper)"

    class Annotated(models.TextChoices):
        TEST = "test", "The test split"
        DEV_AND_TEST = "dev+test", "The dev and test splits"
        ALL = "all", "Every item"

    name = models.SlugField(max_length=60, unique=True, allow_unicode=True)
    title = models.CharField(max_length=200)
    # Names the study's folder in storage. Unlike a name or a row number, it is never reused.
    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    # Empty for a study made on the command line before there was any researcher.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="owned_studies"
    )
    members = models.ManyToManyField(
        settings.AUTH_USER_MODEL, blank=True, related_name="shared_studies"
    )
    created = models.DateTimeField(default=timezone.now)

    language_tag = models.CharField("language", max_length=35, default="en")
    # The version that it began with. A newer one would move its golds and scores.
    normaliser = models.PositiveSmallIntegerField(default=NORMALISER_VERSION, editable=False)
    people_per_item = models.PositiveSmallIntegerField(
        "people per image", default=5, validators=_between(1, 50), help_text="For each task."
    )
    keywords_per_answer = models.PositiveSmallIntegerField(
        default=5, validators=_between(1, 20), help_text="What each person types for an image."
    )
    cutoffs = models.JSONField(default=_papers_cutoffs, validators=[check_cutoffs])
    pool_depth = models.PositiveSmallIntegerField(
        default=20,
        validators=_between(1, 100),
        help_text="How many of each run's top words go into an image's pool.",
    )
    word_classes = models.CharField(
        "candidate words", max_length=10, choices=WordClasses, default=WordClasses.NOUNS
    )
    annotated = models.CharField(
        "people annotate", max_length=10, choices=Annotated, default=Annotated.TEST
    )
    show_text = models.BooleanField(
        "show the page's text in the context task",
        default=False,
        help_text="In the 2009 paper, people saw only the image and the candidates.",
    )
    lease_minutes = models.PositiveSmallIntegerField(
        "minutes that an image is kept for a person",
        default=10,
        validators=_between(1, 240),
        help_text="After this, an unanswered image goes to someone else. It goes after three "
        "minutes if its holder has answered nothing and another person is waiting. "
        "A late answer is kept.",
    )

    # The context task's random sample, if it has one: the items whose lot is at most the cut-off.
    # The size is the one asked for last. Items that come or go later move the true size.
    sample_seed = models.PositiveIntegerField(null=True, editable=False)
    sample_size = models.PositiveBigIntegerField(default=0, editable=False)
    sample_cutoff = models.CharField(max_length=32, blank=True, editable=False)

    # Its answers were made by a program. It never holds real ones (rule 11).
    simulated = models.BooleanField(default=False, editable=False)
    # Rises with every change that can move a score, so stored results know when they are stale.
    revision = models.PositiveBigIntegerField(default=0, editable=False)

    objects = StudyQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.name])

    @property
    def language(self) -> Language:
        return get_language(self.language_tag, self.normaliser)

    @property
    def golds(self) -> list[str]:
        """Those that it can have: keywords are extracted from English texts alone."""
        return Gold.values if self.language.is_english else Task.values

    @property
    def annotated_splits(self) -> list[str]:
        return Split.values if self.annotated == self.Annotated.ALL else self.annotated.split("+")

    @property
    def sample_seeds(self) -> dict[str, int]:
        """By split: one that people do not annotate has no sample."""
        seed = self.sample_seed
        return {} if seed is None else dict.fromkeys(self.annotated_splits, seed)

    @property
    def folder(self) -> str:
        """Where its files are in storage. Deleting the study deletes the folder."""
        return f"studies/{self.uid.hex}"

    def touch(self) -> None:
        """Mark stored results as stale. Inside a transaction, this also locks the study."""
        Study.objects.filter(pk=self.pk).update(revision=F("revision") + 1)
