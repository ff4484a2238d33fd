"""What results and releases need to know of Prolific: who has returned, and what was paid."""

import os
from datetime import timedelta
from typing import Any

from django.db.models import F, Max, Min, QuerySet
from django.utils import timezone

from goldstd.core.errors import Refusal
from goldstd.models import Enrolment, Link, ProlificStudy, Study, Submission

FRESH_FOR = timedelta(hours=1)


def prolific_token() -> str:
    return os.environ.get("PROLIFIC_TOKEN", "").strip()


def sync_if_able(study: Study) -> None:
    if prolific_token():
        from goldstd.recruit.prolific.statuses import sync  # It loads pydantic and urllib3.

        sync(study)


def read_statuses_first(study: Study) -> None:
    """Learn who has withdrawn by returning their submission, or refuse. Not in a transaction."""
    if not _may_return(study).exists():
        return
    sync_if_able(study)
    people = _may_return(study).annotate(read=Max("link__prolific_studies__read"))
    known = people.filter(read__gt=timezone.now() - FRESH_FOR).filter(read__gt=F("consented"))
    if people.count() > known.count():
        raise Refusal(
            "Whoever returns their submission on Prolific has withdrawn, so read the statuses "
            "first: set PROLIFIC_TOKEN, or upload a new export from Prolific on the link's page. "
            "If someone did not come from Prolific, exclude them."
        )


def statuses_note(study: Study) -> str:
    """When the statuses were last read. Empty if nobody who counts can still return."""
    links = set(_may_return(study).values_list("link", flat=True))
    studies = ProlificStudy.objects.filter(link__in=links)
    times = [at for _, at in studies.values_list("link").annotate(at=Min("read"))]
    if len(times) < len(links):
        return "Prolific's statuses have not been read, so people who returned may still count."
    if not times:
        return ""
    return (
        f"Prolific's statuses were last read on {min(times):%Y-%m-%d at %H:%M} UTC. "
        "Anyone who has returned their submission since then still counts."
    )


def recorded_pay(link: Link) -> list[dict[str, Any]]:
    """Each `reward` (pence or cents) and `currency` that people worked for, with its `images`."""
    worked = Submission.objects.filter(Submission.FOR_THE_WORK, study__link=link)
    terms = worked.exclude(study__reward=None).values(
        reward=F("study__reward"),
        currency=F("study__currency"),
        images=F("enrolment__images_per_person"),
    )
    return [dict(each) for each in terms.distinct().order_by("reward", "currency", "images")]


def _may_return(study: Study) -> QuerySet[Enrolment]:
    paid = Submission.objects.filter(
        Submission.FOR_THE_WORK, study__link__study=study, status__in=Submission.PAID
    )
    return Enrolment.objects.filter(
        link__study=study,
        link__kind=Link.Kind.PROLIFIC,
        answered__gt=0,
        participant__excluded=False,
    ).exclude(pk__in=paid.values("enrolment"))
