"""How a table of answers is laid out, and which item each of its rows or columns means."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO

from django.db.models import F, Min

from annotator.text import Language
from goldstd.collect.ballots import in_use
from goldstd.core.errors import Refusal
from goldstd.files.findings import ITEM, keywords_in
from goldstd.files.names import IMAGE_FILE, ItemNames, KnownItem
from goldstd.files.tables import Field, Row, Table, check_columns
from goldstd.files.text import quoted
from goldstd.models import Answer, Study, Task

_PERSON = Field("participant", "Participant", required=True)
_TASK = Field("task", "Task", required=True, values=tuple(Task.values))
_KEYWORD = Field("keyword", "Keywords", required=True, several=True)
_STATUS = Field("status", "Status", also=("assignmentstatus",))
_DESCRIPTION = Field(
    "description", "Descriptions", required=True, several=True, also=("caption", "comment")
)
_OF_KEYWORDS = (
    ITEM,
    _PERSON,
    _TASK,
    _KEYWORD,
    Field("shown", "Words shown"),
    _STATUS,
    Field("round", "Round"),
    Field("rounds", "All the item's rounds"),
    Field("order", "Order"),
    Field("simulated", "Simulated"),
)
_OF_DESCRIPTIONS = (
    replace(ITEM, also=("image", "image_name", "file_name", "filename")),
    _DESCRIPTION,
    replace(_PERSON, required=False),
    _STATUS,
)
_SURVEY_IDS = ("prolific_pid", "workerid", "email_address", "username", "responseid")
_BY_IMAGE = (replace(_PERSON, also=_SURVEY_IDS), _TASK, _KEYWORD, _STATUS)
FIELDS = (*_OF_KEYWORDS, _DESCRIPTION)
"""All that a column may be chosen as."""
Layout = tuple[Table, dict[str, list[str]]]
"""With, for a survey that has columns for each image, their headings by the image's name."""
_Images = dict[str, tuple[str, str]]
"""By a column's heading, the image that it names and its other words."""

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


class ItemFinder(ItemNames):
    def __init__(self, study: Study, *, skip_unknown: bool) -> None:
        read = ("study", "key", "key_is_given", "image_name", "image_sha256", "source_url")
        items = study.items.order_by("pk").only(*read).annotate(folder=F("extra__folder"))
        if not items:
            raise Refusal("This study has no items yet. Import them first.")
        known = {}
        for item in items:
            image = (item.image_name, item.image_sha256, item.source_url, str(item.folder or ""))
            known[item.pk] = KnownItem(item.key, item.blind_key, *image)
        super().__init__(known.items(), skip_unknown=skip_unknown)
        self.language = study.language
        ballots = in_use(study.ballots.filter(task=Task.CONTEXT))
        self._first_rounds = dict[int, int](ballots.values_list("item").annotate(Min("round")))

    def first_round(self, item_id: int | None, task: str) -> int:
        """Where an answer that names no round belongs. An item that came late has no round 1."""
        return self._first_rounds.get(item_id or 0, 1) if task == Task.CONTEXT else 1


def table_of(stream: IO[bytes], name: str, items: ItemFinder, columns: Sequence[str]) -> Layout:
    chosen = check_columns(columns, FIELDS)
    if "description" in chosen:
        return Table(stream, name, _OF_DESCRIPTIONS, columns), {}
    first = _first_row(stream, name, _OF_KEYWORDS)
    if not columns and "keyword" not in first:
        # As Flickr's captions come. Beside other columns, a comment could be about anything.
        row = _first_row(stream, name, _OF_DESCRIPTIONS)
        others = {heading.strip() for heading in row.others()} - {"comment_number", "split"}
        if "item" in row and "description" in row and not others:
            return Table(stream, name, _OF_DESCRIPTIONS), {}
    if "item" not in first and "item" not in chosen:
        images = {each: found for each in first.cells if (found := _image_in(first, each, items))}
        named = {image for image, _ in images.values()}
        # One heading, such as "Worker", may share a word with an id by chance.
        if len(named) > 1 or any(map(IMAGE_FILE.search, named)):
            return _by_image(stream, name, columns, first, images)
    table = Table(stream, name, _OF_KEYWORDS, columns)
    if chosen.get("keyword"):
        _check_for_sentences(stream, table, chosen, items.language)
    return table, {}


