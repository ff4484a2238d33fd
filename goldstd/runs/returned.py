"""From what a researcher's function returned to its keywords. It needs no database."""

from annotator.systems.base import MAX_KEYWORDS
from annotator.text._cleaning import distinct_keywords, entries_of, listed_keywords
from goldstd.storable import made_storable


def read(given: object) -> tuple[str, list[str]]:
    """What it wrote, and its keywords. A string is a reply, and each entry of a list one keyword.

    It raises `NotUnderstood` (rule 19), or a TypeError for any other shape.
    """
    if isinstance(given, str):
        raw = made_storable(given)
        return raw, listed_keywords(raw)[:MAX_KEYWORDS]
    entries = list(map(made_storable, entries_of(given)))
    return "\n".join(entries), distinct_keywords(entries)[:MAX_KEYWORDS]
