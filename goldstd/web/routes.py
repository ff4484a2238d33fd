"""The researchers' API: a route is a function, and its signature is its schema.

| in the signature | is |
|---|---|
| `study`, `user`, `request` | what they say; other researchers' studies are "not found" |
| a name from the path | that part of the address |
| `given: SomeAction` | the body or, for GET, the query: a dataclass of `options` |
| keyword-only parameters | further options, which only the API takes |
| `-> None` | 204 |
| `-> Job` | 202 |
| `-> QuerySet[Model]` or `Page[Row]` | a list, a page at a time |
| `-> Model` or `list[Model]` | as the serializer that the route `gives` has it |
| `-> SomeDataclass` or `SomeTypedDict` | its JSON |
| `-> FileResponse` or `HttpResponse` | itself, of the type that `media` names |
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from types import NoneType, UnionType
from typing import Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from django.core.files import File
from django.db.models import Model, QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView, exception_handler

from goldstd.core.errors import Conflict, Refusal, made_storable
from goldstd.core.options import Option, action_of, filled, options_of
from goldstd.models import Job, Study

T = TypeVar("T")
ModelSerializer = type[serializers.ModelSerializer[Any]]

_JSON_TYPES: dict[Any, str] = {bool: "boolean", int: "integer", float: "number"}
_JSON_TYPES |= dict.fromkeys([str, datetime, Decimal], "string")
_FIELDS: dict[Any, Any] = {
    str: serializers.CharField,
    bool: serializers.BooleanField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    Decimal: serializers.DecimalField,
    dict: serializers.DictField,
    File: serializers.FileField,
}


class Paging(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


@dataclass(frozen=True)
class Page(Generic[T]):
    """A list whose rows are made only for the page that is asked for."""

    entries: Any
    rows: Callable[[Any], Iterable[T]] = list
    beside: Mapping[str, Any] = field(default_factory=dict)
    """Further keys of the reply: `up_to_date` and `warnings`, for derived data."""


class JobSerializer(serializers.ModelSerializer[Job]):
    """Work on Celery. Ask again until `state` is `done` or `failed`.

    While a job is `unsettled`, the study may hold only part of its change, and what would rest on
    that is refused with 409. Retry a failed one, or keep what it did.
    """

    class Meta:
        model = Job
        fields = ["id", "title", "state", "stage", "done", "total", "result", "error"]
        fields += ["created", "finished", "unsettled"]
        read_only_fields = fields


class RouteView(APIView):
    study: Study | None = None

    def initial(self, request: Request, *args: Any, **address: Any) -> None:
        super().initial(request, *args, **address)
        if "study" in address:  # Before anything else can tell that it exists.
            visible = Study.objects.visible_to(request.user)
            self.study = get_object_or_404(visible, name=address["study"])

    def check_keys(self, given: serializers.Serializer[Any]) -> None:
        """DRF would pass over a misspelt key, and reply as if what it asked had been done.

        Read-only keys pass, so that what was read can be changed and sent back.
        """
        sent = given.initial_data if isinstance(given.initial_data, Mapping) else {}
        known, faults = [*given.fields, "page", "page_size"], {}
        for key in [made_storable(key[:100]) for key in sent if key not in known][:20]:
            hints = [f" Did you mean “{near}”?" for near in get_close_matches(key, known, n=1)]
            faults[key] = ["There is no such key." + "".join(hints)]
        if faults:
            raise ValidationError(faults)


def show_refusals(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    return exception_handler(error, context)


class Routes:
    """One subject's routes. Their `urls` go under `api/v1/`."""

    def __init__(
        self,
        tag: str,
        gives: ModelSerializer = JobSerializer,
        prefix: str = "studies/<str:study>/",
        view: type[RouteView] = RouteView,
    ) -> None:
        self.defaults: dict[str, Any] = {"tag": tag, "gives": gives}
        self.prefix, self.view = prefix, view
        self.handlers: dict[str, dict[str, Any]] = {}

    def __call__(self, route: str, **how: Any) -> Callable[[T], T]:
        """Declare a route such as "POST items/split/", or "GET /systems/" outside the prefix."""
        method, _, address = route.partition(" ")
        address = address[1:] if address.startswith("/") else self.prefix + address

        def declare(function: Any) -> Any:
            handler = _handler(function, method, **self.defaults | how)
            self.handlers.setdefault(address, {})[method.lower()] = handler
            return function

        return declare

    @property
    def urls(self) -> list[URLPattern]:
        views: dict[str, Any] = {
            address: type("Route", (self.view,), each) for address, each in self.handlers.items()
        }
        return [path(address, view.as_view()) for address, view in views.items()]


