"""The Collect pages: the tasks, what participants read, reported images, and the participants."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from goldstd.collect.ballots import hold_back, is_open, left_out, release, task_progress
from goldstd.collect.imported import descriptions_notice
from goldstd.collect.participants import exclude, restore, withdraw
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict
from goldstd.jobs import derived
from goldstd.models import Briefing, Derived, Job, Link, Report, Study, Task
from goldstd.recruit import people, planning, tasks, texts
from goldstd.recruit.links import check_address, join_url, proof_file
from goldstd.recruit.prolific.places import stop_task
from goldstd.web.access import study_page, study_view
from goldstd.web.forms import ActionForm, EditForm, refusals_on

ROWS = 50
USUAL_IMAGES = 20


class PlanForm(ActionForm):
    action = planning.CostTerms


class ConsentForm(EditForm, forms.Form):
    text = forms.CharField(
        label="Consent text",
        max_length=texts.LONGEST_CONSENT,
        widget=forms.Textarea(attrs={"rows": 14}),
        help_text="Plain text. A blank line starts a paragraph, and addresses become links.",
    )


class BriefingForm(EditForm, forms.ModelForm[Briefing]):
    example_key = forms.CharField(
        label="Example image",
        required=False,
        help_text="The id of an item that people do not annotate. Empty for the built-in drawing.",
    )
    field_order = ["instructions", "example_key"]

    class Meta:
        model = Briefing
        fields = ["instructions", "example", "question", "right_answer", "wrong_answers"]
        widgets = {
            "instructions": forms.Textarea(attrs={"rows": 8}),
            "example": forms.Textarea(attrs={"rows": 3}),
            "wrong_answers": forms.Textarea(attrs={"rows": 4}),
        }


def page_of(request: HttpRequest, rows: Any, size: int = ROWS) -> Any:
    return Paginator(rows, size).get_page(request.GET.get("page"))


@study_page("collect/", "collect")
def collect(request: HttpRequest, study: Study) -> HttpResponse:
    links = list(study.links.order_by("pk"))
    cards = [
        {
            "progress": task_progress(study, task),
            "left_out": left_out(study, task),
            "links": [(link, join_url(link)) for link in links if link.task == task],
        }
        for task in Task.values
    ]
    job = study.jobs.filter(key=tasks.INTUITION_JOB).order_by("-pk").first()
    context = {
        "study": study,
        "tasks": cards,
        "descriptions": descriptions_notice(study),
        "kinds": [*Link.Kind.choices, *Link.Platform.choices],
        "job": job if job and job.state != Job.State.DONE else None,
        "silent_on_pasting": texts.is_silent_on_pasting(study),
        "consent_is_default": not study.consents.filter(version__gt=1).exists(),
    }
    return render(request, "recruit/researcher/collect.html", context)


@study_page("collect/<task:task>/open/", "task-open", post=True)
def open_task(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    if "include" in request.POST and not is_open(study, task):
        raise Conflict(f"The {task} task has been closed since you opened this page.")
    job = tasks.open_task(study, task)
    return redirect("collect", study.name) if task == Task.INTUITION else redirect(job)


@study_page("collect/<task:task>/close/", "task-close", post=True)
def close(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    stop_task(study, task)
    messages.success(request, f"The {task} task is closed. Images already out can be answered.")
    return redirect("collect", study.name)


@study_page("collect/plan/", "plan")
def costs(request: HttpRequest, study: Study) -> HttpResponse:
    query, usual = request.GET.copy(), planning.CostTerms(USUAL_IMAGES)
    for name in ("images_per_person", "hourly", "fee"):
        query.setdefault(name, getattr(usual, name))
    form = PlanForm(query)
    estimates = planning.estimates(study, form.given) if form.is_valid() else []
    context = {
        "study": study,
        "form": form,
        "estimates": estimates,
        "total": sum(estimate.total for estimate in estimates),
        "reading_minutes": planning.READING_MINUTES,
        "stale": not derived.read(study, people.review).up_to_date,
    }
    return render(request, "recruit/researcher/plan.html", context)


@study_page("collect/<task:task>/", "task-progress")
def progress(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    page = page_of(request, planning.ballots_by_need(study, task))
    context = {"study": study, "progress": task_progress(study, task), "page": page}
    return render(request, "recruit/researcher/progress.html", context)


@study_page("collect/consent/", "consent")
def consent(request: HttpRequest, study: Study) -> HttpResponse:
    form = ConsentForm(request.POST or None, initial={"text": texts.current_consent(study).text})
    if form.is_valid():
        revised = texts.revise_consent(study, form.cleaned_data["text"])
        messages.success(request, f"Newcomers now read version {revised.version}.")
        return redirect("consent", study.name)
    context = {"study": study, "form": form, "versions": study.consents.order_by("-version")}
    return render(request, "recruit/researcher/consent.html", context)


@study_page("collect/<task:task>/instructions/", "briefing")
def briefing(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    current = texts.briefing_for(study, task)
    example_key = current.example_item.key if current.example_item else ""
    hidden = current.example_item and not texts.may_be_example(current.example_item)
    form = BriefingForm(
        request.POST or None, instance=current, initial={"example_key": example_key}
    )
    if form.is_valid():
        with refusals_on(form):
            texts.save_briefing(form.instance, form.cleaned_data["example_key"])
            messages.success(request, "The instructions are saved.")
            return redirect("briefing", study.name, task)
    context = {"study": study, "form": form, "task": task, "example_is_hidden": hidden}
    return render(request, "recruit/researcher/briefing.html", context)


@study_page("collect/address/", "address-check")
def address(request: HttpRequest, study: Study) -> HttpResponse:
    context = {"study": study, **check_address()}
    return render(request, "recruit/researcher/address.html", context)


def address_proof(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        return HttpResponse(proof_file(secret).read_bytes(), "text/plain")
    except OSError:
        raise Http404 from None


def reports_of(study: Study) -> QuerySet[Report]:
    """Newest first."""
    about = ("assignment__ballot__item", "assignment__participant")
    return study.reports.select_related(*about).order_by("-pk")


@study_page("collect/reports/", "reports")
def reports(request: HttpRequest, study: Study) -> HttpResponse:
    # Held back by the researcher's own choice, or after a report by someone who was erased.
    reported = study.reports.values("assignment__ballot__item")
    others = study.items.filter(held_back=True).exclude(pk__in=reported).order_by("pk")
    page, held_back = page_of(request, reports_of(study)), Paginator(others, ROWS).page(1)
    context = {"study": study, "page": page, "held_back": held_back}
    return render(request, "recruit/researcher/reports.html", context)


@study_page("collect/held-back/<int:pk>/", "hold-back", post=True)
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


CHANGES = {
    "exclude": (exclude, "excluded"),
    "restore": (restore, "counted"),
    "withdraw": (withdraw, "withdrawn"),
}


def _cells(figures: people.Figures | None) -> list[str]:
    if not figures:
        return ["–"] * 3
    seconds, agreement = figures["median_seconds"], figures["agreement"]
    return [
        f"{figures['answers']:,}",
        "–" if seconds is None else f"{seconds:.1f} s",
        "–" if agreement is None else f"{agreement:.2f}",
    ]


def _row(person: Any, build: Derived | None) -> dict[str, Any]:
    by_task = {each["task"]: each for each in people.figures_of(person, build)}
    cells = [cell for task in Task.values for cell in _cells(by_task.get(task))]
    flags = {flag.replace("_", " ") for each in by_task.values() for flag in each["flags"]}
    return {
        "person": person,
        "cells": [*cells, person.failed_checks],
        "flags": sorted(flags),
        "standing": people.standing(person),
    }


@study_page("collect/participants/", "participants")
def participants(request: HttpRequest, study: Study) -> HttpResponse:
    selection = request.GET.get("show", "")
    selection = selection if selection in people.SELECTIONS else "all"
    figures = derived.read(study, people.review)
    listed = people.select_people(study, figures.build, selection)
    page = page_of(request, listed)
    context = {
        "study": study,
        "page": page,
        "rows": [_row(person, figures.build) for person in page],
        "selection": selection,
        "selections": people.SELECTIONS.items(),
        "clearing": study.jobs.filter(key=people.LOG_JOB).exclude(state=Job.State.DONE).last(),
        "figures": figures,
    }
    return render(request, "recruit/researcher/participants.html", context)


@study_page("collect/participants/find/", "participant-find", post=True)
def find(request: HttpRequest, study: Study) -> HttpResponse:
    # By POST, since an id in an address would end up in logs and in the browser's history.
    person = people.find_person(study, request.POST.get("id", ""))
    return redirect("participant", study.name, person.pseudonym)


@study_page("collect/participants/<str:pseudonym>/", "participant")
def participant(request: HttpRequest, study: Study, pseudonym: str) -> HttpResponse:
    person = people.person_called(study, pseudonym)
    figures = derived.read(study, people.review)
    answers = person.answers.select_related("ballot__item").order_by("-pk")
    row = _row(person, figures.build)
    context = {
        "study": study,
        **row,
        "rows": [row],
        "enrolments": person.enrolments.select_related("link", "consent").order_by("pk"),
        "page": page_of(request, answers, 20),
        "figures": figures,
    }
    return render(request, "recruit/researcher/participant.html", context)


@study_view
@require_POST
def change(request: HttpRequest, study: Study, pseudonym: str, verb: str) -> HttpResponse:
    act, to = CHANGES[verb]
    with study_transaction(study.pk, changes_results=False):
        person = people.person_called(study, pseudonym)
        now = people.standing(person)
        # Restoring someone from an old page would turn down a withdrawal that nobody has seen.
        if now not in (request.POST.get("standing", now), to):
            raise Conflict(f"Nothing was changed: since you opened the page, {person} is “{now}”.")
        act(person)
    return redirect("participant", study.name, pseudonym)


@study_page("collect/participants/<str:pseudonym>/erase/", "participant-erase")
def erase_person(request: HttpRequest, study: Study, pseudonym: str) -> HttpResponse:
    if request.method != "POST":
        person = people.person_called(study, pseudonym)
        return render(request, "recruit/researcher/erase.html", {"study": study, "person": person})
    if found := study.participants.filter(pseudonym=pseudonym).first():
        people.erase(found)
        messages.success(request, f"{pseudonym} is erased, with all that they sent.")
    else:
        messages.info(request, f"The study holds nothing of {pseudonym}.")
    return redirect("participants", study.name)
