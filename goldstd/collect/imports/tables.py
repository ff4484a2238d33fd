"""Answers from a table, with a row for each keyword, each answer or each person."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple

from annotator.text import Language
from goldstd.collect.answers import MOST_ENTRIES
from goldstd.collect.imports.layouts import ItemFinder, rows_by_image, status_of, table_of
from goldstd.collect.participants import tidy_id
from goldstd.core.errors import Refusal
from goldstd.files.findings import EXPORT_MARK, Findings, checked_text, is_list, keywords_in
from goldstd.files.names import unknown_item
from goldstd.files.tables import MISSING, Row, Table
from goldstd.files.text import quoted
from goldstd.models import Task

UNKNOWN = "answers to an unknown item"
LONGEST_ID = 200
LONGEST_DESCRIPTION = 10_000
_TRUTH = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
_NO_TICK = re.compile(r"none( of (these|them|the above))?\.?", re.IGNORECASE)
_ROUND = "[1-9][0-9]?"


class FileAnswer(NamedTuple):
    """An answer as a file gives it, or one row of it. None is what the file leaves unsaid."""

    where: str
    line: int
    item_id: int
    participant: str
    task: str
    keywords: list[str]
    round: int = 1
    typed: list[str] | None = None
    shown: list[str] | None = None
    status: str | None = None
    order: int | None = None
    """Its place among the answers to its ballot."""
    rounds: list[int] | None = None
    """All the rounds that its item has, some of which may still have no answer."""
    simulated: bool | None = None
    description: str = ""
    rejection: str = ""
    """Why the file says that it is no work, such as “its status is Rejected”."""
    is_extracted: bool = False
    """Its keywords are to be taken from its description."""


class _Part(NamedTuple):
    """One row, whose `keywords` are still its cells."""

    answer: FileAnswer
    is_survey: bool
    """Its cells are boxes as people filled them in, each of which may hold several keywords."""
    is_whole: bool
    item_name: str


def read_answer_table(
    stream: IO[bytes],
    items: ItemFinder,
    findings: Findings,
    columns: Sequence[str],
    id_of: Callable[[str], str],
) -> Iterator[FileAnswer]:
    table, by_image = table_of(stream, findings.name, items, columns)
    answers: dict[object, list[_Part]] = defaultdict(list)
    so_far: Counter[object] = Counter()
    for row in findings.rows(table):
        with findings.noting():
            if "description" in row:
                yield from _descriptions(row, table, items, findings, so_far)
                continue
            for one in rows_by_image(row, by_image, so_far) if by_image else [row]:
                part = _part(one, table, items, is_by_image=bool(by_image))
                a = part.answer
                whose = (a.item_id or one["item"], a.task, a.round, id_of(a.participant))
                answers[whose, a.rejection, part.is_whole and row.line].append(part)
    for parts in answers.values():
        with findings.noting():
            if answer := _answer(parts, findings, bool(by_image), items.language):
                yield answer


def described(
    where: str, line: int, item_id: int, person: str, text: str, findings: Findings
) -> Iterator[FileAnswer]:
    """A description as an intuition answer, whose keywords are still to be extracted."""
    if text := checked_text(text.strip(), where, "description", LONGEST_DESCRIPTION):
        findings.warn_of_markup(text, where)
        yield FileAnswer(
            where, line, item_id, person, Task.INTUITION, [], description=text, is_extracted=True
        )
    else:
        findings.skip("empty descriptions", where, "the description is empty")


def describer(items: ItemFinder, item_id: int, number: int) -> str:
    """Where a file does not say who wrote which, each description is by a person of its own."""
    return f"description-{number}-{items.keys[item_id]}"[:LONGEST_ID]


def _descriptions(
    row: Row, table: Table, items: ItemFinder, findings: Findings, so_far: Counter[object]
) -> Iterator[FileAnswer]:
    item_id, (status, rejection) = items.find(row.where, row["item"]), status_of(row, table)
    for text in row.several("description"):
        if not item_id:
            findings.skip(UNKNOWN, row.where, unknown_item(row["item"]))
            continue
        so_far[item_id] += 1
        person = _id(row) if "participant" in row else describer(items, item_id, so_far[item_id])
        for answer in described(row.where, row.line, item_id, person, text, findings):
            yield answer._replace(status=status, rejection=rejection)


def _id(row: Row) -> str:
    if not tidy_id(row["participant"]) or len(row["participant"]) > LONGEST_ID:
        raise row.refusal(f"participant must be an id of 1 to {LONGEST_ID} characters")
    return row["participant"]


def _part(row: Row, table: Table, items: ItemFinder, *, is_by_image: bool) -> _Part:
    task = row.one_of("task", Task.values)
    status, rejection = status_of(row, table)
    person = row["participant"] if rejection else _id(row)
    typed = [checked_text(cell, row.where) for cell in row.several("keyword")]
    number = row.whole_number("round")
    if number is not None and not re.fullmatch(_ROUND if task == "context" else "1", str(number)):
        raise row.refusal("round must be from 1 to 99 for context, and 1 for intuition")
    # A preview may name no item.
    is_findable = not rejection or len(items.matching(row["item"])) == 1
    item_id = items.find(row.where, row["item"]) if is_findable else None
    # Only in our own export. Mechanical Turk's column of that name describes the task.
    description = str(row.cells.get("description") or "") if EXPORT_MARK in row.cells else ""
    answer = FileAnswer(
        row.where,
        row.line,
        item_id or 0,
        person,
        task,
        [cell for cell in typed if cell.strip()],
        round=number or items.first_round(item_id, task),
        shown=_shown(row, items.language) if task == "context" else None,
        status=status,
        order=row.whole_number("order"),
        rounds=_rounds(row) if task == "context" else None,
        simulated=_TRUTH.get(row.one_of("simulated", _TRUTH, optional=True)),
        description=checked_text(description, row.where, "description", LONGEST_DESCRIPTION),
        rejection=rejection,
    )
    headings = row.headings["keyword"]
    is_whole = is_by_image or len(headings) > 1 or isinstance(row.value("keyword"), list)
    is_survey = is_whole or headings[0].strip().casefold() != "keyword"
    return _Part(answer, is_survey, is_whole, row["item"])


def _shown(row: Row, language: Language) -> list[str] | None:
    if not isinstance(words := row.value("shown"), list):
        if not (cell := row.filled("shown")):
            return None
        try:
            words = json.loads(cell) if re.match(r"\[(?!')", cell) else keywords_in(cell)
        except (ValueError, RecursionError):
            words = [None]
    if not all(isinstance(word, str) for word in words):
        raise row.refusal('shown must be a list of words, such as dog; ball or ["dog", "ball"]')
    return shown_words(words, row.where, language)


def shown_words(words: list[str], where: str, language: Language) -> list[str]:
    if len(words) > MOST_ENTRIES:
        raise Refusal(f"{where}: more than the limit of {MOST_ENTRIES:,} words were shown")
    return sorted({language.normalise(checked_text(word, where)) for word in words} - {""})


def _rounds(row: Row) -> list[int] | None:
    if not (cell := row.filled("rounds")):
        return None
    if not re.fullmatch(rf"{_ROUND}(\+{_ROUND}){{0,98}}", cell):
        raise row.refusal(f"rounds must be written like 1+2, but is {quoted(cell)}")
    return [int(number) for number in cell.split("+")]


def _answer(
    parts: list[_Part], findings: Findings, is_by_image: bool, language: Language
) -> FileAnswer | None:
    first = parts[0].answer
    if not first.item_id or (is_by_image and not any(part.answer.keywords for part in parts)):
        if first.rejection:
            return first
        if first.item_id:
            findings.skip("blank answers", first.where, "its cell is empty")
        else:
            findings.skip(UNKNOWN, first.where, unknown_item(parts[0].item_name))
        return None
    answer = _agreed([part.answer for part in parts])
    found = [(part.answer.where, _keywords(part, answer, findings, language)) for part in parts]
    keywords = list(dict.fromkeys(keyword for _, words in found for keyword in words))
    if len(keywords) > MOST_ENTRIES:
        raise Refusal(f"{first.where}: has more than the {MOST_ENTRIES:,} keywords allowed")
    for where, words in found:
        if keywords and not words and answer.task == "context":
            message = "an empty keyword was ignored, since the same answer also has ticks"
            findings.warn("empty keywords beside ticks", where, message)
    if not keywords and answer.task == "intuition" and not answer.description:
        if parts[0].is_survey and not answer.rejection:
            findings.skip("blank answers", first.where, "it has no keyword")
            return None
        findings.warn("intuition answers with no keyword", first.where, "an answer with no keyword")
    if answer.participant in MISSING:
        message = "the participant's id may stand for an empty cell, yet it counts as one person"
        findings.warn("answers whose participant may be missing", first.where, message)
    typed = list(dict.fromkeys(cell for part in parts for cell in part.answer.keywords))
    was_split = answer.task == "intuition" and typed != keywords
    return answer._replace(keywords=keywords, typed=typed if was_split else None)


def _agreed(rows: list[FileAnswer]) -> FileAnswer:
    """What an answer's rows say of it, each thing on any of them."""
    answer = rows[0]
    if len(rows) > MOST_ENTRIES:
        raise Refusal(
            f"{answer.where}: this answer has more than the {MOST_ENTRIES:,} rows allowed"
        )
    for column in ("shown", "status", "order", "rounds", "simulated", "description"):
        said = [row for row in rows if getattr(row, column) not in (None, "")]
        for row in said[1:]:
            if getattr(row, column) != getattr(said[0], column):
                raise Refusal(
                    f"{row.where}: {column} is not written as on line {said[0].line}, which "
                    "belongs to the same answer. Make them the same"
                )
        if said and said[0] is not rows[0]:
            answer = answer._replace(**{column: getattr(said[0], column)})
    return answer


def _keywords(part: _Part, answer: FileAnswer, findings: Findings, language: Language) -> list[str]:
    where, keywords = part.answer.where, []
    # Our own export has `order`, and must come back exactly.
    as_written = answer.order is not None or answer.task == "intuition"
    for cell in part.answer.keywords:
        findings.warn_of_markup(cell, where)
        is_one = not part.is_survey and not (is_list(cell) and answer.order is None)
        if (as_written and is_one) or language.normalise(cell) in (answer.shown or ()):
            findings.warn_of_odd_keyword(cell, where)
            keywords.append(cell)
        elif cell.strip() in MISSING:
            findings.warn("cells read as empty", where, f"{quoted(cell)} was read as an empty cell")
        elif part.is_survey and answer.task == "context" and _NO_TICK.fullmatch(cell.strip()):
            continue
        elif len(several := keywords_in(cell)) > 1 or part.is_survey:
            keywords += several
            if len(several) > 1 and not part.is_survey:
                message = f"a cell was read as {len(several)} ticks"
                findings.warn("cells read as several ticks", where, message)
        else:
            keywords.append(cell)
    return keywords
