from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from goldstd.access import create_study, researcher, study_view
from goldstd.addresses import public_url
from goldstd.errors import Refusal
from goldstd.models import Study
from goldstd.studies import accounts, changes, steps
from goldstd.studies.forms import NewStudyForm, SettingsForm
from goldstd.studies.tasks import delete_study


@login_required
def studies(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect(create_study(form.cleaned_data["title"], researcher(request)))
        except Refusal as refusal:
            form.add_error("title", str(refusal))
    visible = Study.objects.visible_to(request.user).select_related("owner").order_by("-pk")
    return render(request, "studies/list.html", {"studies": visible, "form": form})


@study_view
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    all_steps = steps.steps_of(study)
    jobs = study.jobs.filter(parent=None, routine=False)
    context = {
        "study": study,
        "steps": all_steps,
        "next": steps.next_step(all_steps),
        "unfinished": jobs.filter(finished=None).order_by("pk"),
        "finished": jobs.exclude(finished=None).select_related("study").order_by("-pk")[:6],
    }
    return render(request, "studies/overview.html", context)


@study_view
def settings(request: HttpRequest, study: Study) -> HttpResponse:
    form = SettingsForm(request.POST or None, study)
    if form.is_valid():
        changes.change_settings(study, form.cleaned_data)
        messages.success(request, "The settings are saved.")
        return redirect("settings", study.name)
    context = {
        "study": study,
        "form": form,
        "is_owner": study.owner_id == request.user.pk,
        "members": study.members.order_by("username"),
    }
    return render(request, "studies/settings.html", context)


@require_POST
@study_view
def members(request: HttpRequest, study: Study) -> HttpResponse:
    user = researcher(request)
    if username := request.POST.get("remove"):
        changes.remove_member(study, user, username)
    elif "invite" in request.POST:
        changes.check_owner(study, user)
        link = public_url(accounts.invitation_path(study))
        messages.success(
            request, f"Send your colleague this link. It works once, for a week: {link}"
        )
    else:
        changes.add_member(study, user, request.POST.get("username", "").strip())
    return redirect("settings", study.name)


@require_POST
@study_view
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    if request.POST.get("name", "").strip() != study.name:
        raise Refusal(f"Nothing was deleted. To delete the study, type its name: {study.name}")
    delete_study(study, researcher(request))
    messages.success(request, f"“{study}” is deleted.")
    return redirect("studies")
