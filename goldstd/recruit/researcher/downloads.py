"""The payment lists as files, for the pages and the API alike."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django.http import HttpResponse, QueryDict
from django.utils.http import content_disposition_header
from rest_framework import serializers

from goldstd.errors import Refusal
from goldstd.models import Link
from goldstd.recruit import payments
from goldstd.recruit.payments import Account, Kind
from goldstd.recruit.prolific.syncing import sync_if_able
from goldstd.wording import counted


class PartSerializer(serializers.Serializer[Any]):
    part = serializers.IntegerField(
        min_value=1, max_value=100_000, default=1, help_text="Past the last part, it is empty."
    )
    prolific_study = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="Only the people of this Prolific study; if empty, those of no known study.",
    )


class BonusSerializer(PartSerializer):
    per_answer = serializers.DecimalField(
        max_digits=7,
        decimal_places=4,
        min_value=Decimal("0.0001"),
        help_text="In pounds or dollars: 0.05 is five pence or cents.",
    )
    after = serializers.IntegerField(
        min_value=0, max_value=100_000, default=0, help_text="Answers that the base pay covers."
    )


class PartialPaySerializer(PartSerializer):
    reward = serializers.DecimalField(
        max_digits=6,
        decimal_places=2,
        min_value=Decimal("0.01"),
        required=False,
        help_text="For a whole submission, in pounds or dollars, if Prolific has not told us.",
    )


def read_query(
    serializer: type[serializers.Serializer[Any]], query: Mapping[str, Any]
) -> dict[str, Any]:
    """The values, or a refusal that names the first wrong one."""
    sent = serializer(data=query)
    if not sent.is_valid():
        name, problems = next(iter(sent.errors.items()))
        # A list's problems are by the place of the wrong entry.
        [problem, *_] = next(iter(problems.values())) if isinstance(problems, dict) else problems
        raise Refusal(f"{name.replace('_', ' ').capitalize()}: {problem}")
    return dict(sent.validated_data)


def accounts_now(link: Link, prolific_study: str | None) -> list[Account]:
    """A list that was made from old statuses would pay people again."""
    if link.kind == Link.Kind.PROLIFIC:
        sync_if_able(link.study)
    return payments.accounts(link, prolific_study)


def approvals(link: Link, query: QueryDict) -> HttpResponse:
    terms = read_query(PartSerializer, query)
    owed = payments.approvals(accounts_now(link, terms.get("prolific_study")))
    lines = payments.hand_over(link, Kind.APPROVAL, owed, terms["part"])
    return _file(link, f"approve-{terms['part']}.txt", lines, "text/plain")


def partial_pay(link: Link, query: QueryDict) -> HttpResponse:
    terms = read_query(PartialPaySerializer, query)
    owed = payments.partial_pay(
        accounts_now(link, terms.get("prolific_study")), terms.get("reward")
    )
    lines = payments.hand_over(link, Kind.PARTIAL, owed, terms["part"])
    return _file(link, f"partial-pay-{terms['part']}.txt", lines, "text/plain")


def bonuses(link: Link, query: QueryDict) -> HttpResponse:
    terms = read_query(BonusSerializer, query)
    people = accounts_now(link, terms.get("prolific_study"))
    owed = payments.bonuses(people, terms["per_answer"], terms["after"])
    needed = len(payments.parts(len(owed), payments.BONUSES_PER_PART))
    # The page has a button for each part of the list that it last worked out.
    if query.get("parts") not in (None, str(needed)):
        raise Refusal(
            f"On these terms the list has {counted(needed, 'part')}. Make the list again."
        )
    lines = payments.hand_over(link, Kind.BONUS, owed, terms["part"])
    name = f"bonus-at-{terms['per_answer'].normalize():f}-{terms['part']}.txt"
    return _file(link, name, lines, "text/plain")


def everyone(link: Link, query: QueryDict) -> HttpResponse:
    return _file(link, "everyone.csv", payments.roll(link), "text/csv")


def _file(link: Link, ending: str, text: str, kind: str) -> HttpResponse:
    name = f"{link.study.name}-link-{link.pk}-{ending}"
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(text, f"{kind}; charset=utf-8", headers=headers)
