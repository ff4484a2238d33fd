"""A file's runs, read, ranked and normalised. It needs no study, so `score` reads them too."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import IO, Literal, NamedTuple
from urllib.parse import unquote

from annotator.document import WordClasses
from annotator.text import Language, replies
from goldstd.core.errors import Refusal
from goldstd.core.wording import listed
from goldstd.files.findings import ITEM, Findings, checked_text
from goldstd.files.names import ItemNames, check_system_name, unknown_item
from goldstd.files.tables import MISSING, Field, Row, Table, whole_number
from goldstd.files.text import opening, quoted, read_lines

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
EVERY_SYSTEM = "all"
MOST_RUNS = 200
MOST_WORDS = 10_000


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
    form: Literal["keyword", "list", "reply", "description"] = "keyword"
    """Only a cell with neither rank nor score is a whole list. Under “reply” a model wrote it."""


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
            if is_coco:  # Its results format has a description for each image.
                image, text = row["image_id"], row["caption"]
                yield RankedWord(row.where, row.line, RunName(), image, text, 1, form="description")
                continue
            for word in _from_row(row, findings):
                if word.form != "keyword":
                    if (word.item, word.run) in replied:
                        raise table.question(f"{table.name} has no column named rank or score.")
                    replied.add((word.item, word.run))
                yield word


def _from_row(row: Row, findings: Findings) -> Iterator[RankedWord]:
    run = RunName(
        row["system"],
        row.one_of("caption", ("seen", "withheld"), optional=True),
        row.one_of("learnt_from", ("intuition", "context", "caption", "alt"), optional=True),
    )
    score = None
    ranked: Sequence[tuple[int | None, str]]
    if len(row.headings["keyword"]) > 1 or isinstance(row.value("keyword"), list):
        given = [cell for cell in row.several("keyword") if cell.strip() not in ("", *MISSING)]
        ranked = list(enumerate(given, start=1)) or [(0, "")]
    elif "rank" not in row and "score" in row:
        ranked = [(None, cell := row.filled("keyword"))]
        score = _score(row["score"], row.where) if cell else None
    elif "rank" not in row:
        word = RankedWord(row.where, row.line, run, row["item"], row.filled("keyword"), 1)
        is_reply = row.headings["keyword"][0].strip().lower() == "reply"
        yield word._replace(form="reply" if is_reply else "list")
        return
    else:
        rank, cell = row.whole_number("rank"), row["keyword"]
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
        findings.warn_of_markup(cell, where)
    if re.search(r"[\s:(]-?[01]\.\d+\)?$", cell):
        message = f"{quoted(cell)} counts as a keyword, though it may end in a score"
        findings.warn("keywords that may end in a score", where, message)
    else:
        findings.warn_of_odd_keyword(cell, where)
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


class ItemWords(NamedTuple):
    item_id: int
    words: list[str]
    raw: str = ""
    """The cells that the words were read from, if they said more than the words."""
    error: str = ""


class RunFile(NamedTuple):
    runs: dict[RunName, list[ItemWords]]
    kept: Counter[RunName]
    """How many rows of each."""
    given: int


def read_runs(
    words: Iterable[RankedWord],
    items: ItemNames,
    findings: Findings,
    system: str,
    caption: str,
    word_classes: WordClasses,
    language: Language,
    other_script: bool = False,
) -> RunFile:
    """`system` and `caption` name the file's run, or choose among its runs if it has several."""
    name = findings.name
    found: dict[RunName, dict[int, list[RankedWord]]] = defaultdict(lambda: defaultdict(list))
    for word in words:
        if word.form == "description" and not language.is_english:
            raise Refusal(
                f"{name} holds descriptions. Keywords can be extracted from them only in English, "
                f"and this study is in {language.name}."
            )
        by_item = found[word.run]
        if len(found) > MOST_RUNS:
            raise Refusal(f"{name} holds more than the limit of {MOST_RUNS} runs.")
        with findings.noting():
            if item_id := items.find(word.where, word.item):
                by_item[item_id].append(word)
            else:
                findings.skip("words for an unknown item", word.where, unknown_item(word.item))
    findings.refuse_if_any()

    sizes = {run: sum(map(len, by_item.values())) for run, by_item in found.items()}
    file = RunFile({}, Counter(), given=sum(sizes.values()) + findings.skipped)
    chosen = _chosen(list(found), name, system, caption)
    for written, run in chosen.items():
        skipped = findings.skipped
        for item_id, rows in sorted(found[written].items()):
            with findings.noting():
                ranked = _in_order(rows, language, findings)
                output = _output(item_id, ranked, word_classes, language, findings)
                file.runs.setdefault(run, []).append(output)
        file.kept[run] = sizes[written] - (findings.skipped - skipped)
    findings.refuse_if_any()
    if not file.runs:
        findings.refuse_as_empty("keywords for this study's items")
    for run, outputs in file.runs.items():
        its = [word for output in outputs[:1000] for word in output.words[:10]]
        if not other_script and replies.is_other_script(its, language):
            raise Refusal(
                f"{name}: the keywords of {quoted(run.system)}, such as {quoted(its[0])}, are in "
                f"another script than {language.name}. Is it the right file? If so, choose "
                "“Accept another script” (--other-script)."
            )
    if others := [run for run in found if run not in chosen]:
        findings.skipped += sum(sizes[run] for run in others)
        names = listed(quoted(", ".join(filter(None, run))) for run in others)
        findings.note(f"{name}: not asked for, and so skipped: {names}.")
    return file


