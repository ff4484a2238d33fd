from functools import partial
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from goldstd.access import researcher
from goldstd.api import StudyAPIView
from goldstd.golds import edits, reading
from goldstd.golds.rules import Rule, rule_of, set_rules
from goldstd.golds.stored_api import StoredListView
from goldstd.jobs.api import JobSerializer
from goldstd.models import GoldEdit, Task


class LeftOutCountSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField()
    items = serializers.IntegerField()


class GoldSizeSerializer(serializers.Serializer[Any]):
    gold = serializers.CharField()
    rule = serializers.CharField()
    items = serializers.IntegerField(help_text="Those that have this gold, in all splits.")
    keywords_per_item = serializers.FloatField(allow_null=True)
    distinct_keywords = serializers.IntegerField(help_text="Before the gold rule.")
    topping_up = serializers.IntegerField(help_text="Items whose top-up round is not yet full.")
    left_out = LeftOutCountSerializer(many=True)


class GoldRulesSerializer(serializers.Serializer[Any]):
    intuition = serializers.CharField(required=False, help_text="`union` or `at-least-N`.")
    context = serializers.CharField(  # type: ignore[assignment]
        required=False, help_text="`union`, `at-least-N` or `dawid-skene`."
    )


class GoldKeywordQuery(serializers.Serializer[Any]):
    q = serializers.CharField(default="", allow_blank=True, max_length=200)
    rarest_first = serializers.BooleanField(default=False)


class GoldKeywordSerializer(serializers.Serializer[Any]):
    keyword = serializers.CharField()
    images = serializers.IntegerField()
    votes = serializers.DictField(child=serializers.IntegerField(), help_text="By gold.")
    counts_as = serializers.CharField(allow_null=True, help_text="Null if it is struck out.")


class SuggestionSerializer(serializers.Serializer[Any]):
    word = serializers.CharField()
    into = serializers.CharField()
    reason = serializers.CharField(help_text="`spacing`, `spelling` or `synonym`.")
    images = serializers.IntegerField()


class GoldEditSerializer(serializers.ModelSerializer[GoldEdit]):
    """`into` is empty for a keyword that is struck out."""

    made_by = serializers.CharField(source="made_by.username", allow_null=True, read_only=True)
    undone_by = serializers.CharField(source="undone_by.username", allow_null=True, read_only=True)

    class Meta:
        model = GoldEdit
        fields = ["id", "word", "into", "made", "made_by", "undone", "undone_by"]
        read_only_fields = fields


class StrikeSerializer(serializers.Serializer[Any]):
    words = serializers.ListField(
        child=serializers.CharField(max_length=edits.LONGEST_WORD),
        min_length=1,
        max_length=edits.MOST_AT_ONCE,
    )


class MergeSerializer(StrikeSerializer):
    into = serializers.CharField(max_length=edits.LONGEST_WORD)


def valid(serializer: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    given = serializer(data=data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


@extend_schema(tags=["golds"])
class GoldList(StoredListView):
    serializer_class = GoldSizeSerializer

    @extend_schema(responses={200: GoldSizeSerializer(many=True), 202: JobSerializer})
    def get(self, request: Request, **address: Any) -> Response:
        """The four golds: their rules, their sizes, and the items that each leaves out."""
        survey = reading.read_survey(self.study)
        return self.page_of(survey, reading.gold_sizes(self.study, survey))


@extend_schema(tags=["golds"])
class GoldRules(StudyAPIView):
    serializer_class = GoldRulesSerializer

    def get(self, request: Request, **address: Any) -> Response:
        """How each task's answers become its gold."""
        return Response({task: str(rule_of(self.study, task)) for task in Task.values})

    def patch(self, request: Request, **address: Any) -> Response:
        """Change the rule of one task, or of both."""
        names = valid(GoldRulesSerializer, request.data)
        set_rules(self.study, {task: Rule.parse(name) for task, name in names.items()})
        return self.get(request)


@extend_schema(tags=["golds"])
class KeywordList(StoredListView):
    serializer_class = GoldKeywordSerializer

    @extend_schema(
        parameters=[GoldKeywordQuery],
        responses={200: GoldKeywordSerializer(many=True), 202: JobSerializer},
    )
    def get(self, request: Request, **address: Any) -> Response:
        """Every keyword of any gold, or those that contain `q`; on most images first."""
        query = valid(GoldKeywordQuery, request.query_params)
        survey = reading.read_survey(self.study, "keywords")
        lines = reading.keyword_lines(survey, query["q"], rarest_first=query["rarest_first"])
        return self.page_of(survey, lines, partial(reading.keyword_rows, self.study))


@extend_schema(tags=["golds"])
class SuggestionList(StoredListView):
    serializer_class = SuggestionSerializer

    @extend_schema(responses={200: SuggestionSerializer(many=True), 202: JobSerializer})
    def get(self, request: Request, **address: Any) -> Response:
        """Keywords that may be worth merging, the surest first."""
        found = reading.read_suggestions(self.study)
        return self.page_of(found, reading.open_suggestions(self.study, found))


@extend_schema(tags=["golds"])
class EditView(StudyAPIView):
    serializer_class = GoldEditSerializer

    def get_queryset(self) -> QuerySet[GoldEdit]:
        return reading.edit_log(self.study)


class EditList(EditView, ListAPIView[GoldEdit]):
    """The log of merges and strikes, newest first."""


class Merge(EditView):
    pagination_class = None  # type: ignore[assignment]

    @extend_schema(request=MergeSerializer, responses={201: GoldEditSerializer(many=True)})
    def post(self, request: Request, **address: Any) -> Response:
        """Count each of `words` as `into`, for people and systems alike."""
        given = valid(MergeSerializer, request.data)
        made = edits.merge(self.study, given["words"], given["into"], researcher(request))
        return Response(self.get_serializer(made, many=True).data, status=201)


class Strike(EditView):
    pagination_class = None  # type: ignore[assignment]

    @extend_schema(request=StrikeSerializer, responses={201: GoldEditSerializer(many=True)})
    def post(self, request: Request, **address: Any) -> Response:
        """Leave `words` out of every gold and every system's list."""
        words = valid(StrikeSerializer, request.data)["words"]
        made = edits.strike(self.study, words, researcher(request))
        return Response(self.get_serializer(made, many=True).data, status=201)


class Undo(EditView):
    @extend_schema(request=None)
    def post(self, request: Request, **address: Any) -> Response:
        """Undo an edit. It stays in the log."""
        edit = self.get_object()
        edits.undo(edit, researcher(request))
        return Response(self.get_serializer(edit).data)
