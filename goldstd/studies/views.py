from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from goldstd.access import study_view
from goldstd.models import Study


@login_required
def studies(request: HttpRequest) -> HttpResponse:
    return render(request, "base.html")


@study_view
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "study.html", {"study": study})
