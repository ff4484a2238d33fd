"""The fixed words of a study."""

from django.db import models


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
