"""The controls for a run's settings. `request.checked` judges their values."""

from typing import Any, ClassVar

from django import forms

from annotator.systems import get_system
from annotator.systems.base import Parameter, System
from annotator.vlm import local
from goldstd.core.errors import Refusal
from goldstd.models import Gold, Job, Study
from goldstd.runs import request
from goldstd.runs.annotating import text_in
from goldstd.runs.endpoints import offered
from goldstd.runs.judging import JudgeOptions
from goldstd.runs.request import MOST_MODELS, MOST_PROMPTS, VLM, RunOptions, RunRequest
from goldstd.web.forms import ActionForm


class RunForm(ActionForm):
    """The settings that all systems share."""

    action = RunOptions
    without: ClassVar[tuple[str, ...]] = ("systems", "name")

    models_from = forms.ModelChoiceField(
        Study.objects.none(),
        label="Learners use the models of",
        required=False,
        empty_label="This study",
        help_text="A study that is too small to train on can use a larger one's.",
    )

    def __init__(self, data: Any, *, study: Study, user: Any) -> None:
        super().__init__(data)
        others = Study.objects.visible_to(user).exclude(pk=study.pk).order_by("name")
        others = others.filter(language_tag__regex=f"^{study.language.code}(-|$)")
        self.fields["models_from"].queryset = others  # type: ignore[attr-defined]
        bases = [("", "Default (WordNet)"), *((name, name) for name in request.knowledge_names())]
        self.fields["knowledge"].widget = forms.Select(choices=bases)
        self.text = text_in(study) if study.language.is_english else set()
        golds = [(g, Gold(g).label) for g in study.golds if self.text or g != Gold.CAPTION]
        self.fields["learn_from"].widget = forms.Select(choices=[("", "Default"), *golds])
        if not self.text:
            self.fields["knowledge"].widget = forms.HiddenInput()
            self.fields["learn_from"].help_text = ""

    def request(self, systems: list[str], **more: Any) -> RunRequest:
        teacher = self.cleaned_data["models_from"]
        given = vars(self.given) | {"systems": systems, "models_from": teacher and teacher.pk}
        return RunRequest(**given, **more)


class VariantForm(RunForm):
    """One system, with its own settings."""

    without = ("systems",)

    def __init__(self, data: Any, system: System, *, study: Study, user: Any) -> None:
        super().__init__(data, study=study, user=user)
        self.system = system
        if not system.learns_from_any_gold:
            self.fields["learn_from"].widget = forms.HiddenInput()
        if not system.learn:
            self.fields["models_from"].widget = forms.HiddenInput()
        own = {f"set_{name}": setting_field(name, p) for name, p in system.parameters.items()}
        self.fields = {**own, **self.fields}

    def variant(self) -> RunRequest:
        parameters = {name: self.cleaned_data[f"set_{name}"] for name in self.system.parameters}
        return self.request([self.system.name], parameters=parameters)


def setting_field(label: str, parameter: Parameter) -> forms.Field:
    shown: dict[str, Any] = {"label": label, "initial": parameter.default, "required": False}
    if isinstance(parameter.default, bool):
        return forms.BooleanField(help_text=parameter.help, **shown)
    if parameter.choices:
        shown["widget"] = forms.Select(choices=[(c, c) for c in parameter.choices])
    elif not isinstance(parameter.default, str):
        shown["widget"] = forms.NumberInput({"step": "any"})
    return forms.CharField(help_text=parameter.help, **shown)


_LABELS = {
    "sees": "What it sees",
    "reply": "Read its reply as",
    "max_tokens": "Most tokens in a reply",
    "temperature": "Temperature",
    "text_words": "Words of the page",
    "concurrency": "Requests at once",
    "timeout": "Time limit",
}
_MODEL_FIELDS = [("endpoint", "model")]
_MODEL_FIELDS += [(f"endpoint_{n}", f"model_{n}") for n in range(1, MOST_MODELS)]
_OF_PAGES = ("sees", "text_words")
_HERE = "here"


