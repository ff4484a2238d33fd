"""The refusals that are meant for the user's eyes, and text that no database can hold."""

import re
from typing import Any

# PostgreSQL takes no NUL, and UTF-8 no half of a surrogate pair.
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


class Refusal(Exception):
    """What was asked cannot be done. The message says why, where, and what to do instead.

    Pages, the API, commands and jobs all show it as it is, never with a traceback.
    """


class Conflict(Refusal):
    """It clashes with something that is already stored, and that stays as it is."""


class Question(Refusal):
    """It can be done once the researcher has chosen something, such as a table's columns.

    A job that ends so has `details` as its result, and keeps its uploads for the next try.
    """

    def __init__(self, message: str, details: dict[str, Any]) -> None:
        super().__init__(message)
        self.details = details


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def check_storable(text: str, what: str) -> None:
    """`what` begins the message, such as "items.csv, row 3"."""
    if found := _UNSTORABLE.search(text):
        raise Refusal(
            f"{what} holds U+{ord(found[0]):04X}, which is not a character of text. Remove it."
        )


def made_storable(text: str) -> str:
    """For a message that quotes someone's file."""
    return _UNSTORABLE.sub("\ufffd", text)
