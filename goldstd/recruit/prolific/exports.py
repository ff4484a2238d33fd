"""Statuses from the CSV that Prolific exports. The file holds demographics, so it is not kept."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from typing import IO

from django.core.files import File
from django.utils import timezone

from goldstd.collect.ids import folded_id
from goldstd.corpus.tables import Field, Table
from goldstd.corpus.textfiles import check_size
from goldstd.errors import Question, Refusal
from goldstd.models import Link, ProlificStudy
from goldstd.options import option
from goldstd.recruit.ids import prolific_id
from goldstd.recruit.planning import MOST_PLACES
from goldstd.recruit.prolific.client import one_at_a_time
from goldstd.recruit.prolific.replies import RemoteSubmission
from goldstd.recruit.prolific.statuses import record, submissions

MOST_BYTES = 10_000_000
_FIELDS = (
    Field("submission_id", "Submission id", required=True, also=("session_id",)),
    Field("participant_id", "Participant id", required=True),
    Field("status", "Status", required=True),
    Field("code", "Completion code", also=("completion_code", "entered_code")),
)


@dataclass(frozen=True)
class ProlificExport:
    file: File[bytes]
    places: int | None = option(None, "The study's, in total.", least=1, most=MOST_PLACES)


class _Row(RemoteSubmission):
    code: str


def read_export(links: list[Link], file: IO[bytes], name: str, places: int | None = None) -> Link:
    """Record its statuses on the one of these links that its people came by.

    `places` is how many the study has on Prolific, which the file does not say.
    """
    rows = _rows(file, name)
    with one_at_a_time():
        link = _whose(links, rows, name)
        study_id = _study_id(link, rows, name)
        study = link.prolific_studies.filter(prolific_id=study_id).first()
        study = study or ProlificStudy(link=link, prolific_id=study_id)
        study.places, study.read = places or study.places, timezone.now()
        if study.is_draft:
            study.status = "ACTIVE"
        for row in rows:  # The file has only the code that asks for a return.
            row.return_requested = row.code if row.code == link.no_consent_code else None
        record(link, [(study, rows)], may_be_old=True)
        link.prolific_studies.filter(prolific_id="", submissions=None).delete()
    return link


def _rows(file: IO[bytes], name: str) -> list[_Row]:
    check_size(file.seek(0, os.SEEK_END), name, MOST_BYTES)
    rows = []
    try:
        for row in Table(file, name, _FIELDS):
            submission, person = prolific_id(row["submission_id"]), row["participant_id"]
            if not (submission and row["status"]):
                raise row.refusal("a submission's id or status is missing")
            status, code = row["status"], row["code"]
            rows.append(_Row(id=submission, participant_id=person, status=status, code=code))
    except Question:
        raise Refusal(
            f"{name} is not Prolific's export, which has the columns “Submission id”, "
            "“Participant id” and “Status”."
        ) from None
    return rows


def _whose(links: list[Link], rows: list[_Row], name: str) -> Link:
    """By the surest sign that any link of the study shows, since a return cannot be undone."""
    named, people = {row.id for row in rows}, {folded_id(row.participant_id) for row in rows}
    codes = {row.code for row in rows}
    by_submission, by_code, by_person = [], [], []
    for link in links[0].study.links.filter(kind=Link.Kind.PROLIFIC):
        came = list(link.enrolments.values_list("prolific_submission", "participant__platform_id"))
        if any(submission in named for submission, _ in came):
            by_submission.append(link)
        elif any(not submission and folded_id(person) in people for submission, person in came):
            by_person.append(link)
            if link.completion_code in codes:
                by_code.append(link)
    found = [link for link in links if link in (by_submission or by_code or by_person)]
    if not found:
        where = "this link" if len(links) == 1 else "a Prolific link of this study"
        raise Refusal(f"No submission in {name} came by {where}. Is it another study's export?")
    if len(found) > 1:
        raise Refusal(f"The people in {name} came by several links. Upload it on its link's page.")
    return found[0]


def _study_id(link: Link, rows: list[_Row], name: str) -> str:
    named = {row.id for row in rows}
    came = link.enrolments.values_list("prolific_submission", "prolific_study")
    known = submissions(link).values_list("prolific_id", "study__prolific_id")
    said = Counter(study for submission, study in [*came, *known] if study and submission in named)
    if said:
        return said.most_common(1)[0][0]
    # Prolific calls the file prolific_export_ID.csv.
    in_name = re.search("[0-9a-f]{24}", name)
    return in_name[0] if in_name else ""
