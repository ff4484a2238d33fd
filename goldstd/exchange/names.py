"""How items, words and files are named outside."""

import re
from urllib.parse import quote

_NOT_IN_A_TREC_FIELD = re.compile(r"[\s%\x00-\x1f\ufeff]|^#")


def image_stem(sha256: str) -> str:
    """An exported image's name. It tells nothing of the picture, and spells no split's name."""
    return sha256[:16]


def trec_field(text: str) -> str:
    """Percent-encoded where TREC's readers would split it, or take it for a comment."""
    return _NOT_IN_A_TREC_FIELD.sub(lambda found: quote(found[0]), text)
