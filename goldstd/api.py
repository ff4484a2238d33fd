"""What every part of the researchers' API shares: the study, paging and errors."""

from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from goldstd.errors import Conflict, Refusal
from goldstd.models import Study


class Paging(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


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


def show_refusals(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    return exception_handler(error, context)
