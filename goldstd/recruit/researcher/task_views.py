"""Opening, closing and watching the tasks, editing what participants read, and reported images."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from goldstd.collect.ballots import close_task, hold_back, left_out, release, task_progress
from goldstd.collect.imported import descriptions_notice
from goldstd.jobs import derived
from goldstd.models import Briefing, Job, Link, Report, Study, Task
from goldstd.recruit import planning as costs
from goldstd.recruit import tasks as opening
from goldstd.recruit import texts
from goldstd.recruit.links import check_address, join_url, proof_file
from goldstd.recruit.people import review
from goldstd.recruit.planning import ballots_by_need
from goldstd.recruit.prolific.places import pause_recruiting
from goldstd.web.access import study_page
from goldstd.web.forms import ActionForm, EditForm, refusals_on

ROWS = 50
USUAL_IMAGES = 20


class PlanForm(ActionForm):
    action = costs.CostTerms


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


@study_page("collect/", "collect")
def collect(request: HttpRequest, study: Study) -> HttpResponse:
    links = list(study.links.order_by("pk"))
    tasks = [
        {
            "progress": task_progress(study, task),
            "left_out": left_out(study, task),
            "links": [(link, join_url(link)) for link in links if link.task == task],
        }
        for task in Task.values
    ]
    job = study.jobs.filter(key=opening.INTUITION_JOB).order_by("-pk").first()
    context = {
        "study": study,
        "tasks": tasks,
        "descriptions": descriptions_notice(study),
        "kinds": [*Link.Kind.choices, *Link.Platform.choices],
        "job": job if job and job.state != Job.State.DONE else None,
        "silent_on_pasting": texts.is_silent_on_pasting(study),
        "consent_is_default": not study.consents.filter(version__gt=1).exists(),
    }
    return render(request, "recruit/researcher/collect.html", context)


@study_page("collect/<task:task>/open/", "task-open", post=True)
def open_task(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    include = "include" in request.POST
    job = opening.include_new_items(study) if include else opening.open_task(study, task)
    return redirect("collect", study.name) if task == Task.INTUITION else redirect(job)


@study_page("collect/<task:task>/close/", "task-close", post=True)
def close(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    pause_recruiting(study, task=task)
    close_task(study, task)
    messages.success(request, f"The {task} task is closed. Images already out can be answered.")
    return redirect("collect", study.name)


@study_page("collect/plan/", "plan")
def planning(request: HttpRequest, study: Study) -> HttpResponse:
    query, usual = request.GET.copy(), costs.CostTerms(USUAL_IMAGES)
    for name in ("images_per_person", "hourly", "fee"):
        query.setdefault(name, getattr(usual, name))
    form = PlanForm(query)
    estimates = costs.estimates(study, form.given) if form.is_valid() else []
    context = {
        "study": study,
        "form": form,
        "estimates": estimates,
        "total": sum(estimate.total for estimate in estimates),
        "reading_minutes": costs.READING_MINUTES,
        "stale": not derived.read(study, review).up_to_date,
    }
    return render(request, "recruit/researcher/plan.html", context)


@study_page("collect/<task:task>/", "task-progress")
def progress(request: HttpRequest, study: Study, task: str) -> HttpResponse:
    page = Paginator(ballots_by_need(study, task), ROWS).get_page(request.GET.get("page"))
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
