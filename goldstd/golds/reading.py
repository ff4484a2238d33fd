"""What the Golds pages and their API show, read from stored tables."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from annotator.text import normalise
from goldstd.golds import stored
from goldstd.golds.edits import edits_of
from goldstd.golds.item_gold import left_out_counts
from goldstd.golds.rules import rule_of
from goldstd.golds.stored import Stored
from goldstd.golds.tasks import SUGGESTIONS, SURVEY, suggest_merges, survey_golds
from goldstd.models import Gold, GoldEdit, Study

Row = dict[str, Any]


def read_survey(study: Study, *parts: str) -> Stored:
    return stored.read(study, SURVEY, parts, survey_golds)


def read_suggestions(study: Study) -> Stored:
    return stored.read(study, SUGGESTIONS, ["pairs"], suggest_merges)


def gold_sizes(study: Study, survey: Stored) -> list[Row]:
    if not survey.table:
        return []
    sizes = survey.table.summary
    return [
        sizes[gold]
        | {"gold": gold, "rule": rule_of(study, gold)}
        | {"left_out": left_out_counts(sizes[gold]["left_out"])}
        for gold in Gold
    ]


def keyword_lines(survey: Stored, containing: str = "", *, rarest_first: bool = False) -> list[str]:
    """A line for each keyword. `keyword_rows` unpacks those of one page."""
    text = survey.parts.get("keywords", b"").decode()
    lines = text.split("\n") if text else []
    if containing.strip():
        # "Glasses" should find "glass", and "glasses case" too.
        typed = " ".join(containing.casefold().split())
        normal = normalise(containing) or typed
        found = (line for line in lines if typed in line or normal in line)
        lines = [line for line in found if _holds(line.partition("\t")[0], typed, normal)]
    return lines[::-1] if rarest_first else lines


def keyword_rows(study: Study, lines: Sequence[str]) -> list[Row]:
    """With the edits made since the survey, so that a page never offers the same one twice."""
    edits = edits_of(study)
    return [
        {
            "keyword": word,
            "images": int(images),
            "votes": dict(zip(Gold.values, map(int, votes), strict=True)),
            "counts_as": edits.get(word, word),
        }
        for word, images, *votes in (line.split("\t") for line in lines)
    ]


def open_suggestions(study: Study, found: Stored) -> list[Row]:
    """Those that no edit has overtaken since they were found."""
    edits = edits_of(study)
    rows = (
        row | {"into": edits.get(row["into"], row["into"])}
        for row in found.json("pairs", [])
        if row["word"] not in edits
    )
    return [row for row in rows if row["into"] not in (None, row["word"])]


def edit_log(study: Study) -> QuerySet[GoldEdit]:
    return study.gold_edits.select_related("made_by", "undone_by").order_by("-pk")


def _holds(word: str, *parts: str) -> bool:
    return any(part in word for part in parts)
