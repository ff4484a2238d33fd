"""A file's runs, checked, ranked and normalised. It needs no study, so `score` reads them too."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from annotator.document import WordClasses
from annotator.text import normalise
from annotator.text._cleaning import (
    LONGEST_REPLY,
    NotUnderstood,
    described_keywords,
    listed_keywords,
    one_keyword,
)
from goldstd.corpus.textfiles import quoted
from goldstd.errors import Refusal
from goldstd.exchange.imports.findings import Findings
from goldstd.exchange.imports.item_names import ItemNames, unknown_item
from goldstd.exchange.imports.run_rows import RankedWord, RunName
from goldstd.runs.names import check_system_name
from goldstd.wording import listed

EVERY_SYSTEM = "all"
MOST_RUNS = 200
MOST_WORDS = 10_000

_one_keyword = lru_cache(maxsize=20_000)(one_keyword)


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
    word_classes: WordClasses = "nouns",
) -> RunFile:
    """`system` and `caption` name the file's run, or choose among its runs if it has several."""
    name = findings.name
    found: dict[RunName, dict[int, list[RankedWord]]] = defaultdict(lambda: defaultdict(list))
    for word in words:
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
                output = _output(item_id, _in_order(rows, findings), word_classes, findings)
                file.runs.setdefault(run, []).append(output)
        file.kept[run] = sizes[written] - (findings.skipped - skipped)
    findings.refuse_if_any()
    if not file.runs:
        findings.refuse_as_empty("keywords for this study's items")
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


def _in_order(rows: list[RankedWord], findings: Findings) -> list[RankedWord]:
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
        elif normalise(row.keyword) != normalise(earlier.keyword):
            raise Refusal(
                f"{row.where}: rank {row.rank} of this item already went to "
                f"{quoted(earlier.keyword)} on line {earlier.line}. Give each word its own rank"
            )
    return rows


def _output(
    item_id: int, rows: list[RankedWord], word_classes: WordClasses, findings: Findings
) -> ItemWords:
    """A reply that is not understood fails its item (rule 19)."""
    raw = "\n".join(row.keyword for row in rows)
    form = rows[0].form if rows else "keyword"
    try:
        if form != "keyword":
            is_list = form == "list"
            words = listed_keywords(raw) if is_list else described_keywords(raw, word_classes)
            return ItemWords(item_id, words[:MOST_WORDS], raw)
        given = [_one_keyword(row.keyword) for row in rows]
    except NotUnderstood as error:
        findings.warn(
            "failed items", rows[0].where, f"this item failed, and is not scored. {error}"
        )
        findings.skipped += len(rows)
        return ItemWords(item_id, [], raw[:LONGEST_REPLY], str(error))
    is_changed, distinct = False, dict[str, None]()
    for row, word in zip(rows, given, strict=True):
        is_changed |= word != normalise(row.keyword)
        if not word:
            cause = "is a heading" if normalise(row.keyword) else "has no letter or digit"
            findings.skip("cells with no keyword", row.where, f"{quoted(row.keyword)} {cause}")
        elif word in distinct:
            cause = f"{quoted(row.keyword)} repeats the better-ranked {quoted(word)}"
            findings.skip("repeated keywords", row.where, cause)
        else:
            distinct[word] = None
    if is_changed:
        findings.note(f"{findings.name}: numbering, emphasis and leading articles were taken off.")
    return ItemWords(item_id, list(distinct), raw if is_changed else "")


def _place(row: RankedWord) -> tuple[float, int]:
    return -(row.score or 0), row.rank or 0
