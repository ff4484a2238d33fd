"""The pages that belong to no study, and what every response gets."""

import sys
import tempfile
from collections.abc import Callable
from functools import cache
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost, TooManyFilesSent
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from drf_spectacular.generators import SchemaGenerator

from goldstd.models import Study


def healthz(request: HttpRequest) -> HttpResponse:
    Study.objects.exists()
    try:
        # More than one answer adds to the database's log.
        with tempfile.TemporaryFile(dir=settings.GOLDSTD_HOME) as probe:
            probe.write(bytes(256_000))
    except OSError as error:
        reason = f"The home cannot be written: {error.strerror}\n"
        return HttpResponse(reason, content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


@cache
def _schema() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


def api_schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_schema())


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        advice = (
            f"goldstd is not set up to answer at “{request.headers.get('Host', '')[:200]}”. If "
            "this is your site, set GOLDSTD_URL to the address that people type, and restart it."
        )
        return _problem(request, 400, "This address is not the site's", advice)
    if isinstance(exception, TooManyFilesSent):
        advice = (
            f"One upload can have {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files, and nothing "
            "of this one was kept. Put the files in a zip, and upload that."
        )
        return _problem(request, 400, "Too many files", advice)
    return _problem(request, 400, "Bad request", "The request is malformed or too large.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _problem(request, 403, "Not allowed", str(exception))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Go back, reload the page and send it again. Researchers' pages need cookies."
    return _problem(request, 403, "The form was not accepted", advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _problem(request, 404, "Not found", "There is nothing here, or it is not yours to open.")


def wrong_method(request: HttpRequest) -> HttpResponse:
    advice = "This address belongs to a button, and is not a page. Nothing was changed. Go back."
    return _problem(request, 405, "There is no page here", advice)


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError):
        advice = "The database is busy or out of space. Nothing was changed. Please try again."
        return _problem(request, 503, "Please try again", advice)
    return _problem(request, 500, "Something went wrong", "The server's log has the cause.")


def _problem(request: HttpRequest, status: int, heading: str, detail: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status)
    # Without the request, so that the page needs no session and no database.
    page = render_to_string("problem.html", {"heading": heading, "detail": detail})
    return HttpResponse(page, status=status)


CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

Handler = Callable[[HttpRequest], HttpResponse]


def guard(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponse:
        # PostgreSQL raises on a NUL in any query, so it is turned away here, once.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return JsonResponse({"detail": "The address holds a NUL character."}, status=400)
        is_plain = settings.GOLDSTD_IS_SHARED and not request.is_secure()
        if is_plain and "X-Forwarded-Proto" in request.headers:  # It came through the tunnel.
            return HttpResponseRedirect(settings.GOLDSTD_URL + request.get_full_path())
        response = get_response(request)
        if is_plain:
            for cookie in response.cookies.values():
                cookie["secure"] = ""
        if response.status_code == 405 and request.method == "GET" and not response.content:
            allowed, response = response["Allow"], wrong_method(request)
            response["Allow"] = allowed
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response

    return respond
