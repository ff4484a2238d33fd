"""Reading from Prolific the studies that lead to a study's links, and their submissions."""

from collections.abc import Iterable
from contextlib import suppress

from django.db.models import Count
from django.utils import timezone

from goldstd.errors import Refusal
from goldstd.models import Enrolment, Link, ProlificStudy, Study, Submission
from goldstd.recruit.ids import prolific_id
from goldstd.recruit.prolific.client import NotFound, Prolific, connected
from goldstd.recruit.prolific.replies import (
    Account,
    Bonuses,
    Cost,
    Named,
    RemoteStudy,
    RemoteSubmission,
)
from goldstd.recruit.prolific.statuses import record

# Anyone can put a STUDY_ID in their address.
_MOST_UNKNOWN_STUDIES = 20


def sync(study: Study, named: Iterable[str] = ()) -> None:
    """`named` are the ids of Prolific studies that may not be found otherwise. It pays nothing."""
    with connected() as prolific:
        read_all(prolific, study, named)


def marker(study: Study) -> str:
    """In a draft's internal name, so that it is found even if the reply that named it is lost."""
    return f"[goldstd {study.uid.hex[:8]}]"


def read_all(prolific: Prolific, study: Study, named: Iterable[str] = ()) -> None:
    """Nothing is stored until all has been read."""
    account = prolific.get(Account, "users/me/")
    links = list(study.links.filter(kind=Link.Kind.PROLIFIC))
    stored = ProlificStudy.objects.filter(link__study=study)
    known = {each.prolific_id: each for each in stored.exclude(prolific_id="")}
    wanted = [_checked(given) for given in named]
    found = []
    for study_id in dict.fromkeys([*known, *wanted, *_likely(prolific, study, links)]):
        ours = known.get(study_id)
        was_published = bool(ours and ours.status and not ours.is_draft)
        try:
            remote = prolific.get(RemoteStudy, f"studies/{study_id}/")
        except NotFound:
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


def _submissions(prolific: Prolific, study_id: str) -> list[RemoteSubmission]:
    # In no order, a page may repeat some and leave others out.
    paging = {"page_size": "100", "ordering": "started_at"}
    rows = prolific.get_all(RemoteSubmission, "submissions/", study=study_id, **paging)
    for row in rows:
        # The spec promises the bonuses only of a single submission.
        if "bonus_payments" in row.model_fields_set:
            row.bonus_payments = row.bonus_payments or []
        elif row.status in Submission.MAY_HAVE_BONUS:
            with suppress(NotFound):
                paid = prolific.get(Bonuses, f"submissions/{row.id}/")
                row.bonus_payments = paid.bonus_payments or []
    return rows


def described(
    prolific: Prolific, ours: ProlificStudy, link: Link, remote: RemoteStudy, currency: str | None
) -> ProlificStudy:
    """Our row, brought up to date but not saved."""
    if ours.reward != round(remote.reward) or ours.place_cost is None:
        ours.place_cost = _place_cost(prolific, round(remote.reward))
    ours.link, ours.prolific_id, ours.status = link, remote.id, remote.status
    ours.places, ours.reward = round(remote.total_available_places), round(remote.reward)
    ours.currency = remote.currency_code or ours.currency or currency or ""
    ours.read = timezone.now()
    return ours


def _place_cost(prolific: Prolific, reward: int) -> float | None:
    with suppress(Refusal):  # The statuses matter more. The sums then say that they lack the fee.
        terms = {"reward": reward, "total_available_places": 100}
        return prolific.ask(Cost, "POST", "study-cost-calculator/", **terms).total_cost / 100
    return None


def _checked(given: str) -> str:
    if not (study_id := prolific_id(given)):
        raise Refusal("The id of a Prolific study has only letters and digits.")
    return study_id


def _likely(prolific: Prolific, study: Study, links: list[Link]) -> list[str]:
    """The studies that people came from, and those in the account that look like ours."""
    came = Enrolment.objects.filter(link__study=study).exclude(prolific_study="")
    counted = came.values_list("prolific_study").annotate(n=Count("*")).order_by("-n")
    likely = [study_id for study_id, _ in counted[:_MOST_UNKNOWN_STUDIES]]
    with suppress(NotFound):
        likely += [
            each.id
            for each in prolific.get_all(Named, "studies/")
            if marker(study) in (each.internal_name or "") or _leads_to(each, links)
        ]
    return likely


def _leads_to(remote: Named, links: list[Link]) -> Link | None:
    address = remote.external_study_url or ""
    return next((link for link in links if f"/join/{link.code}" in address), None)
