"""Each submission's status, from Prolific's API or its export, and what follows for the work."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from django.core.files import File
from django.db.models import Count, QuerySet
from django.forms import model_to_dict
from django.utils import timezone
from django.utils.crypto import salted_hmac

from goldstd.collect import participants
from goldstd.collect.participants import Erased, folded_id
from goldstd.core.database import study_transaction
from goldstd.core.errors import Question, Refusal
from goldstd.core.options import option
from goldstd.files.tables import Field, Table
from goldstd.files.text import check_size
from goldstd.models import Enrolment, Link, ProlificStudy, Study, Submission
from goldstd.recruit.joining import prolific_id
from goldstd.recruit.planning import MOST_PLACES
from goldstd.recruit.prolific import client
from goldstd.recruit.visits import find_visit, finish, wants_out

Status = Submission.Status

_ENDINGS: dict[str, str] = {
    Status.RETURNED: Enrolment.Outcome.RETURNED,
    Status.TIMED_OUT: Enrolment.Outcome.TIMED_OUT,
}
# Any other status comes after these.
_STAGES: list[str] = [
    *(Status.RESERVED, Status.ACTIVE, Status.TIMED_OUT, Status.AWAITING_REVIEW),
    *(Status.REJECTED, Status.RETURNED),
]


def submissions(link: Link) -> QuerySet[Submission]:
    return Submission.objects.filter(study__link=link).order_by("pk")


def record(
    link: Link,
    reported: Sequence[tuple[ProlificStudy, Sequence[client.RemoteSubmission]]],
    *,
    may_be_old: bool = False,
) -> None:
    """Safe to stop and repeat. What may be old, such as a file, takes no status backwards."""
    erased = Erased(link.study)
    with study_transaction(link.study_id, changes_results=False):
        enrolled = link.enrolments.values_list("participant__platform_id", "pk")
        people = {folded_id(platform_id): pk for platform_id, pk in enrolled}
        stored = {submission.prolific_id: submission for submission in submissions(link)}
        for study, rows in reported:
            study.save()
            for row in rows:
                enrolment_id, key = people.get(folded_id(row.participant_id)), row.id
                if not enrolment_id and row.participant_id in erased:
                    key = _untraceable(row.id)
                    if traceable := stored.pop(row.id, None):
                        traceable.delete()
                ours = stored.setdefault(key, Submission(prolific_id=key))
                before = model_to_dict(ours)
                ours.study, ours.enrolment_id = study, enrolment_id
                if not (may_be_old and ours.pk and _stage(row.status) < _stage(ours.status)):
                    ours.status = row.status
                ours.has_timed_out |= row.status == Status.TIMED_OUT
                if row.return_requested or not may_be_old:
                    ours.return_requested = bool(row.return_requested)
                if row.bonus_payments is not None:
                    ours.bonus_paid = round(sum(row.bonus_payments))
                if model_to_dict(ours) != before:
                    ours.save()
        _match_by_participant(link)
        _take_back(link)
    # On every link, since a return that was reversed may not have been the person's only one.
    work = Submission.objects.filter(Submission.FOR_THE_WORK, study__link__study=link.study_id)
    left = work.filter(status__in=_ENDINGS)
    for enrolment_id, status in list(left.values_list("enrolment", "status")):
        _let_go(link, enrolment_id, status)


def _stage(status: str) -> int:
    return _STAGES.index(status) if status in _STAGES else len(_STAGES)


def _untraceable(submission_id: str) -> str:
    """An erased person's place still counts as taken, but its id would lead to them."""
    return "erased-" + salted_hmac("submission", submission_id, algorithm="sha256").hexdigest()[:24]


def _match_by_participant(link: Link) -> None:
    """Settle which submission the work is for, of those who came without a submission's id."""
    unsaid = submissions(link).filter(enrolment__prolific_submission="")
    theirs = defaultdict(list)
    for submission in unsaid.select_related("enrolment", "study"):
        assert submission.enrolment
        studies = {submission.enrolment.prolific_study, submission.study.prolific_id} - {""}
        if len(studies) < 2:
            theirs[submission.enrolment].append(submission)
    for enrolment, candidates in theirs.items():
        # Work that one of them has paid for is not paid for again, nor withdrawn by another.
        chosen = max(
            candidates,
            key=lambda each: (
                each.status in Submission.PAID,
                each.status == Status.AWAITING_REVIEW,
                each.status != Status.RETURNED,
            ),
        )
        enrolment.prolific_submission = chosen.prolific_id
        enrolment.prolific_study = enrolment.prolific_study or chosen.study.prolific_id
        enrolment.save(update_fields=["prolific_submission", "prolific_study"])


def _take_back(link: Link) -> None:
    """Undo what followed from a return that has since been reversed."""
    work = submissions(link).filter(Submission.FOR_THE_WORK)
    in_force = work.exclude(status__in=(Status.RETURNED, Status.REJECTED)).values("enrolment")
    back = link.enrolments.filter(pk__in=in_force)
    back.filter(outcome=Enrolment.Outcome.RETURNED).update(outcome="", finished=None)
    for enrolment in back.exclude(excluded_before_return=None):
        link.study.participants.filter(pk=enrolment.participant_id).update(withdrawn=False)
        if not enrolment.excluded_before_return:
            participants.restore(enrolment.participant)
    back.update(excluded_before_return=None)


