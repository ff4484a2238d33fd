"""Addresses that leave the site: in links to send, and on the command line."""

from urllib.parse import urljoin, urlsplit

from django.conf import settings

LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")


def public_url(path: str) -> str:
    """The full address of a path that `reverse` gave."""
    return urljoin(settings.GOLDSTD_URL, path)


def address_warning() -> str:
    """Why the public address will not do for a paid study. Empty if nothing is known against it."""
    host = urlsplit(settings.GOLDSTD_URL).hostname or ""
    if host in LOCAL_HOSTS:
        return (
            "This address works only on this computer. To reach other people, share the site "
            "through a tunnel, or put it on the internet and set GOLDSTD_URL."
        )
    if host.endswith(".trycloudflare.com"):
        return (
            "This address lasts only while the site is being shared, and is another one the next "
            "time. Use it for a pilot or a class, not for a paid study."
        )
    return ""
