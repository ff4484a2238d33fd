"""The list of studies, and each one's overview and settings."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from annotator.text.languages import COMMON_TAGS, get_language
from goldstd.core.errors import Refusal
from goldstd.jobs import derived
from goldstd.jobs.queue import living_workers
from goldstd.models import Study
from goldstd.recruit.links import language_warning
from goldstd.results.tasks import build_summary
from goldstd.results.views import summary_asked
from goldstd.studies import changes, steps
from goldstd.studies.tasks import delete_study, unfinished_deletions
from goldstd.web.access import researcher, researchers_only, study_page
from goldstd.web.forms import EditForm, refusals_on

_LANGUAGE = forms.CharField(
    label="Language",
    initial="en",
    max_length=35,
    required=False,
    widget=forms.TextInput({"list": "languages", "autocapitalize": "none"}),
    help_text="The tag of the participants' language, such as en, es or pt-BR. "
    "It is fixed once the study has answers or runs.",
)


class NewStudyForm(forms.Form):
    title = forms.CharField(max_length=200, label="Title of the new study")
    language = _LANGUAGE


class CutoffsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[int]:
        numbers = re.findall(r"[^\s,;]+", super().clean(self.prepare_value(value)))
        if not all(re.fullmatch(r"[0-9]{1,3}", number) for number in numbers):
            raise forms.ValidationError("Give whole numbers, such as 10, 15, 20.")
        return sorted(set(map(int, numbers)))


class SettingsForm(EditForm, forms.ModelForm[Study]):
    language_tag = _LANGUAGE
    cutoffs = CutoffsField(label="Score the top k words, for k of")

    class Meta:
        model = Study
        fields = changes.SETTINGS

    def __init__(self, data: Any, study: Study) -> None:
        # A copy, since validation writes the typed values into its instance.
        super().__init__(data, instance=Study.objects.get(pk=study.pk))
        for name, reason in changes.fixed_settings(study).items():
            self.fields[name].help_text = f"Fixed, because {reason}."
            # A page from before it was fixed may send a change, which must be refused aloud.
            self.fields[name].disabled = not self.was_offered(name)
        if not study.language.is_english and not self.was_offered("word_classes"):
            del self.fields["word_classes"]

    def clean_language_tag(self) -> str:
        return str(self.cleaned_data["language_tag"] or self.instance.language_tag)


@researchers_only
def studies(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request.POST or None)
    visible = Study.objects.visible_to(request.user).select_related("owner").order_by("-pk")
    if form.is_valid():
        title, tag = form.cleaned_data["title"], form.cleaned_data["language"] or "en"
        with refusals_on(form):
            return redirect(changes.new_study(title, researcher(request), language_tag=tag))
        # As after a double click.
        if same := visible.filter(title=title, language_tag__iexact=tag).first():
            messages.info(request, "You have a study with this title. This is it.")
            return redirect(same)
    context = {
        "studies": visible,
        "form": form,
        "languages": [get_language(tag) for tag in COMMON_TAGS],
        "deletions": unfinished_deletions(researcher(request)),
        "no_worker": not living_workers().exists(),
    }
    return render(request, "studies/list.html", context)


@study_page("", "overview")
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    all_steps = steps.steps_of(study)
    jobs = study.jobs.filter(parent=None, routine=False)
    context = {
        "study": study,
        "language_notice": language_warning(study),
        "steps": all_steps,
        "next": steps.next_step(all_steps),
        "unfinished": jobs.filter(finished=None).order_by("pk"),
        "finished": jobs.exclude(finished=None).select_related("study").order_by("-pk")[:6],
    }
    if study.runs.exists() and study.ballots.filter(answered__gt=0).exists():
        context["summary"] = derived.read(study, build_summary, **summary_asked(study, QueryDict()))
    return render(request, "studies/overview.html", context)


@study_page("settings/", "settings")
def settings(request: HttpRequest, study: Study) -> HttpResponse:
    form = SettingsForm(request.POST or None, study)
    if form.is_valid():
        try:
            job = changes.change_settings(study, form.changes())
        except Refusal as refusal:
            study.refresh_from_db()
            form.add_error(None, f"Nothing was saved. {refusal}")
        else:
            messages.success(request, "The settings are saved.")
            if "language_tag" in form.changes():
                own = "A consent text, instructions or questions that you wrote stay as they are."
                messages.info(request, own)
            return redirect(job) if job else redirect("settings", study.name)
    is_owner = study.owner_id == request.user.pk
    context = {
        "study": study,
        "form": form,
        "languages": [get_language(tag) for tag in COMMON_TAGS],
        "language_notice": language_warning(study),
        "is_owner": is_owner,
        "members": study.members.order_by("username"),
        "invitations": is_owner and changes.open_invitations(study, researcher(request)),
    }
    return render(request, "studies/settings.html", context)


@study_page("settings/people/<int:people>/", "set-people", post=True)
def set_people(request: HttpRequest, study: Study, people: int) -> HttpResponse:
    """What an import offers when its images have fewer answers than the study asks for."""
    changes.set_people(study, people)
    messages.success(request, f"People per image: {people}.")
    return redirect("exchange-import", study.name)


@study_page("settings/researchers/", "members", post=True)
def change_members(request: HttpRequest, study: Study) -> HttpResponse:
    user, sent = researcher(request), request.POST
    if "remove" in sent:
        changes.remove_member(study, user, sent["remove"])
        outcome = f"{sent['remove']} is off this study."
    elif "invite" in sent:
        changes.invite_researcher(study, user)
        outcome = "Send your colleague the last link under “Open invitations”."
    elif sent.get("revoke", "").isdecimal():
        changes.revoke_member_link(study, user, int(sent["revoke"]))
        outcome = "The invitation is revoked."
    else:
        changes.add_member(study, user, username := sent.get("username", "").strip())
        outcome = f"{username} is one of this study's researchers."
    messages.success(request, outcome)
    return redirect("settings", study.name)


@study_page("settings/delete/", "study-delete", post=True)
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    if request.POST.get("name", "").strip() != study.name:
        raise Refusal(f"Nothing was deleted. To delete the study, type its name: {study.name}")
    delete_study(study, researcher(request))
    messages.success(request, f"“{study}” is closed to everyone, and is being erased.")
    return redirect("studies")
