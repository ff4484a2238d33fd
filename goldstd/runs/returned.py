"""From what a researcher's function returned to its keywords. It needs no database."""

from collections.abc import Iterable, Mapping
from itertools import islice

from annotator.document import Keyword, Ranking
from annotator.systems.base import MAX_KEYWORDS
from annotator.text import Language
from annotator.text.replies import listed_keywords, one_keyword, word_in
from goldstd.core.errors import made_storable


def read(given: object, language: Language) -> tuple[str, list[str]]:
    """What it wrote, and its keywords. A string is a reply, and each entry of a list one keyword.

    It raises `NotUnderstood` (rule 19), or a TypeError for any other shape.
    """
    if isinstance(given, str):
        raw = made_storable(given)
        return raw, listed_keywords(raw, language, several=True)[:MAX_KEYWORDS]
    entries = entries_of(given)
    words = dict.fromkeys(filter(None, (one_keyword(entry, language) for entry in entries)))
    return "\n".join(entries), list(words)[:MAX_KEYWORDS]


def entries_of(given: object) -> list[str]:
    if isinstance(given, Ranking):
        given = given.words
    elif isinstance(given, Mapping):
        given = sorted(given, key=given.__getitem__, reverse=True)
    if not isinstance(given, Iterable) or isinstance(given, set | frozenset):
        raise TypeError(f"It must return words in order, best first, not {type(given).__name__}.")
    first = islice(given, 1000)  # A generator may never end.
    return [made_storable(e.word if isinstance(e, Keyword) else word_in(e)) for e in first]
