"""Trying a model's prompts, and running them."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotator._vlm import local
from annotator.systems import get_system
from goldstd.access import study_page
from goldstd.forms import refusals_on
from goldstd.models import Job, Study
from goldstd.runs.endpoints import allowed_endpoints
from goldstd.runs.forms import setting_field
from goldstd.runs.request import MOST_PROMPTS, VLM, RunRequest
from goldstd.runs.tasks import start_runs
from goldstd.runs.trying import start_try, tries

_LABELS = {
    "endpoint": "Where it runs",
    "model": "Model",
    "sees": "What it sees",
    "reply": "Read its reply as",
    "max_tokens": "Most tokens in a reply",
    "temperature": "Temperature",
    "text_words": "Words of the page",
    "concurrency": "Requests at once",
    "timeout": "Time limit",
}
_FIRST = ("endpoint", "model", "sees")


class ModelForm(forms.Form):
    prefix = "model"

    def __init__(self, data: Any = None, earlier: RunRequest | None = None) -> None:
        earlier = earlier or RunRequest()
        initial = dict(earlier.parameters)
        own = {"name": earlier.name, "prompt": initial.get("prompt", "")}
        for number, each in enumerate(earlier.prompts or [own]):
            initial |= {f"{part}_{number}": text for part, text in each.items()}
        super().__init__(data, initial=initial)
        for name, label in _LABELS.items():
            self.fields[name] = setting_field(label, get_system(VLM).parameters[name])
        here = [] if local.missing() else [("", "On this machine")]
        self.places = here + [(address, address) for address in allowed_endpoints()]
        self.fields["endpoint"].widget = forms.Select(choices=self.places)
        self.fields["endpoint"].help_text = (
            "Images and pages go only to the place that you choose. Whoever runs this site can "
            "add endpoints."
        )
        for number in range(MOST_PROMPTS):
            self.fields[f"prompt_{number}"] = forms.CharField(
                label=f"Prompt {number + 1}" if number else "Prompt",
                required=False,
                widget=forms.Textarea({"rows": 3}),
                help_text="" if number else "Leave it empty for one that suits the model.",
            )
            self.fields[f"name_{number}"] = forms.CharField(
                label=f"Name of prompt {number + 1} in tables" if number else "Name in tables",
                required=False,
            )

    def first_settings(self) -> list[forms.BoundField]:
        return [self[name] for name in _FIRST]

    def other_settings(self) -> list[forms.BoundField]:
        return [self[name] for name in _LABELS if name not in _FIRST]

    def prompts(self) -> list[list[forms.BoundField]]:
        """Those in use, and then an empty one."""
        pairs = [[self[f"prompt_{n}"], self[f"name_{n}"]] for n in range(MOST_PROMPTS)]
        used = max(n for n, pair in enumerate(pairs) if not n or any(f.value() for f in pair))
        return pairs[: used + 2]

    def request(self) -> RunRequest:
        given = self.cleaned_data
        prompts = [
            {"name": given[f"name_{n}"], "prompt": given[f"prompt_{n}"]}
            for n in range(MOST_PROMPTS)
            if not n or given[f"name_{n}"] or given[f"prompt_{n}"]
        ]
        parameters = {name: given[name] for name in _LABELS if given[name]}
        return RunRequest([VLM], parameters, prompts=prompts)


def form_after(tried: Job | None) -> ModelForm:
    return ModelForm(earlier=RunRequest(**tried.arguments["request"]) if tried else None)


@study_page("systems/model/", "model")
@study_page("systems/model/tries/<int:pk>/", "model-tried")
def model(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    """The form, with what try `pk` gave, or else the last try."""
    job = tries(study).first() if pk is None else get_object_or_404(tries(study), pk=pk)
    form = ModelForm(request.POST) if request.method == "POST" else form_after(job)
    if form.is_valid():
        with refusals_on(form):
            if "run" in request.POST:
                start_runs(study, form.request())
                return redirect("systems", study.name)
            return redirect("model-tried", study.name, start_try(study, form.request()).pk)
    replies = job.result.get("replies", []) if job else []
    items = study.items.filter(key__in=[reply["item"] for reply in replies]).only("study", "key")
    context = {
        "study": study,
        "job": job,
        "model_form": form,
        "prompts": {reply["system"]: reply["prompt"] for reply in replies},
        "rows": [(i, [r for r in replies if r["item"] == i.key]) for i in items.order_by("pk")],
    }
    return render(request, "runs/model.html", context)
