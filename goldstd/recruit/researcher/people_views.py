"""Participants, their replies and the images that they reported, on pages and in the API."""

from datetime import datetime
from typing import Any, TypedDict

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from rest_framework import serializers
from rest_framework.serializers import CharField, ModelSerializer

from goldstd.collect.ballots import hold_back, release
from goldstd.collect.participants import exclude, restore, withdraw
from goldstd.core.database import study_transaction
from goldstd.core.errors import Conflict
from goldstd.core.options import option
from goldstd.jobs import derived
from goldstd.models import Derived, Job, Report, Study, Task
from goldstd.recruit import people, questions
from goldstd.recruit.researcher import ROWS, attachment, page_of
from goldstd.web.access import study_page
from goldstd.web.forms import EditForm, refusals_on
from goldstd.web.routes import Page, Routes

_PERSON = "collect/participants/<str:pseudonym>"
_EXAMPLE = "What is your first language?\n- Spanish\n- Catalan\n- Another\n\nWhat is your job?"


@study_page("collect/reports/", "reports")
def reports(request: HttpRequest, study: Study) -> HttpResponse:
    # Held back by the researcher's own choice, or after a report by someone who was erased.
    reported = study.reports.values("assignment__ballot__item")
    others = study.items.filter(held_back=True).exclude(pk__in=reported).order_by("pk")
    page, held_back = page_of(request, list_reports(study)), Paginator(others, ROWS).page(1)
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


@study_page(f"{_PERSON}/", "participant")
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
        "replies": questions.replies_in(study).filter(participant=person),
    }
    return render(request, "recruit/researcher/participant.html", context)


@study_page(f"{_PERSON}/exclude/", "participant-exclude", post=True, to="excluded")
@study_page(f"{_PERSON}/restore/", "participant-restore", post=True, to="counted")
@study_page(f"{_PERSON}/withdraw/", "participant-withdraw", post=True, to="withdrawn")
def change(request: HttpRequest, study: Study, pseudonym: str, to: str) -> HttpResponse:
    with study_transaction(study.pk, changes_results=False):
        person = people.person_called(study, pseudonym)
        now = people.standing(person)
        # Restoring someone from an old page would turn down a withdrawal that nobody has seen.
        if now not in (request.POST.get("standing", now), to):
            raise Conflict(f"Nothing was changed: since you opened the page, {person} is “{now}”.")
        {"excluded": exclude, "counted": restore, "withdrawn": withdraw}[to](person)
    return redirect("participant", study.name, pseudonym)


@study_page(f"{_PERSON}/erase/", "participant-erase")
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


class QuestionsForm(EditForm, forms.Form):
    questions = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 10, "dir": "auto", "placeholder": _EXAMPLE}),
        help_text="A line for each question, and under it a line that starts with - for each "
        "choice. A question with no choices takes a short text.",
    )


@study_page("collect/questions/", "questions")
def questions_page(request: HttpRequest, study: Study) -> HttpResponse:
    form = QuestionsForm(request.POST or None, initial={"questions": questions.as_lines(study)})
    if form.is_valid():
        with refusals_on(form, "questions"):
            questions.replace_questions(study, questions.from_lines(form.cleaned_data["questions"]))
            messages.success(request, "The questions are saved.")
            return redirect("questions", study.name)
    replies = questions.replies_in(study).order_by("question", "text", "participant__pseudonym")
    context = {"study": study, "form": form, "replies": replies}
    return render(request, "recruit/researcher/questions.html", context)


# The API


class Person(TypedDict):
    """`standing` is `counted`, `excluded`, `withdrawn` or `asked to withdraw`."""

    pseudonym: str
    joined: datetime
    standing: str
    failed_checks: int
    conduct: list[people.Figures]


def _person(found: Any, build: Derived | None) -> Person:
    return Person(
        pseudonym=found.pseudonym,
        joined=found.joined,
        standing=people.standing(found),
        failed_checks=found.failed_checks,
        conduct=people.figures_of(found, build),
    )