def _chosen(found: list[RunName], name: str, system: str, caption: str) -> dict[RunName, RunName]:
    """The file's runs that are wanted, each with the name that it gets here."""
    for part in ("system", "caption"):
        if len({bool(getattr(run, part)) for run in found}) > 1:
            raise Refusal(f"{name}: some rows give a {part} and others do not. Fill in the rest.")
    systems = sorted({run.system for run in found})
    known = ", ".join(map(quoted, systems))
    if system in systems:
        names = {system: system}
    elif system == EVERY_SYSTEM:
        if "" in systems:
            raise Refusal(f"{name} has no system column, so give the system's name.")
        names = {each: each for each in systems}
    elif len(systems) <= 1:
        names = dict.fromkeys(systems, system)
    else:
        raise Refusal(
            f"{name} holds several systems: {known}. Name one of them, "
            f"or give the name “{EVERY_SYSTEM}” to import each under its own."
        )
    mode = caption or "seen"
    chosen = {
        run: run._replace(system=check_system_name(names[run.system]), caption=run.caption or mode)
        for run in found
        if run.system in names and (not caption or run.caption in ("", caption))
    }
    if found and not chosen:
        raise Refusal(f"The caption column of {name} never says “{caption}” for this system.")
    if len(set(chosen.values())) < len(chosen):
        raise Refusal(f"{name} has systems whose names differ only in spacing: {known}.")
    return chosen


def _in_order(rows: list[RankedWord], language: Language, findings: Findings) -> list[RankedWord]:
    """One item's rows that have a keyword, best first."""
    if len(rows) > MOST_WORDS:
        raise Refusal(f"{rows[0].where}: this item has more than the {MOST_WORDS:,} words allowed")
    # TREC's own tools go by the score, whatever the rank says, and then backwards by the word.
    rows = sorted((row for row in rows if row.keyword), key=lambda row: row.line)
    if rows and rows[0].rank is None:
        findings.note(f"{findings.name} has no ranks, so the highest score was put first.")
        return sorted(rows, key=_place)
    if rows and rows[0].score is not None:
        rows.sort(key=lambda row: row.keyword, reverse=True)
    rows.sort(key=_place)
    for earlier, row in pairwise(rows):
        if _place(row) != _place(earlier):
            if (row.rank or 0) < (earlier.rank or 0):
                message = "the score and the rank disagree, and the higher score was put first"
                findings.warn("ranks that disagree with their scores", row.where, message)
        elif row.score is not None:
            message = f"ties with {quoted(earlier.keyword)}, and follows it as in trec_eval"
            findings.warn("ties of both score and rank", row.where, message)
        elif row.form != "keyword":
            raise Refusal(f"{row.where}: this image has a description already, at {earlier.where}")
        elif language.normalise(row.keyword) != language.normalise(earlier.keyword):
            raise Refusal(
                f"{row.where}: rank {row.rank} of this item already went to "
                f"{quoted(earlier.keyword)} on line {earlier.line}. Give each word its own rank"
            )
    return rows


def _output(
    item_id: int,
    rows: list[RankedWord],
    word_classes: WordClasses,
    language: Language,
    findings: Findings,
) -> ItemWords:
    """A reply that is not understood fails its item (rule 19)."""
    raw = "\n".join(row.keyword for row in rows)
    form = rows[0].form if rows else "keyword"
    try:
        if form != "keyword":
            if form == "description":
                words = replies.described_keywords(raw, word_classes, language)
            else:
                words = replies.listed_keywords(raw, language, several=form == "reply")
            return ItemWords(item_id, words[:MOST_WORDS], raw)
        given = [replies.one_keyword(row.keyword, language) for row in rows]
    except replies.NotUnderstood as error:
        message = f"this item failed, and is not scored. {error}"
        findings.warn("failed items", rows[0].where, message)
        findings.skipped += len(rows)
        return ItemWords(item_id, [], raw[: replies.LONGEST_REPLY], str(error))
    is_changed, distinct = False, dict[str, None]()
    for row, word in zip(rows, given, strict=True):
        is_changed |= word != language.normalise(row.keyword)
        if not word:
            cause = "is a heading" if language.normalise(row.keyword) else "has no letter or digit"
            findings.skip("cells with no keyword", row.where, f"{quoted(row.keyword)} {cause}")
        elif word in distinct:
            cause = f"{quoted(row.keyword)} repeats the better-ranked {quoted(word)}"
            findings.skip("repeated keywords", row.where, cause)
        else:
            distinct[word] = None
    if is_changed:
        dress = "numbering and emphasis"
        if language.version == 1:
            dress = "numbering, emphasis and leading articles"
        findings.note(f"{findings.name}: {dress} were taken off.")
    return ItemWords(item_id, list(distinct), raw if is_changed else "")


def _place(row: RankedWord) -> tuple[float, int]:
    return -(row.score or 0), row.rank or 0
