"""The cells that answers and runs have in common."""

from collections.abc import Collection
from functools import lru_cache

from annotator.text import normalise
from goldstd.corpus.tables import Row
from goldstd.errors import Refusal
from goldstd.exchange.imports.findings import quoted

LONGEST_KEYWORD = 1000

normal_form = lru_cache(maxsize=20_000)(normalise)


def one_of(row: Row, column: str, choices: Collection[str], *, optional: bool = False) -> str:
    cell = row[column]
    if cell.lower() not in choices and (cell or not optional):
        found = quoted(cell) if cell else "empty"
        raise row.refusal(f"{column} must be {' or '.join(choices)}, but is {found}")
    return cell.lower()


def checked_keyword(keyword: str, where: str) -> str:
    if len(keyword) > LONGEST_KEYWORD:
        raise Refusal(
            f"{where}: {quoted(keyword)} is longer than the {LONGEST_KEYWORD:,} characters that a "
            "keyword may have"
        )
    # PostgreSQL can store neither of these.
    if not keyword.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in keyword):
        raise Refusal(f"{where}: a keyword holds a character that is not text. Remove it")
    return keyword