def _places(study: Study) -> list[tuple[str, str]]:
    runs_here = study.language.is_english and not local.missing()
    places = [(_HERE, "On this machine")] if runs_here else []
    for place in offered():
        label = f"{place['name']} ({place['model']})" if place["model"] else place["name"]
        places.append((place["address"], label))
    return places


class JudgeForm(ActionForm):
    action = JudgeOptions

    def __init__(self, study: Study, data: Any, earlier: dict[str, Any]) -> None:
        super().__init__(data, initial=earlier if earlier.get("endpoint") else {})
        self.places = _places(study)
        self.fields["endpoint"] = forms.ChoiceField(label="Where it runs", choices=self.places)
        self.fields["model"].help_text = ""
        self.fields["model"].widget.attrs["placeholder"] = "Its usual one"

    def clean_endpoint(self) -> str:
        return "" if self.cleaned_data["endpoint"] == _HERE else str(self.cleaned_data["endpoint"])


class ModelForm(forms.Form):
    prefix = "model"

    def __init__(self, study: Study, data: Any = None, tried: Job | None = None) -> None:
        """With no `data`, it holds what was `tried`."""
        earlier = RunRequest(**tried.arguments["request"]) if tried else RunRequest()
        initial = dict(earlier.parameters)
        own = {"name": earlier.name, "prompt": initial.get("prompt", "")}
        for number, each in enumerate(earlier.prompts or [own]):
            initial |= {f"{part}_{number}": text for part, text in each.items()}
        for (where, model), each in zip(_MODEL_FIELDS, earlier.models, strict=False):
            initial |= {where: each["endpoint"] or _HERE, model: each["model"]}
        super().__init__(data, initial=initial)
        self.has_text, self.items = bool(text_in(study)), study.items.count()
        outdating = study.jobs.filter(kind__in=["runs.systems", "corpus.import"])
        is_fresh = tried and not outdating.filter(pk__gt=tried.pk).exists()
        self.forecast = tried.result.get("forecast") if tried and is_fresh and not data else None
        for name, label in _LABELS.items():
            if self.has_text or name not in _OF_PAGES:
                self.fields[name] = setting_field(label, get_system(VLM).parameters[name])
        self.places = _places(study)
        if not study.language.is_english:
            self.fields["reply"].widget.choices = [("list", "list"), ("keyword", "keyword")]
            self.fields["reply"].help_text = "Choose “keyword” if you ask for only one or two."
        for number, (where, model) in enumerate(_MODEL_FIELDS, 1):
            is_first = number == 1
            places = self.places if is_first else [("", "Not used"), *self.places]
            self.fields[where] = forms.CharField(
                label="Where it runs" if is_first else f"Where model {number} runs",
                required=False,
                widget=forms.Select(choices=places),
            )
            self.fields[model] = forms.CharField(
                label="Model" if is_first else f"Model {number}",
                required=False,
                widget=forms.TextInput({"placeholder": "Its usual one"}),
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

    def models(self) -> list[list[forms.BoundField]]:
        """Those in use come first, so that none is folded away inside an empty one."""
        first, *others = ([self[where], self[model]] for where, model in _MODEL_FIELDS)
        return [first, *sorted(others, key=lambda pair: not any(f.value() for f in pair))]

    def other_settings(self) -> list[forms.BoundField]:
        return [self[name] for name in _LABELS if name in self.fields and name != "sees"]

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
        if lost := [given[m] for where, m in _MODEL_FIELDS[1:] if given[m] and not given[where]]:
            raise Refusal(f"Choose where “{lost[0]}” runs, or clear its name.")
        models = [
            {"endpoint": "" if given[where] == _HERE else given[where], "model": given[model]}
            for where, model in _MODEL_FIELDS
            if given[where] or where == "endpoint"
        ]
        parameters = {name: given[name] for name in _LABELS if given.get(name)}
        return RunRequest([VLM], parameters, prompts=prompts, models=models)
