"""A system's ranked words, from a table or from a TREC run."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Literal, NamedTuple
from urllib.parse import unquote

from goldstd.corpus.tables import Field, Row, Table, whole_number
from goldstd.corpus.textfiles import opening, quoted, read_lines
from goldstd.errors import Refusal
from goldstd.exchange.imports import cells
from goldstd.exchange.imports.cells import ITEM, MISSING, checked_text, filled, number_in, one_of
from goldstd.exchange.imports.findings import Findings

_KEYWORDS = "Keywords (several columns are ranked in their order)"
FIELDS = (
    ITEM,
    Field("keyword", _KEYWORDS, required=True, also=("keywords", "reply"), several=True),
    Field("rank", "Rank"),
    Field("score", "Score (highest first, without ranks)", also=("confidence", "probability")),
    Field("system", "System"),
    Field("caption", "Caption seen or withheld"),
    Field("learnt_from", "Gold that it learnt from"),
)
_COCO_FIELDS = (Field("image_id", "Image", True), Field("caption", "Description", True))
_COCO_START = re.compile(rb'\[\s*\{(?=[^{}]*"image_id"\s*:)(?![^{}]*"keyword)[^{}]*"caption"\s*:')
_TREC_START = re.compile(rb"(#.*\s+)*+\S*[ \t]+([Qq]0([ \t]+\S+){3}|0([ \t]+\S+){4})")
_SCORE = r"(?:np\.float\d+\()?-?\d+\.?\d*(?:e-?\d+)?\)?"
# A row of what KeyBERT, YAKE or pke return, written out as it is.
_WORD_WITH_SCORE = re.compile(
    rf"""[(\[](?:{_SCORE}, ?)?(['"])((?:(?!\1).)+)\1(?:, ?{_SCORE})?[)\]]"""
)


class RunName(NamedTuple):
    """What tells a file's runs apart. Each part is empty if the file does not give it."""

    system: str = ""
    caption: str = ""
    learnt_from: str = ""


class RankedWord(NamedTuple):
    where: str
    line: int
    run: RunName
    item: str
    keyword: str
    """Empty if the row only says that the run covers the item."""
    rank: int | None
    score: float | None = None
    form: Literal["keyword", "list", "description"] = "keyword"
    """Only a cell with neither rank nor score is a whole reply."""


def read_run(stream: IO[bytes], findings: Findings, columns: Sequence[str]) -> Iterator[RankedWord]:
    if not columns and _TREC_START.match(opening(stream)):
        for number, line in enumerate(read_lines(stream, findings.name, findings.note), start=1):
            if line.strip() and not line.startswith("#"):
                with findings.noting():
                    yield _from_trec(line, number, f"{findings.name}, line {number}", findings)
        return
    is_coco = not columns and _COCO_START.match(opening(stream))
    table = Table(stream, findings.name, _COCO_FIELDS if is_coco else FIELDS, columns)
    replied: set[tuple[str, RunName]] = set()
    for row in findings.rows(table):
        with findings.noting():
            for word in [_from_coco(row)] if is_coco else _from_row(row, findings):
                if word.form == "list":
                    if (word.item, word.run) in replied:
                        raise table.question(f"{table.name} has no column named rank or score.")
                    replied.add((word.item, word.run))
                yield word


def _from_coco(row: Row) -> RankedWord:
    """COCO's results format has a description for each image."""
    text = row["caption"]
    return RankedWord(row.where, row.line, RunName(), row["image_id"], text, 1, form="description")


def _from_row(row: Row, findings: Findings) -> Iterator[RankedWord]:
    run = RunName(
        row["system"],
        one_of(row, "caption", ("seen", "withheld"), optional=True),
        one_of(row, "learnt_from", ("intuition", "context", "caption", "alt"), optional=True),
    )
    score = None
    ranked: Sequence[tuple[int | None, str]]
    if len(row.headings["keyword"]) > 1 or isinstance(row.value("keyword"), list):
        given = [cell for cell in row.several("keyword") if cell.strip() not in ("", *MISSING)]
        ranked = list(enumerate(given, start=1)) or [(0, "")]
    elif "rank" not in row and "score" in row:
        ranked = [(None, cell := filled(row, "keyword"))]
        score = _score(row["score"], row.where) if cell else None
    elif "rank" not in row:
        yield RankedWord(
            row.where, row.line, run, row["item"], filled(row, "keyword"), 1, form="list"
        )
        return
    else:
        rank, cell = number_in(row, "rank"), row["keyword"]
        if rank is None and cell not in ("", *MISSING):
            raise row.refusal(f"{quoted(cell)} has no rank. Give the best word rank 1")
        ranked = [(0, "") if rank is None else (rank, cell)]
    for rank, cell in ranked:
        keyword = _keyword(cell.strip(), row.where, findings)
        yield RankedWord(row.where, row.line, run, row["item"], keyword, rank, score)


def _keyword(cell: str, where: str, findings: Findings) -> str:
    checked_text(cell, where)
    if pair := _WORD_WITH_SCORE.fullmatch(cell):
        message = f"{quoted(cell)} was read as the keyword {quoted(pair[2])}"
        findings.warn("keywords written with their scores", where, message)
        return pair[2]
    if "<" not in cell:  # Tags are taken off, or fail the item.
        cells.warn_of_markup(cell, where, findings)
    if re.search(r"[\s:(]-?[01]\.\d+\)?$", cell):
        message = f"{quoted(cell)} counts as a keyword, though it may end in a score"
        findings.warn("keywords that may end in a score", where, message)
    else:
        cells.warn_of_odd_keyword(cell, where, findings)
    return cell


def _score(cell: str, where: str) -> float:
    with suppress(ValueError):
        if not math.isnan(value := float(cell.replace(",", ".").removesuffix("%"))):
            return value / 100 if cell.endswith("%") else value
    raise Refusal(f"{where}: the score must be a number such as 0.75, not {quoted(cell)}")


def _from_trec(line: str, number: int, where: str, findings: Findings) -> RankedWord:
    by_tabs = [field.strip() for field in line.strip().split("\t")]
    fields = by_tabs if len(by_tabs) == 6 else line.split()
    if len(fields) < 6 or fields[1].upper() not in ("Q0", "0"):
        raise Refusal(
            f"{where}: a TREC run has six fields (item Q0 keyword rank score run). "
            "Write a space within a field as %20"
        )
    item, _, *words, rank, score, system = fields
    if (place := whole_number(rank)) is None:
        raise Refusal(f"{where}: the rank must be a whole number such as 3, not {quoted(rank)}")
    value = _score(score, where)
    keyword = checked_text(unquote(" ".join(words)), where)
    if len(words) > 1:
        message = f"has more than six fields, so {quoted(keyword)} was read as one keyword"
        findings.warn("lines with more than six fields", where, message)
    return RankedWord(where, number, RunName(unquote(system)), unquote(item), keyword, place, value)
