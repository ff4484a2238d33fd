"""When two ids are one person: the same comparison on a link, in an import and in a search."""

import unicodedata


def tidy_id(given: str) -> str:
    """Without what copying and pasting adds: spaces around it, and invisible characters."""
    composed = unicodedata.normalize("NFC", given)
    return " ".join("".join(c for c in composed if unicodedata.category(c) != "Cf").split())


def folded_id(given: str) -> str:
    """The same for all the ways of writing one id."""
    return tidy_id(given).casefold()
