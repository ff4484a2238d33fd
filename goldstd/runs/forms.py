"""The controls for a run's settings. `request.checked` judges their values."""

from typing import Any, ClassVar

from django import forms

from annotator.systems.base import Parameter, System
from goldstd.forms import ActionForm
from goldstd.models import Gold, Study
from goldstd.runs import knowledge
from goldstd.runs.request import RunOptions, RunRequest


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
        self.fields["models_from"].queryset = others  # type: ignore[attr-defined]
        bases = [("", "Default (WordNet)"), *((name, name) for name in knowledge.names())]
        self.fields["knowledge"].widget = forms.Select(choices=bases)
        self.fields["learn_from"].widget = forms.Select(choices=[("", "Default"), *Gold.choices])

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
