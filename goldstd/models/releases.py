"""What keeps a frozen version whole, and the ways to it."""

import hashlib
import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone

from goldstd.core.addresses import public_url
from goldstd.models.golds import Version
from goldstd.models.studies import Study


def new_share_code() -> str:
    return secrets.token_hex(16)


def edition_of(study: Study) -> str:
    """Ends a stored release's name, so it is served only while the same items are held back."""
    held = study.items.filter(held_back=True).order_by("pk").values_list("pk", flat=True)
    return hashlib.sha256(str(list(held)).encode()).hexdigest()[:16]


class FormerPicture(models.Model):
    """A picture that was removed or replaced after a version had been frozen with it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="former_pictures")
    image_sha256 = models.CharField(max_length=64)
    shown_image = models.FileField(max_length=200)
    thumbnail = models.FileField(max_length=200)
    removed = models.DateTimeField(default=timezone.now)


class ShareLink(models.Model):
    """Lets whoever has its code read one version's release. Revoking it deletes the row."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="share_links")
    code = models.CharField(max_length=32, unique=True, default=new_share_code)
    name = models.CharField(max_length=100, blank=True)
    # The form that its pages were made from.
    details = models.JSONField(default=dict)
    created = models.DateTimeField(default=timezone.now)

    @property
    def folder(self) -> str:
        return f"{self.version.releases_folder}/link-{self.pk}-{edition_of(self.version.study)}"

    @property
    def address(self) -> str:
        return public_url(reverse("shared", args=[self.code]))
