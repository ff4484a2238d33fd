"""Addresses that leave the site: in links to send, and on the command line."""

from urllib.parse import urljoin

from django.conf import settings


def public_url(path: str) -> str:
    """The full address of a path that `reverse` gave."""
    return urljoin(settings.GOLDSTD_URL, path)
