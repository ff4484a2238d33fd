"""What the readers of versions, releases and bundles share."""

from typing import Any

from annotator.text import NORMALISER_VERSION, Language, UnknownLanguage, get_language
from goldstd.core.errors import Refusal


def language_in(head: dict[str, Any], name: str) -> Language:
    """Of a version or a bundle. Those from before studies had a language are English."""
    tag, normaliser = head.get("language", "en"), head.get("normaliser")
    if not isinstance(tag, str) or type(normaliser) is not int or normaliser < 1:
        raise damaged(name, "it does not name its language and normaliser")
    if normaliser > NORMALISER_VERSION:
        raise too_new(name, f"normaliser {normaliser}", NORMALISER_VERSION)
    try:
        return get_language(tag, normaliser)
    except UnknownLanguage:
        raise damaged(name, f"its language, {tag[:40]!a}, is unknown") from None


def damaged(name: str, how: str) -> Refusal:
    return Refusal(f"{name} is damaged: {how}. Get another copy.")


def too_new(name: str, has: str, newest: int) -> Refusal:
    return Refusal(
        f"{name} was made by a newer goldstd: it has {has}, and this one reads up to "
        f"{newest}. Upgrade goldstd to open it."
    )
