"""What every part of the researchers' API shares: the study, paging, input and errors."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.exceptions import ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.serializers import BaseSerializer, Serializer

from goldstd.models import Study
from goldstd.routes import Paging as Paging
from goldstd.storable import made_storable


class StudyAPIView(GenericAPIView[Any]):
    """A view under `studies/<study>/`. Other researchers' studies are "not found"."""

    pagination_class = Paging

    @cached_property
    def study(self) -> Study:
        visible = Study.objects.visible_to(self.request.user)
        return get_object_or_404(visible, name=self.kwargs["study"])

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.study  # noqa: B018  Refuse before any handler reads the request.

    def get_serializer(self, *args: Any, **kwargs: Any) -> BaseSerializer[Any]:
        serializer = super().get_serializer(*args, **kwargs)
        if "data" in kwargs and isinstance(serializer, Serializer):
            _check_keys(serializer)
        return serializer


def valid(serializer: type[Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    """The values of a request's body or query, or else a reply of 400."""
    given = serializer(data=data, partial=partial)
    _check_keys(given)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def _check_keys(given: Serializer[Any]) -> None:
    """DRF would pass over a misspelt key, and reply as if what it asked had been done.

    Read-only keys pass, so that what was read can be changed and sent back.
    """
    sent = given.initial_data if isinstance(given.initial_data, Mapping) else {}
    known = [*given.fields, Paging.page_query_param, Paging.page_size_query_param]
    faults = {}
    for key in [made_storable(key[:100]) for key in sent if key not in known][:20]:
        hints = [f" Did you mean “{near}”?" for near in get_close_matches(key, known, n=1)]
        faults[key] = ["There is no such key." + "".join(hints)]
    if faults:
        raise ValidationError(faults)