class ReportedImageSerializer(ModelSerializer[Report]):
    item = CharField(source="assignment.ballot.item.key")
    participant = CharField(source="assignment.participant.pseudonym")
    offered = serializers.BooleanField(source="assignment.ballot.offered")

    class Meta:
        model = Report
        fields = ["id", "item", "participant", "reason", "note", "sent", "offered"]


people_api = Routes("participants", ReportedImageSerializer)


@people_api("GET participants/")
def list_participants(
    study: Study, *, show: str = option("all", choices=people.SELECTIONS)
) -> Page[Person]:
    """The people in the study, by pseudonym. Asking has their figures brought up to date."""
    build = derived.read(study, people.review).build
    chosen = people.select_people(study, build, show)
    return Page(chosen, lambda page: [_person(each, build) for each in page])


@people_api("POST participants/find/")
def find_participant(study: Study, *, id: str = option(longest=200)) -> Person:
    """Find someone by their platform id, pseudonym, personal code or invitation's name."""
    return read_participant(study, people.find_person(study, id).pseudonym)


@people_api("GET participants/<str:pseudonym>/")
def read_participant(study: Study, pseudonym: str) -> Person:
    """One person."""
    return _person(people.person_called(study, pseudonym), derived.last_build(study, people.review))


@people_api("DELETE participants/<str:pseudonym>/")
def erase_participant(study: Study, pseudonym: str) -> None:
    """Erase them, with all that they sent."""
    people.erase(people.person_called(study, pseudonym))


@people_api("POST participants/<str:pseudonym>/exclude/")
def exclude_participant(study: Study, pseudonym: str) -> Person:
    """Stop counting their answers. The seats that surplus answers do not fill reopen."""
    exclude(people.person_called(study, pseudonym))
    return read_participant(study, pseudonym)


@people_api("POST participants/<str:pseudonym>/restore/")
def restore_participant(study: Study, pseudonym: str) -> Person:
    """Count their answers again."""
    restore(people.person_called(study, pseudonym))
    return read_participant(study, pseudonym)


@people_api("POST participants/<str:pseudonym>/withdraw/")
def withdraw_participant(study: Study, pseudonym: str) -> Person:
    """Record that they withdrew, or confirm their request. It cannot be undone."""
    withdraw(people.person_called(study, pseudonym))
    return read_participant(study, pseudonym)


@people_api("GET reports/")
def list_reports(study: Study) -> QuerySet[Report]:
    """The images that people passed over, newest first."""
    about = ("assignment__ballot__item", "assignment__participant")
    return study.reports.select_related(*about).order_by("-pk")


@people_api("POST reports/<int:pk>/hold-back/")
def hold_back_reported(study: Study, pk: int) -> Report:
    """Stop handing out the reported image, in any task or round."""
    report = get_object_or_404(study.reports, pk=pk)
    hold_back(study, study.items.filter(ballots__assignments__report=report))
    return report


@people_api("DELETE reports/<int:pk>/hold-back/")
def release_reported(study: Study, pk: int) -> None:
    """Hand it out again."""
    report = get_object_or_404(study.reports, pk=pk)
    release(study, study.items.filter(ballots__assignments__report=report))


@people_api("GET questions/")
def list_questions(study: Study) -> questions.Questionnaire:
    """What participants are asked about themselves, before their first image."""
    asked = questions.asked_in(study.pk)
    return questions.Questionnaire([questions.Wording(each.text, each.choices) for each in asked])


@people_api("PUT questions/")
def replace_questions(study: Study, given: questions.Questionnaire) -> questions.Questionnaire:
    """Ask these from now on. One that is left out or reworded keeps its replies and its wording."""
    questions.replace_questions(study, given)
    return list_questions(study)


@study_page("collect/questions/replies/", "question-replies")
@people_api("GET questions/replies/", media="text/csv")
def list_replies(request: HttpRequest, study: Study) -> HttpResponse:
    """A row for each person and question that they were asked, without those who withdrew."""
    return attachment(f"{study.name}-replies.csv", questions.replies_as_csv(study))