def _handler(
    function: Callable[..., Any],
    method: str,
    *,
    tag: str,
    gives: ModelSerializer,
    takes: ModelSerializer | None = None,
    status: int | None = None,
    media: str = "*/*",
) -> Any:
    """`takes` is a model's serializer, whose values are then `given` as a dict."""
    hints, parameters = get_type_hints(function), inspect.signature(function).parameters
    title = function.__name__.title().replace("_", "")
    action = None if takes else hints.get("given")
    own = action_of(function)
    options = [*(options_of(action) if action else ()), *options_of(own)]
    serializer = takes or (_serializer_of(title, options) if options else None)
    returned = hints["return"]
    kinds = get_args(returned) if get_origin(returned) in (Union, UnionType) else [returned]

    def status_of(kind: Any) -> int:
        if kind is Job and len(kinds) > 1:
            return 202
        return status or {NoneType: 204, Job: 200 if method == "GET" else 202}.get(kind, 200)

    def handle(view: RouteView, request: Request, **arguments: Any) -> HttpResponseBase:
        if serializer:
            data = request.query_params if method == "GET" else request.data
            sent = serializer(data=data, partial=bool(takes) and method == "PATCH")
            view.check_keys(sent)
            sent.is_valid(raise_exception=True)
            values = sent.validated_data
            arguments["given"] = filled(action, values) if action else dict(values)
            arguments |= vars(filled(own, values))
        arguments |= {"request": request, "user": request.user, "study": view.study}
        result = function(**{name: arguments[name] for name in parameters})
        if isinstance(result, HttpResponseBase):
            return result
        if isinstance(result, QuerySet | Page):
            page, paging = result if isinstance(result, Page) else Page(result), Paging()
            rows = page.rows(paging.paginate_queryset(page.entries, request))
            reply = paging.get_paginated_response(_as_json(list(rows), gives))
            reply.data.update(page.beside)
            return reply
        return Response(_as_json(result, gives), status_of(type(result)))

    replies: dict[Any, Any] = {}
    for kind in kinds:
        if inspect.isclass(kind) and issubclass(kind, HttpResponseBase):
            replies[200, media] = OpenApiTypes.BINARY
        else:
            replies[status_of(kind)] = _reply_schema(kind, gives)
    query: list[Any] = [serializer] if serializer and method == "GET" else []
    if any(kind is QuerySet or get_origin(kind) is Page for kind in kinds):
        query += [OpenApiParameter("page", int), OpenApiParameter("page_size", int)]
    return extend_schema(
        operation_id=function.__name__,
        description=inspect.getdoc(function),
        tags=[tag],
        parameters=query,
        request=dict.fromkeys(_media_types(options), serializer) if serializer else None,
        responses=replies,
    )(handle)


def _serializer_of(title: str, options: list[Option]) -> Any:
    return type(title, (serializers.Serializer,), {each.key: _api_field(each) for each in options})


@cache
def _inner_serializer(action: Any) -> Any:
    return _serializer_of(action.__name__, options_of(action))


