import secrets
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from goldstd.core.addresses import public_url
from goldstd.models.studies import Study


def new_code() -> str:
    return secrets.token_urlsafe(24)


class SignUpLink(models.Model):
    """Lets one researcher in: the first of all, or a colleague who is invited to a study."""

    LIFE = timedelta(days=7)

    code = models.CharField(max_length=32, unique=True, default=new_code)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="sign_up_links")
    created = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("sign-up", args=[self.code])

    @property
    def url(self) -> str:
        return public_url(self.get_absolute_url())

    @property
    def expires(self) -> datetime:
        """The first researcher's link does not."""
        return self.created + self.LIFE


class ApiToken(models.Model):
    """Lets a script act as a researcher. Only its hash is kept; deleting it revokes it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class FailedLogin(models.Model):
    """Counts toward the login limit. It is by account, since no IP address is ever stored."""

    # A keyed hash: people sometimes type their password into the wrong box.
    account = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now, db_index=True)
