"""An assignment's image, at an address that says nothing about its item (rule 3)."""

from functools import cache

from django.core.files.storage import default_storage
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import get_script_prefix, reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from goldstd.collect.assignments import Handout
from goldstd.models import Assignment


def image_path(handout: Handout) -> str:
    return f"{_images_path(get_script_prefix())}{handout.id}/{handout.secret}/"


@cache
def _images_path(script_prefix: str) -> str:
    # Reversing it for each hand-out would take longer than choosing the ballot does.
    return reverse("assignment-image", args=[0, "-"]).removesuffix("0/-/")


@require_safe
def assignment_image(request: HttpRequest, pk: int, secret: str) -> HttpResponse:
    showable = Assignment.objects.filter(pk=pk, ballot__item__held_back=False)
    found = showable.values("secret", image=F("ballot__item__shown_image"))
    if not (shown := found.first()) or not constant_time_compare(shown["secret"], secret):
        raise Http404
    return image_response(shown["image"], caching="private, max-age=3600")


def image_response(name: str, caching: str = "private, no-cache") -> HttpResponse:
    # Not a FileResponse, which would put the file's name in a header.
    with default_storage.open(name) as file:
        return HttpResponse(file.read(), "image/jpeg", headers={"Cache-Control": caching})
