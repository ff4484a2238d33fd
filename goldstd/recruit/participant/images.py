"""An assignment's image, at an address that says nothing about its item (rule 3)."""

from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from goldstd.collect.assignments import Handout
from goldstd.database import sql


def image_path(handout: Handout) -> str:
    return reverse("assignment-image", args=[handout.id, handout.secret])


@require_safe
def assignment_image(request: HttpRequest, pk: int, secret: str) -> HttpResponse:
    rows = pk < 2**63 and sql(
        "SELECT a.secret, i.shown_image FROM goldstd_assignment a"
        " JOIN goldstd_ballot b ON b.id = a.ballot_id JOIN goldstd_item i ON i.id = b.item_id"
        " WHERE a.id = %s",
        pk,
    )
    if not rows or not constant_time_compare(rows[0][0], secret):
        raise Http404
    return image_response(rows[0][1], cache="private, max-age=3600")


def image_response(name: str, cache: str = "private, no-cache") -> HttpResponse:
    # Not a FileResponse, which would put the file's name in a header.
    with default_storage.open(name) as file:
        return HttpResponse(file.read(), "image/jpeg", headers={"Cache-Control": cache})
