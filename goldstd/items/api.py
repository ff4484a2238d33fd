from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from goldstd.api import StudyAPIView, valid
from goldstd.corpus import corrections, tasks
from goldstd.corpus.options import PAPERS_SPLIT, ImportOptions
from goldstd.corpus.starting import import_jobs, start_import
from goldstd.corpus.storage import MAX_FIELD_CHARACTERS, MAX_TEXT_CHARACTERS
from goldstd.items import selection
from goldstd.jobs.api import JobSerializer, accepted, column_field
from goldstd.models import ImportNote, Item, Split
from goldstd.models.items import DOUBTFUL

_RATIO_HELP = "Shares as `dev:test` or `train:dev:test`."
_WRITABLE = (*corrections.CORRECTABLE, "held_back")


class ItemSerializer(serializers.ModelSerializer[Item]):
    """`id` is its number in addresses; `key` is its id in manifests and exports."""

    doubts = serializers.ListField(
        child=serializers.ChoiceField(Item.Doubt.choices), read_only=True
    )

    class Meta:
        model = Item
        fields = ["id", "key", "split", *_WRITABLE, "image_name", "image_sha256", "duplicate_of"]
        fields += ["doubts", "source_url", "licence", "credit", "extra"]
        read_only_fields = [name for name in fields if name not in _WRITABLE]
        extra_kwargs: dict[str, dict[str, Any]] = {
            **{name: {"max_length": MAX_FIELD_CHARACTERS} for name in ("title", "caption", "alt")},
            "text": {"max_length": MAX_TEXT_CHARACTERS, "trim_whitespace": False},
            "paragraphs_before_image": {"max_value": 10**6},
        }


class ItemFilterSerializer(serializers.Serializer[None]):
    split = serializers.ChoiceField(Split.choices, required=False)
    key = serializers.CharField(required=False)
    held_back = serializers.BooleanField(required=False)
    doubtful = serializers.BooleanField(
        required=False, help_text="Whether it has `doubts` or repeats a picture."
    )


class ItemSelectionSerializer(serializers.Serializer[None]):
    action = serializers.ChoiceField(list(selection.ACTIONS))
    items = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=2**63 - 1), max_length=1000
    )


class SelectionOutcomeSerializer(serializers.Serializer[selection.Outcome]):
    done = serializers.ListField(child=serializers.IntegerField())
    refused = serializers.DictField(child=serializers.CharField(), help_text="Reasons, by id.")
    with_same_picture = serializers.IntegerField(
        help_text="How many other items were held back or released with them."
    )


class ItemImportSerializer(serializers.Serializer[None]):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        default=list,
        help_text="Zips, photos, tables, data sets, saved pages and lists of addresses.",
    )
    urls = serializers.ListField(child=serializers.CharField(), default=list)
    split = serializers.CharField(default="", allow_blank=True, help_text=_RATIO_HELP)
    seed = serializers.IntegerField(default=0)
    paper_filter = serializers.BooleanField(default=False)
    fetch_images = serializers.BooleanField(default=False)
    all_images = serializers.BooleanField(default=False, help_text="Every picture of each page.")
    column = column_field(default=list)


class ImportNoteSerializer(serializers.ModelSerializer[ImportNote]):
    class Meta:
        model = ImportNote
        fields = ["skipped", "message"]


class NewSplitSerializer(serializers.Serializer[None]):
    ratio = serializers.CharField(default=PAPERS_SPLIT, help_text=_RATIO_HELP)
    seed = serializers.IntegerField(default=0)


class ItemImageSerializer(serializers.Serializer[None]):
    image = serializers.FileField()


@extend_schema(tags=["items"])
class ItemView(StudyAPIView):
    serializer_class = ItemSerializer

    def get_queryset(self) -> QuerySet[Item]:
        return self.study.items.order_by("pk")


@extend_schema_view(get=extend_schema(parameters=[ItemFilterSerializer]))
class ItemList(ItemView, ListAPIView[Item]):
    """The study's items, in the order of import."""

    def get_queryset(self) -> QuerySet[Item]:
        wanted = valid(ItemFilterSerializer, self.request.query_params.dict())
        items = super().get_queryset()
        if "doubtful" in wanted:
            items = items.filter(DOUBTFUL if wanted.pop("doubtful") else ~DOUBTFUL)
        return items.filter(**wanted)


class ItemDetail(ItemView, RetrieveAPIView[Item]):
    """One item."""

    def patch(self, request: Request, **address: Any) -> Response:
        """Change the fields given. Once a run or a task rests on the item, only `held_back` can."""
        item = self.get_object()
        selection.update_item(item, valid(ItemSerializer, request.data, partial=True))
        return Response(ItemSerializer(item).data)

    def delete(self, request: Request, **address: Any) -> Response:
        """Remove an item. 409 once a run or a ballot rests on it."""
        corrections.remove_item(self.get_object())
        return Response(status=204)


class ItemSelection(ItemView):
    @extend_schema(request=ItemSelectionSerializer, responses=SelectionOutcomeSerializer)
    def post(self, request: Request, **address: Any) -> Response:
        """Remove, hold back or release several items, by `id`. Each is `done` or `refused`."""
        given = valid(ItemSelectionSerializer, request.data)
        outcome = selection.act_on(self.study, given["items"], given["action"])
        return Response(SelectionOutcomeSerializer(outcome).data)


class ItemImage(ItemView):
    parser_classes = [MultiPartParser]

    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, **address: Any) -> FileResponse:
        """The image file as it was imported."""
        image = self.get_object().image
        return FileResponse(image.open("rb"), as_attachment=True)

    @extend_schema(request=ItemImageSerializer, responses={202: JobSerializer})
    def put(self, request: Request, **address: Any) -> Response:
        """Replace the image. 409 once a run or a ballot rests on the item."""
        item = self.get_object()
        upload = valid(ItemImageSerializer, request.data)["image"]
        return accepted(tasks.start_image_replacement(item, upload))


class ItemSplit(ItemView):
    @extend_schema(request=NewSplitSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Split all the items again. 409 once a system has run or a task has opened."""
        given = valid(NewSplitSerializer, request.data)
        return accepted(tasks.start_split(self.study, **given))


class ItemImport(ItemView):
    parser_classes = [MultiPartParser, JSONParser]

    @extend_schema(request=ItemImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **address: Any) -> Response:
        """Import items. The job's result counts `added`, `already_there` and `skipped`."""
        given = valid(ItemImportSerializer, request.data)
        sources = given.pop("files") + given.pop("urls")
        options = ImportOptions(columns=given.pop("column"), **given)
        return accepted(start_import(self.study, sources, options))


@extend_schema(tags=["items"])
class ImportReport(StudyAPIView, ListAPIView[ImportNote]):
    """What an import skipped and why, and what else it noticed. The id is its job's."""

    serializer_class = ImportNoteSerializer

    def get_queryset(self) -> QuerySet[ImportNote]:
        return get_object_or_404(import_jobs(self.study), pk=self.kwargs["pk"]).notes.order_by("pk")
