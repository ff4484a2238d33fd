"""Removing the differences between strings that a reader does not see as other words."""

import re
import unicodedata
from functools import lru_cache

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‛ʼ`´′", "'")
    | dict.fromkeys("‐‑‒–−", "-")
    # Unicode gives these letters no decomposition into a plain letter and an accent.
    | {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "™": "", "_": " "}
)
# In other scripts a combining mark makes another letter, so only Latin letters lose theirs.
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


def fold(text: str) -> str:
    """Lower case, with plain letters, apostrophes and hyphens, and nothing invisible."""
    text = text.translate(_PLAIN)
    if not text.isprintable():
        text = "".join(map(_visible, text))
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", text.translate(_PLAIN)))


fold_word = lru_cache(maxsize=50_000)(fold)


def _visible(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Cf", "Cs"):
        return ""
    return " " if category == "Cc" else character
