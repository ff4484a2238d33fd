"""What is wrong with a file of answers or runs, gathered so that one try names it all."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from annotator import Progress, quiet
from annotator.text import split_keywords
from goldstd.core.errors import Question, Refusal, check_storable, made_storable
from goldstd.core.wording import plural
from goldstd.files.tables import MISSING, Field, Row, Table, listed_headings
from goldstd.files.text import quoted

MOST_PROBLEMS = 20
MOST_WARNINGS_OF_A_KIND = 10
MOST_PLACES_OF_A_KIND = 1000
EXPORT_MARK = "gold_rule"
"""A column that only our own exports have."""
_EXPORT_EXTRAS = {EXPORT_MARK, "licence", "credit", "source_url", "note", "description"}
_EXPORT_EXTRAS |= {"run", "simulated", "language", "normaliser"}
LONGEST_KEYWORD = 1000
ITEM = Field("item", "Item (its id, or its image's name or address)", required=True)

_MARKUP = re.compile(r"</?[a-z][^<>]*>|&#?\w+;|\x1b\[")
_QUOTED = r"'[^']*'|" + r'"(?:[^"\\]|\\["\\/nrt]|\\u[0-9a-fA-F]{4})*"'


class Findings:
    advice = "Nothing was imported. Mend the file and import it again:"

    def __init__(self, name: str, progress: Progress = quiet) -> None:
        self.name, self.progress = name, progress
        self.skipped = 0
        self._refusal: Callable[[str], Refusal] = Refusal
        self._problems: list[str] = []
        self._notes: list[str] = []
        self._warnings: dict[str, list[tuple[str, str]]] = {}

    def rows(self, table: Table) -> Iterator[Row]:
        """A table's rows. What it guessed and what it did not read are noted."""
        if table.chosen:  # They may be the wrong ones, so others can be chosen.
            self._refusal = table.question
        yield from table
        self._notes += table.notes
        is_our_export = EXPORT_MARK in table.unread and _EXPORT_EXTRAS.issuperset(table.unread)
        if table.unread and not is_our_export:
            columns = plural(len(table.unread), "this column was", "these columns were")
            self.note(f"{table.name}: {columns} not read: {listed_headings(table.unread)}.")

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note a refusal as a problem, and read on until there are too many."""
        self.progress("Checking the file", 0, 0)  # Which is also how a long check is stopped.
        try:
            yield
        except Question:
            raise
        except Refusal as refusal:
            self._problems.append(made_storable(f"{str(refusal).removesuffix('.')}."))
            if len(self._problems) == MOST_PROBLEMS:
                self._problems.append("Reading stopped here, so there may be more.")
                self.refuse_if_any()

    def refuse_if_any(self) -> None:
        if self._problems:
            raise self._refusal("\n".join([self.advice, *self._problems]))

    def refuse_as_empty(self, what: str) -> None:
        raise self._refusal("\n".join([f"{self.name} holds no {what}.", *self.warnings()]))

    def note(self, sentence: str) -> None:
        """About the file as a whole."""
        if sentence not in self._notes:
            self._notes.append(sentence)

    def warn(self, kind: str, where: str, message: str) -> None:
        """`kind` is a plural for the count of those that are not spelt out, such as "clashes"."""
        self._warnings.setdefault(kind, []).append((where, message))

    def warn_of_markup(self, text: str, where: str) -> None:
        if _MARKUP.search(text):
            message = "a cell holds HTML or a terminal's codes, which count as words"
            self.warn("cells with markup", where, message)

    def warn_of_odd_keyword(self, cell: str, where: str) -> None:
        """For a cell that is taken as one keyword, and may not be one."""
        if cell.strip() in MISSING:
            message = f"{quoted(cell)} counts as a keyword, though it may stand for an empty cell"
            self.warn("keywords that may stand for an empty cell", where, message)
        elif not cell.replace(" ", "").isalnum() and len(keywords_in(cell)) > 1:
            message = "a cell with a separator counts as one keyword. Each needs its own row"
            self.warn("cells that may hold several keywords", where, message)

    def skip(self, kind: str, where: str, cause: str) -> None:
        """An answer, or a run's row, that is left out while the others go in."""
        self.skipped += 1
        self.warn(kind, where, f"skipped, since {cause}")

    def warnings(self) -> list[str]:
        lines = []
        for kind, found in self._warnings.items():
            lines += [f"{where}: {message}." for where, message in found[:MOST_WARNINGS_OF_A_KIND]]
            if others := found[MOST_WARNINGS_OF_A_KIND:MOST_PLACES_OF_A_KIND]:
                places = "; ".join(where.removeprefix(f"{self.name}, ") for where, _ in others)
                end = "…" if len(found) > MOST_PLACES_OF_A_KIND else "."
                rest = f"The others are at {places}{end}"
                lines.append(f"In all there are {len(found):,} {kind}. {rest}")
        return list(map(made_storable, lines + self._notes))


def checked_text(
    text: str, where: str, what: str = "keyword", longest: int = LONGEST_KEYWORD
) -> str:
    if len(text) > longest:
        limit = f"the {longest:,} characters that a {what} may have"
        raise Refusal(f"{where}: {quoted(text)} is longer than {limit}")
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