def _api_field(each: Option) -> Any:
    about: dict[str, Any] = {"required": each.is_required, "help_text": each.help or each.label}
    about["allow_null"] = each.default is None
    if each.is_list:
        about |= {"min_length": each.least, "max_length": each.most}
        return serializers.ListField(child=_api_field(each.entry), **about)
    if each.type is bool or each.default:
        # Without a default, DRF reads a box that a form or a query leaves out as unticked.
        about |= {} if each.is_required else {"default": each.default}
    if each.choices:
        return serializers.ChoiceField(list(each.choices), allow_blank=each.blank, **about)
    if each.type not in _FIELDS:
        return _inner_serializer(each.type)(**about)
    if each.type is str:
        about |= {"max_length": each.longest, "trim_whitespace": not each.rows}
        about["allow_blank"] = each.blank
    elif each.type in (int, float, Decimal):
        about |= {"min_value": each.least, "max_value": each.most}
        if each.type is Decimal:
            about |= {"max_digits": 20, "decimal_places": each.decimals}
    elif each.type is File:
        about["allow_empty_file"] = True  # The import names it, with the cause.
    return _FIELDS[each.type](**about)


def _media_types(options: list[Option]) -> list[str]:
    files = [each for each in options if each.type is File]
    if any(each.is_required for each in files):
        return ["multipart/form-data"]
    return ["application/json", "multipart/form-data"] if files else ["application/json"]


def _as_json(result: Any, gives: ModelSerializer) -> Any:
    if isinstance(result, list | tuple):
        if result and isinstance(result[0], Model):
            return gives(result, many=True).data
        return [_as_json(each, gives) for each in result]
    if isinstance(result, Model):
        return _serializer_for(type(result), gives)(result).data
    if is_dataclass(result):
        result = {each.name: getattr(result, each.name) for each in fields(result)}
    if isinstance(result, dict):
        return {key: _as_json(value, gives) for key, value in result.items()}
    return str(result) if isinstance(result, Decimal) else result


def _serializer_for(model: Any, gives: ModelSerializer) -> ModelSerializer:
    return gives if model is gives.Meta.model else JobSerializer


def _reply_schema(kind: Any, gives: ModelSerializer) -> Any:
    if kind is NoneType:
        return None
    if kind is QuerySet:
        return _page_serializer(gives)
    if inspect.isclass(kind) and issubclass(kind, Model):
        return _serializer_for(kind, gives)
    if get_origin(kind) is list and get_args(kind)[0] is gives.Meta.model:
        return gives(many=True)
    if get_origin(kind) is Page:
        paged = Paging().get_paginated_response_schema(_schema_of(list[get_args(kind)[0]]))  # type: ignore[misc]
        paged["properties"] |= {"up_to_date": _schema_of(bool), "warnings": _schema_of(list[str])}
        return paged
    return _schema_of(kind)


@cache
def _page_serializer(gives: ModelSerializer) -> Any:
    fields: dict[str, Any] = {"count": serializers.IntegerField(), "results": gives(many=True)}
    fields |= {name: serializers.URLField(allow_null=True) for name in ("next", "previous")}
    return inline_serializer(f"PageOf{gives.__name__}", fields)


def _schema_of(hint: Any) -> dict[str, Any]:
    """Pydantic writes a later dialect than OpenAPI 3.0, which has no null type."""
    if is_dataclass(hint) or is_typeddict(hint):
        keys = {name: _schema_of(inner) for name, inner in get_type_hints(hint).items()}
        told = inspect.cleandoc(hint.__doc__ or "")
        # A dataclass with no docstring is given its signature as one.
        told = "" if told.startswith(f"{hint.__name__}(") else told
        return {"type": "object", "description": told, "properties": keys, "required": [*keys]}
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (list, tuple, Sequence):
        return {"type": "array", "items": _schema_of(arguments[0])}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _schema_of(arguments[1])}
    if arguments[1:] == (NoneType,):
        return _schema_of(arguments[0]) | {"nullable": True}
    return {"type": _JSON_TYPES[hint]} if hint in _JSON_TYPES else {}
