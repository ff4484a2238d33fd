"""The status column of a table of answers, as we and as other platforms fill it in."""

import re

from goldstd.corpus.tables import Row, Table
from goldstd.exchange.imports.cells import filled
from goldstd.exchange.imports.findings import quoted
from goldstd.models import Answer

# Mechanical Turk's and Prolific's, then Qualtrics' kinds of response.
_WORK = {"", "approved", "submitted", "awaiting review", "partially approved"}
_WORK |= {"ip address", "imported", "offline"}
_NOT_WORK = re.compile(r"rejected|returned|timed out|screened out|.*(preview|survey test|spam)")
_QUALTRICS_NUMBERS = {
    "0": "IP Address",
    "1": "Survey Preview",
    "2": "Survey Test",
    "4": "Imported",
    "8": "Spam",
    "9": "Survey Preview Spam",
    "12": "Imported Spam",
    "16": "Offline",
    "17": "Offline Survey Preview",
}


def standing(row: Row, table: Table) -> tuple[str | None, str]:
    """The answer's status here, if the row gives one, and any cause to leave the row out."""
    cell = filled(row, "status")
    if {"ResponseId", "ResponseID", "StartDate"} & row.cells.keys():
        cell = _QUALTRICS_NUMBERS.get(cell.removesuffix(".0"), cell)
    if (status := re.sub(r"[\s_-]+", " ", cell.lower())) in Answer.Status.values:
        return status, ""
    if _NOT_WORK.fullmatch(status):
        return None, f"its status is {quoted(cell)}"
    if status in _WORK:
        return None, ""
    raise table.question(
        f"{row.where}: status must be counted, surplus, excluded, approved or rejected, but is "
        f"{quoted(cell)}. Mend it, or choose no column for the status."
    )