def _let_go(link: Link, enrolment_id: int, status: str) -> None:
    """Their place has gone to someone else, who needs the images that were left."""
    with study_transaction(link.study_id, changes_results=False):
        enrolment = Enrolment.objects.select_related("participant").filter(pk=enrolment_id).first()
        if not enrolment:  # Erased meanwhile.
            return
        if not enrolment.outcome and (visit := find_visit(enrolment.first_token)):
            finish(visit, _ENDINGS[status])
        person = enrolment.participant
        if status != Status.RETURNED or person.withdrawn:
            return
        # Turning back from one study before its first answer is no withdrawal from another.
        if enrolment.answered or not (person.enrolments.count() > 1 or person.answers.exists()):
            if not wants_out(person):
                enrolment.excluded_before_return = person.excluded
                enrolment.save(update_fields=["excluded_before_return"])
            participants.withdraw(person)


# Anyone can put a STUDY_ID in their address.
_MOST_UNKNOWN_STUDIES = 20


def sync(study: Study, named: Iterable[str] = ()) -> None:
    """`named` are the ids of Prolific studies that may not be found otherwise. It pays nothing."""
    with client.connected() as prolific:
        read_all(prolific, study, named)


def marker(study: Study) -> str:
    """In a draft's internal name, so that it is found even if the reply that named it is lost."""
    return f"[goldstd {study.uid.hex[:8]}]"


def read_all(prolific: client.Prolific, study: Study, named: Iterable[str] = ()) -> None:
    """Nothing is stored until all has been read."""
    account = prolific.get(client.Account, "users/me/")
    links = list(study.links.filter(kind=Link.Kind.PROLIFIC))
    stored = ProlificStudy.objects.filter(link__study=study)
    known = {each.prolific_id: each for each in stored.exclude(prolific_id="")}
    wanted = [prolific_id(given) for given in named]
    if not all(wanted):
        raise Refusal("The id of a Prolific study has only letters and digits.")
    found = []
    for study_id in dict.fromkeys([*known, *wanted, *_likely(prolific, study, links)]):
        ours = known.get(study_id)
        was_published = bool(ours and ours.status and not ours.is_draft)
        try:
            remote = prolific.get(client.RemoteStudy, f"studies/{study_id}/")
        except client.NotFound:
            if study_id in wanted or was_published:
                raise Refusal(f"The token's Prolific account has no study {study_id}.") from None
            continue
        # The token opens all of the account's studies, and this researcher may use only these.
        link = ours.link if ours and was_published else _leads_to(remote, links)
        if not link:
            if study_id in wanted:
                raise Refusal(f"Prolific's study {study_id} leads to no link of this study.")
            continue
        ours = described(prolific, ours or ProlificStudy(), link, remote, account.currency_code)
        found.append((ours, _submissions(prolific, study_id)))
    for link in links:
        record(link, [(ours, rows) for ours, rows in found if ours.link == link])
    # Drafts that were deleted there, and what stood in for a study that an export did not name.
    stored.filter(submissions=None).exclude(pk__in=[ours.pk for ours, _ in found]).delete()


def _submissions(prolific: client.Prolific, study_id: str) -> list[client.RemoteSubmission]:
    # In no order, a page may repeat some and leave others out.
    paging = {"page_size": "100", "ordering": "started_at"}
    rows = prolific.get_all(client.RemoteSubmission, "submissions/", study=study_id, **paging)
    for row in rows:
        # The spec promises the bonuses only of a single submission.
        if "bonus_payments" in row.model_fields_set:
            row.bonus_payments = row.bonus_payments or []
        elif row.status in Submission.MAY_HAVE_BONUS:
            with suppress(client.NotFound):
                paid = prolific.get(client.Bonuses, f"submissions/{row.id}/")
                row.bonus_payments = paid.bonus_payments or []
    return rows


def described(
    prolific: client.Prolific,
    ours: ProlificStudy,
    link: Link,
    remote: client.RemoteStudy,
    currency: str | None,
) -> ProlificStudy:
    """Our row, brought up to date but not saved."""
    if ours.reward != round(remote.reward) or ours.place_cost is None:
        ours.place_cost = _place_cost(prolific, round(remote.reward))
    ours.link, ours.prolific_id, ours.status = link, remote.id, remote.status
    ours.places, ours.reward = round(remote.total_available_places), round(remote.reward)
    ours.currency = remote.currency_code or ours.currency or currency or ""
    ours.read = timezone.now()
    return ours


def _place_cost(prolific: client.Prolific, reward: int) -> float | None:
    with suppress(Refusal):  # The statuses matter more. The sums then say that they lack the fee.
        terms = {"reward": reward, "total_available_places": 100}
        return prolific.ask(client.Cost, "POST", "study-cost-calculator/", **terms).total_cost / 100
    return None


def _likely(prolific: client.Prolific, study: Study, links: list[Link]) -> list[str]:
    """The studies that people came from, and those in the account that look like ours."""
    came = Enrolment.objects.filter(link__study=study).exclude(prolific_study="")
    counted = came.values_list("prolific_study").annotate(n=Count("*")).order_by("-n")
    likely = [study_id for study_id, _ in counted[:_MOST_UNKNOWN_STUDIES]]
    with suppress(client.NotFound):
        likely += [
            each.id
            for each in prolific.get_all(client.Named, "studies/")
            if marker(study) in (each.internal_name or "") or _leads_to(each, links)
        ]
    return likely


def _leads_to(remote: client.Named, links: list[Link]) -> Link | None:
    address = remote.external_study_url or ""
    return next((link for link in links if f"/join/{link.code}" in address), None)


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


class _Row(client.RemoteSubmission):
    code: str


def read_export(links: list[Link], file: IO[bytes], name: str, places: int | None = None) -> Link:
    """Record its statuses on the one of these links that its people came by.

    `places` is how many the study has on Prolific, which the file does not say.
    """
    rows = _rows(file, name)
    with client.one_at_a_time():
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
