"""The researcher's pages and API for collecting answers. Only pay lists hold platform ids."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import register_converter
from django.urls.converters import StringConverter
from django.utils.http import content_disposition_header

from goldstd.models import Task

ROWS = 50


class TaskConverter(StringConverter):
    regex = "|".join(Task.values)


register_converter(TaskConverter, "task")


def page_of(request: HttpRequest, rows: Any, size: int = ROWS) -> Any:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def attachment(name: str, text: str) -> HttpResponse:
    kind = "csv" if name.endswith(".csv") else "plain"
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(text, f"text/{kind}; charset=utf-8", headers=headers)
