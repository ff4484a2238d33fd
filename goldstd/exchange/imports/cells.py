"""The cells that answers and runs have in common."""

import json
import re
from collections.abc import Collection

from annotator.text import split_keywords
from goldstd.corpus.tables import Field, Row
from goldstd.corpus.textfiles import quoted
from goldstd.errors import Refusal
from goldstd.exchange.imports.findings import Findings
from goldstd.storable import check_storable, made_storable

LONGEST_KEYWORD = 1000
MISSING = ("NA", "NaN", "#N/A")
"""How R, pandas and spreadsheets write an empty cell."""
ITEM = Field("item", "Item (its id, or its image's name or address)", required=True)

_MARKUP = re.compile(r"</?[a-z][^<>]*>|&#?\w+;|\x1b\[")
_QUOTED = r"'[^']*'|" + r'"(?:[^"\\]|\\["\\/nrt]|\\u[0-9a-fA-F]{4})*"'


def filled(row: Row, column: str) -> str:
    """For a column in which NA can only mean nothing."""
    return "" if row[column] in MISSING else row[column]


def number_in(row: Row, column: str) -> int | None:
    return row.whole_number(column) if filled(row, column) else None


def one_of(row: Row, column: str, choices: Collection[str], *, optional: bool = False) -> str:
    cell = filled(row, column) if optional else row[column]
    if cell.lower() not in choices and (cell or not optional):
        found = quoted(cell) if cell else "empty"
        raise row.refusal(f"{column} must be {' or '.join(choices)}, but is {found}")
    return cell.lower()


def checked_text(
    text: str, where: str, what: str = "keyword", longest: int = LONGEST_KEYWORD
) -> str:
    if len(text) > longest:
        raise Refusal(
            f"{where}: {quoted(text)} is longer than the {longest:,} characters that a {what} "
            "may have"
        )
    check_storable(text, f"{where}: a {what}")
    return text


def keywords_in(cell: str) -> list[str]:
    """As in a box here, a comma parts keywords. Mechanical Turk puts a bar between ticks."""
    if is_list(cell):
        words = re.findall(_QUOTED, cell)
        words = [json.loads(w, strict=False) if w[0] == '"' else w[1:-1] for w in words]
        cell = made_storable(";".join(words))
    parts = split_keywords(cell.replace("|", ";"))
    return [part.strip("[]'\" ") for part in parts] if cell.strip().startswith("[") else parts


def is_list(cell: str) -> bool:
    """As Python and JSON write a list of words, or NumPy with no commas."""
    return bool(re.fullmatch(rf"\s*\[\s*(({_QUOTED})[,\s]*)+\]\s*", cell))


def warn_of_markup(text: str, where: str, findings: Findings) -> None:
    if _MARKUP.search(text):
        message = "a cell holds HTML or a terminal's codes, which count as words"
        findings.warn("cells with markup", where, message)


def warn_of_odd_keyword(keyword: str, where: str, findings: Findings) -> None:
    """For a cell that is taken as one keyword, and may not be one."""
    if keyword.strip() in MISSING:
        message = f"{quoted(keyword)} counts as a keyword, though it may stand for an empty cell"
        findings.warn("keywords that may stand for an empty cell", where, message)
    elif not keyword.replace(" ", "").isalnum() and len(keywords_in(keyword)) > 1:
        message = "a cell with a separator counts as one keyword. Each needs its own row"
        findings.warn("cells that may hold several keywords", where, message)
