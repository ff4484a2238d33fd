"""The app, with its check on the environment's settings."""

from typing import Any
from urllib.parse import urlsplit

from django.apps import AppConfig
from django.conf import settings
from django.core.checks import CheckMessage, Error, register


class GoldstdConfig(AppConfig):
    name = "goldstd"


@register()
def public_address(**_: Any) -> list[CheckMessage]:
    address = urlsplit(settings.GOLDSTD_URL)
    if address.scheme in ("http", "https") and address.hostname and not address.query:
        return []
    hint = "Give the address as people type it, such as https://example.org/goldstd."
    return [Error(f"GOLDSTD_URL is “{settings.GOLDSTD_URL}”.", hint=hint, id="goldstd.E001")]
