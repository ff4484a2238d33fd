"""What the pages, the API and the commands take for Prolific, and what the API sends back."""

from decimal import Decimal
from typing import Any

from rest_framework import serializers

from goldstd.models import ProlificStudy

_MOST = 1_000_000


class DraftTermsSerializer(serializers.Serializer[Any]):
    minutes = serializers.DecimalField(
        4, 1, min_value=Decimal(1), help_text="For one person, reading included."
    )
    hourly = serializers.DecimalField(
        5, 2, min_value=Decimal("0.01"), help_text="In pounds or dollars."
    )
    places = serializers.IntegerField(
        min_value=1, max_value=_MOST, required=False, help_text="Fewer than needed, for a pilot."
    )
    project = serializers.CharField(
        required=False, allow_blank=True, help_text="A Prolific project's name or id."
    )


class SyncSerializer(serializers.Serializer[Any]):
    prolific_study = serializers.CharField(
        required=False, allow_blank=True, help_text="The id of a study that is not found otherwise."
    )


class ProlificExportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    places = serializers.IntegerField(
        min_value=1, max_value=_MOST, required=False, help_text="The study's, in total."
    )


class OfferSerializer(serializers.Serializer[Any]):
    prolific_study = serializers.CharField()
    more = serializers.IntegerField(min_value=1, max_value=_MOST)
    total = serializers.IntegerField(
        min_value=1, max_value=_MOST, help_text="The places that the study then has."
    )
    reward = serializers.IntegerField(help_text="For a place, in pence or cents.")
    price = serializers.CharField(read_only=True)


class OwedSerializer(serializers.Serializer[Any]):
    submissions = serializers.ListField(
        child=serializers.IntegerField(), help_text="Our numbers for them."
    )
    rewards = serializers.IntegerField(help_text="Their sum, in pence or cents.")
    price = serializers.CharField(read_only=True)


class ApprovalSerializer(OwedSerializer):
    again = serializers.BooleanField(default=False, help_text="True to send `unconfirmed` again.")


class ProlificStudySerializer(serializers.ModelSerializer[ProlificStudy]):
    id = serializers.CharField(source="prolific_id")
    url = serializers.CharField()

    class Meta:
        model = ProlificStudy
        fields = ["id", "url", "status", "places", "reward", "currency", "read"]


class ProlificOverviewSerializer(serializers.Serializer[Any]):
    summary = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())
    has_token = serializers.BooleanField()
    studies = ProlificStudySerializer(many=True)
    statuses = serializers.DictField(child=serializers.IntegerField())
    places_needed = serializers.IntegerField()
    offer = OfferSerializer(allow_null=True, help_text="Send it to `places/` to buy them.")
    owed = OwedSerializer(help_text="Send it to `approve/` to pay them.")
    unconfirmed = OwedSerializer(help_text="Approved by us, and not yet by Prolific's account.")
    to_decide = serializers.DictField(
        child=serializers.IntegerField(), help_text="Await your own review, by reason."
    )
