"""The images that people reported, and those that are held back."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from goldstd.access import study_page
from goldstd.collect.ballots import hold_back, release
from goldstd.models import Report, Study
from goldstd.recruit.researcher.task_views import ROWS


def reports_of(study: Study) -> QuerySet[Report]:
    """Newest first."""
    about = study.reports.select_related("assignment__ballot__item", "assignment__participant")
    return about.defer("assignment__ballot__item__text").order_by("-pk")


@study_page("collect/reports/", "reports")
def reports(request: HttpRequest, study: Study) -> HttpResponse:
    # Held back by the researcher's own choice, or after a report by someone who was erased.
    reported = study.reports.values("assignment__ballot__item")
    others = study.items.filter(held_back=True).exclude(pk__in=reported).order_by("pk")
    context = {
        "study": study,
        "page": Paginator(reports_of(study), ROWS).get_page(request.GET.get("page")),
        "held_back": Paginator(others, ROWS).page(1),
    }
    return render(request, "recruit/researcher/reports.html", context)


@study_page("collect/hold-back/<int:pk>/", "hold-back", post=True)
def hold(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Hold an item's picture back, or release it."""
    item, items = get_object_or_404(study.items, pk=pk), study.items.filter(pk=pk)
    if "release" in request.POST:
        release(study, items)
        messages.success(request, f"The image of {item} is no longer held back.")
    else:
        hold_back(study, items)
        messages.success(request, f"The image of {item} is no longer handed out.")
    return redirect("reports", study.name)
