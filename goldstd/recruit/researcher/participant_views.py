"""The participants table, and one person's page."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from goldstd.collect.participants import exclude, restore, withdraw
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict
from goldstd.jobs import derived
from goldstd.models import Derived, Job, Study, Task
from goldstd.recruit.people import (
    LOG_JOB,
    SELECTIONS,
    Figures,
    erase,
    figures_of,
    find_person,
    people_of,
    review,
    select_people,
    standing,
)
from goldstd.recruit.researcher.task_views import ROWS
from goldstd.web.access import study_page, study_view

CHANGES = {
    "exclude": (exclude, "excluded"),
    "restore": (restore, "counted"),
    "withdraw": (withdraw, "withdrawn"),
}


def _cells(figures: Figures | None) -> list[str]:
    if not figures:
        return ["–"] * 3
    seconds, agreement = figures["median_seconds"], figures["agreement"]
    return [
        f"{figures['answers']:,}",
        "–" if seconds is None else f"{seconds:.1f} s",
        "–" if agreement is None else f"{agreement:.2f}",
    ]


def _row(person: Any, build: Derived | None) -> dict[str, Any]:
    by_task = {each["task"]: each for each in figures_of(person, build)}
    cells = [cell for task in Task.values for cell in _cells(by_task.get(task))]
    flags = {flag.replace("_", " ") for each in by_task.values() for flag in each["flags"]}
    return {
        "person": person,
        "cells": [*cells, person.failed_checks],
        "flags": sorted(flags),
        "standing": standing(person),
    }


@study_page("collect/participants/", "participants")
def people(request: HttpRequest, study: Study) -> HttpResponse:
    selection = request.GET.get("show", "")
    selection = selection if selection in SELECTIONS else "all"
    figures = derived.read(study, review)
    listed = select_people(study, figures.build, selection)
    page = Paginator(listed, ROWS).get_page(request.GET.get("page"))
    context = {
        "study": study,
        "page": page,
        "rows": [_row(person, figures.build) for person in page],
        "selection": selection,
        "selections": SELECTIONS.items(),
        "clearing": study.jobs.filter(key=LOG_JOB).exclude(state=Job.State.DONE).last(),
        "figures": figures,
    }
    return render(request, "recruit/researcher/participants.html", context)


@study_page("collect/participants/find/", "participant-find", post=True)
def find(request: HttpRequest, study: Study) -> HttpResponse:
    # By POST, since an id in an address would end up in logs and in the browser's history.
    person = find_person(study, request.POST.get("id", ""))
    return redirect("participant", study.name, person.pseudonym)


@study_page("collect/participants/<str:pseudonym>/", "participant")
def participant(request: HttpRequest, study: Study, pseudonym: str) -> HttpResponse:
    person = get_object_or_404(people_of(study), pseudonym=pseudonym)
    figures = derived.read(study, review)
    answers = person.answers.select_related("ballot__item").order_by("-pk")
    answers = answers.defer("ballot__words", "ballot__item__text")
    row = _row(person, figures.build)
    context = {
        "study": study,
        **row,
        "rows": [row],
        "enrolments": person.enrolments.select_related("link", "consent").order_by("pk"),
        "page": Paginator(answers, 20).get_page(request.GET.get("page")),
        "figures": figures,
    }
    return render(request, "recruit/researcher/participant.html", context)


@study_view
@require_POST
def change(request: HttpRequest, study: Study, pseudonym: str, verb: str) -> HttpResponse:
    act, to = CHANGES[verb]
    with study_transaction(study.pk, changes_results=False):
        person = get_object_or_404(study.participants, pseudonym=pseudonym)
        now = standing(person)
        # Restoring someone from an old page would turn down a withdrawal that nobody has seen.
        if now not in (request.POST.get("standing", now), to):
            raise Conflict(f"Nothing was changed: since you opened the page, {person} is “{now}”.")
        act(person)
    return redirect("participant", study.name, pseudonym)


@study_page("collect/participants/<str:pseudonym>/erase/", "participant-erase")
def erase_person(request: HttpRequest, study: Study, pseudonym: str) -> HttpResponse:
    if request.method != "POST":
        person = get_object_or_404(study.participants, pseudonym=pseudonym)
        return render(request, "recruit/researcher/erase.html", {"study": study, "person": person})
    if found := study.participants.filter(pseudonym=pseudonym).first():
        erase(found)
        messages.success(request, f"{pseudonym} is erased, with all that they sent.")
    else:
        messages.info(request, f"The study holds nothing of {pseudonym}.")
    return redirect("participants", study.name)
