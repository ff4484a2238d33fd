"""What every response gets."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse

from goldstd.site.views import wrong_method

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
