"""The tasks and what participants read, on the Collect pages and in the API."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from rest_framework.serializers import CharField, ModelSerializer

from goldstd.collect.ballots import TaskProgress, is_open, left_out, task_progress
from goldstd.collect.imported import descriptions_notice
from goldstd.core.errors import Conflict
from goldstd.core.options import option
from goldstd.jobs import derived
from goldstd.models import Ballot, Briefing, Consent, Job, Link, Study, Task
from goldstd.models.links import MOST_IMAGES_A_PERSON
from goldstd.recruit import people, planning, tasks, texts
from goldstd.recruit.links import join_url
from goldstd.recruit.prolific.places import stop_task
from goldstd.recruit.researcher import page_of
from goldstd.runs.pools import sample_notice
from goldstd.web.access import study_page
from goldstd.web.forms import EditForm, refusals_on
from goldstd.web.routes import Routes


class ConsentForm(EditForm, forms.Form):
    text = forms.CharField(
        label="Consent text",
        max_length=texts.LONGEST_CONSENT,
        widget=forms.Textarea(attrs={"rows": 14, "dir": "auto"}),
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
            "instructions": forms.Textarea(attrs={"rows": 8, "dir": "auto"}),
            "example": forms.Textarea(attrs={"rows": 3, "dir": "auto"}),
            "wrong_answers": forms.Textarea(attrs={"rows": 4, "dir": "auto"}),
        }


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
        "sample": sample_notice(study),
        "kinds": [*Link.Kind.choices, *Link.Platform.choices],
        "job": job if job and job.state != Job.State.DONE else None,
        "silent_on_pasting": texts.is_silent_on_pasting(study),
        "consent_is_default": texts.is_default(texts.current_consent(study)),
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
    initial = {"example_key": example_key}
    form = BriefingForm(request.POST or None, instance=current, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            texts.save_briefing(form.instance, form.cleaned_data["example_key"])
            messages.success(request, "The instructions are saved.")
            return redirect("briefing", study.name, task)
    context = {"study": study, "form": form, "task": task, "example_is_hidden": hidden}
    return render(request, "recruit/researcher/briefing.html", context)


# The API


class BallotSerializer(ModelSerializer[Ballot]):
    item = CharField(source="item.key")

    class Meta:
        model = Ballot
        fields = ["item", "round", "offered", "seats", "answered", "taken"]


class BriefingSerializer(ModelSerializer[Briefing]):
    example_item = CharField(
        allow_null=True, required=False, help_text="An item's id; null for the built-in drawing."
    )

    class Meta:
        model = Briefing
        fields = ["instructions", "example", "example_item"]
        fields += ["question", "right_answer", "wrong_answers"]


class ConsentSerializer(ModelSerializer[Consent]):
    text = CharField(max_length=texts.LONGEST_CONSENT)

    class Meta:
        model = Consent
        fields = ["version", "text", "created"]
        read_only_fields = ["version", "created"]


task_api = Routes("tasks", BallotSerializer)


@task_api("GET tasks/<task:task>/")
def read_task(study: Study, task: str) -> TaskProgress:
    """How far the task has come. `full` counts images with all their answers, in each round."""
    return task_progress(study, task)


@task_api("POST tasks/<task:task>/open/")
def start_task(study: Study, task: str, *, sample: int | None = None) -> Job:
    """Open the task. For context, this freezes the current runs' pools.

    A `sample` asks about so many images, drawn at random, or enlarges the sample.
    """
    return tasks.open_task(study, task, sample)


@task_api("POST tasks/<task:task>/close/")
def end_task(study: Study, task: str) -> TaskProgress:
    """Hand out no more images. Those that are out can still be answered."""
    stop_task(study, task)
    return task_progress(study, task)


@task_api("GET tasks/<task:task>/plan/")
def plan_task(
    study: Study, task: str, *, images_per_person: int = option(least=1, most=MOST_IMAGES_A_PERSON)
) -> planning.Plan:
    """How many `places` are needed beyond those open on Prolific, and how long a person takes."""
    derived.read(study, people.review)
    return planning.plan(study, task, images_per_person)


@task_api("GET costs/")
def list_costs(study: Study, given: planning.CostTerms) -> list[planning.Estimate]:
    """What both tasks and a top-up still cost: one person's `reward`, and the `total` with fee."""
    derived.read(study, people.review)
    return planning.estimates(study, given)


@task_api("GET tasks/<task:task>/ballots/")
def list_ballots(study: Study, task: str) -> QuerySet[Ballot]:
    """Progress by item, the emptiest first."""
    return planning.ballots_by_need(study, task)


@task_api("GET tasks/<task:task>/instructions/", gives=BriefingSerializer)
def read_instructions(study: Study, task: str) -> Briefing:
    """The task's instructions, example and comprehension question."""
    return texts.briefing_for(study, task)


@task_api("PUT tasks/<task:task>/instructions/", gives=BriefingSerializer, takes=BriefingSerializer)
def replace_instructions(study: Study, task: str, given: dict[str, Any]) -> Briefing:
    """Replace them."""
    example_key = given.pop("example_item", None) or ""
    texts.save_briefing(Briefing(study=study, task=task, **given), example_key)
    return texts.briefing_for(study, task)


@task_api("GET consents/", gives=ConsentSerializer)
def list_consents(study: Study) -> QuerySet[Consent]:
    """The versions of the consent text, newest first."""
    texts.current_consent(study)
    return study.consents.order_by("-version")


@task_api("POST consents/", gives=ConsentSerializer, takes=ConsentSerializer, status=201)
def add_consent(study: Study, given: dict[str, Any]) -> Consent:
    """Make a changed text the version that newcomers read."""
    return texts.revise_consent(study, given["text"])
