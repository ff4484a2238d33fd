"""What participants send to the API, and get from it."""

from typing import Any

from rest_framework import serializers

from goldstd.models import Enrolment, Report, Task
from goldstd.recruit.endings import code_for


class TermsSerializer(serializers.Serializer[Any]):
    task = serializers.ChoiceField(Task.choices, source="link.task")
    images_per_person = serializers.IntegerField(source="link.images_per_person", allow_null=True)
    keywords_per_answer = serializers.IntegerField(source="link.study.keywords_per_answer")
    consent_text = serializers.CharField(source="consent.text")
    instructions = serializers.CharField(source="briefing.instructions")


class JoinSerializer(serializers.Serializer[Any]):
    participant = serializers.CharField(help_text="Their id on the platform that sent them.")
    consent = serializers.BooleanField(help_text="Must be true.")
    study_id = serializers.CharField(required=False, help_text="Prolific's `STUDY_ID`.")
    session_id = serializers.CharField(required=False, help_text="Prolific's `SESSION_ID`.")

    def validate_consent(self, consent: bool) -> bool:
        if not consent:
            raise serializers.ValidationError("Nobody can take part without consenting.")
        return consent


class ParticipantTokenSerializer(serializers.Serializer[Any]):
    token = serializers.CharField(help_text="Send it as `Authorization: Bearer TOKEN`.")


class AssignmentSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    task = serializers.ChoiceField(Task.choices)
    image = serializers.URLField(help_text="A JPEG. It needs no token.")
    candidates = serializers.ListField(
        child=serializers.CharField(), help_text="The shuffled pool; empty for intuition."
    )
    text = serializers.CharField(required=False, help_text="The page's, if the study shows it.")


class KeywordsSerializer(serializers.Serializer[Any]):
    keywords = serializers.ListField(
        child=serializers.CharField(allow_blank=True),
        help_text="As typed or ticked. For context, an empty list is “none of these”.",
    )
    pasted = serializers.BooleanField(default=False, help_text="Whether any of it was pasted in.")


class StoredSerializer(serializers.Serializer[Any]):
    stored = serializers.BooleanField()


class ImageReportSerializer(serializers.Serializer[Any]):
    reason = serializers.ChoiceField(Report.Reason.choices)
    note = serializers.CharField(max_length=500, allow_blank=True, default="")


class ParticipationSerializer(serializers.ModelSerializer[Enrolment]):
    code = serializers.SerializerMethodField()

    class Meta:
        model = Enrolment
        fields = ["answered", "images_per_person", "outcome", "code"]

    def get_code(self, enrolment: Enrolment) -> str | None:
        return code_for(enrolment) or None