def rows_by_image(row: Row, by_image: dict[str, list[str]], seen: Counter[object]) -> Iterator[Row]:
    """A row for each image, as if the table had been reshaped."""
    fixed = dict(row.fixed)
    if row.headings.get("participant") == ["Timestamp"]:  # Two may send a form in one second.
        seen[time := row["participant"]] += 1
        fixed["participant"] = f"{time} #{seen[time]}"
    for image, headings in by_image.items():
        where = f"{row.where}, column {quoted(headings[0])}"
        its_own = {**row.headings, "keyword": headings}
        yield replace(row, where=where, headings=its_own, fixed=fixed | {"item": image})


def status_of(row: Row, table: Table) -> tuple[str | None, str]:
    """The answer's status here, if the row gives one, and any cause to leave the row out."""
    cell = row.filled("status")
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


def _first_row(stream: IO[bytes], name: str, fields: Sequence[Field]) -> Row:
    """With whichever of the fields it has. What is wrong with the table is said when it is read."""
    table = Table(stream, name, [replace(each, required=False) for each in fields])
    with suppress(Refusal):
        for row in table:
            return row
    return Row(name, 0)


def check_can_extract(name: str, language: Language) -> None:
    if not language.is_english:
        raise Refusal(
            f"Nothing was imported. {name} holds descriptions, and keywords can be extracted from "
            f"English ones only. This study is in {language.name}, so import keywords instead."
        )


def _check_for_sentences(
    stream: IO[bytes], table: Table, chosen: dict[str, list[str]], language: Language
) -> None:
    """Cut at their commas, sentences would give such keywords as "and barks"."""
    rows = [row for row in islice(table, 50) if not row.problem]
    cells = [cell.strip() for row in rows for cell in row.several("keyword") if cell.strip()]
    if 2 * sum(map(_is_sentence, cells)) > len(cells) and chosen["keyword"] != ["keyword"]:
        check_can_extract(table.name, language)
        columns = [f"description={heading}" for heading in chosen["keyword"]]
        columns += [f"{each}={rows[0].headings[each][0]}" for each in ("item", "participant")]
        other = Table(stream, table.name, _OF_DESCRIPTIONS, columns)
        next(iter(other))
        raise other.question(
            f"{table.name}: {quoted(chosen['keyword'][0])} holds sentences, not keywords. Choose "
            "it as the description, in place of the keyword, and its keywords will be extracted."
        )


def _is_sentence(cell: str) -> bool:
    words = max((len(part.split()) for part in keywords_in(cell)), default=0)
    return words >= (3 if cell.endswith((".", "!")) else 6)


def _by_image(
    stream: IO[bytes], name: str, columns: Sequence[str], first: Row, images: _Images
) -> Layout:
    chosen = check_columns(columns, FIELDS)
    assumed = [] if "keyword" in chosen else [f"keyword={heading}" for heading in images]
    if first.cells.keys() - images.keys() == {"Timestamp"} and "participant" not in chosen:
        assumed.append("participant=Timestamp")
    table = Table(stream, name, _BY_IMAGE, [*columns, *assumed])
    by_image, wordings = defaultdict(list), set()
    for heading in next(iter(table)).headings["keyword"]:
        if heading not in images:
            raise table.question(
                f"{name}: the column {quoted(heading)} names no image. Put the image's file name "
                "or id in its heading, or leave it out."
            )
        image, wording = images[heading]
        by_image[image].append(heading)
        wordings.add(tuple(re.findall(r"[^\W\d_]+", wording.casefold())))
    if len(wordings) > 1 and "keyword" not in chosen:
        raise table.question(
            f"{name} has columns for each image, but they ask different things. Choose those "
            "that hold keywords."
        )
    return table, by_image


def _image_in(row: Row, heading: str, items: ItemFinder) -> tuple[str, str] | None:
    """The file name or id in a column's heading, or in Qualtrics' question, and the other words."""
    for text in (heading[:1000], row.questions.get(heading, "")[:1000]):
        if file := IMAGE_FILE.search(text):
            # Its name may have spaces, so it may begin at any word.
            starts = re.finditer(r"(?<![^\s\[(\"“'‘])[^\s\[(\"“'‘]", text[: file.start()])
            names = [text[start.start() : file.end()] for start in starts] or [file[0]]
            found = [next(filter(items.with_image, names), names[-1])]
        else:
            # A small number among words is more likely the question's than an id.
            words = re.findall(r"(?<![\w-])(?!\d{1,3}\b)\w[\w-]*", text)
            whole = re.sub(r"(_\d| \(\d\))$", "", text.strip())
            names = [text.strip(), whole, *re.findall(r"\[(.*?)\]", text), *reversed(words)]
            found = list(filter(items.matching, names))
        if found:
            return found[0], text.replace(found[0], "")
    return None
