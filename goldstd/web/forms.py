"""An action's form, and forms that edit what a colleague may be editing too (rule 15)."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, ClassVar, TypeVar
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.core.files import File

from goldstd.core.errors import Refusal
from goldstd.core.options import Option, filled, options_of

T = TypeVar("T")
_SHOWN = "as_shown"


class ActionForm(forms.Form):
    """The form of a dataclass of `options`. Once it is valid, `given` is that dataclass.

    A field that a subclass declares stands in for the action's own.
    """

    action: ClassVar[Any]
    without: ClassVar[tuple[str, ...]] = ()
    given: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        options = [each for each in options_of(self.action) if each.name not in self.without]
        self.fields = {each.key: _form_field(each) for each in options} | self.fields

    def clean(self) -> None:
        if not self.errors:
            with refusals_on(self):
                self.given = filled(self.action, self.cleaned_data)


@contextmanager
def refusals_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Make a refusal an error of the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(field, str(refusal))


def read(action: type[T], data: Any, files: Any = None) -> T:
    """The action in a query or a hand-written form, or a refusal that names the first fault."""
    form = type("Form", (ActionForm,), {"action": action})(data, files)
    for key, faults in form.errors.items():
        raise Refusal(f"{form[key].label}: {faults[0]}" if key in form.fields else faults[0])
    given: T = form.given
    return given


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class ListField(forms.Field):
    """The lines of a text box, or the values of a key that is sent several times."""

    widget = forms.MultipleHiddenInput

    def __init__(self, entry: forms.Field, **about: Any) -> None:
        super().__init__(**about)
        self.entry = entry

    def to_python(self, value: Any) -> list[Any]:
        if isinstance(value, str):
            value = [line.strip() for line in value.splitlines()]
        return [self.entry.clean(each) for each in value or () if each != ""]

    def prepare_value(self, value: Any) -> Any:
        is_box = isinstance(self.widget, forms.Textarea)
        return "\n".join(value) if is_box and isinstance(value, list | tuple) else value


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        return super().to_python(value.replace("\r\n", "\n") if value else value)


def _form_field(each: Option) -> forms.Field:
    about: dict[str, Any] = {"label": each.label or None, "help_text": each.help}
    about |= {"required": each.is_required, "initial": None if each.is_required else each.default}
    if each.rows:
        about["widget"] = forms.Textarea({"rows": each.rows})
        if each.is_list:
            about["help_text"] = f"{each.help} One on each line.".strip()
    if each.choices:
        labels = each.choices if isinstance(each.choices, dict) else {c: c for c in each.choices}
        about |= {"choices": labels, "coerce": each.type}
        if each.is_list:
            return forms.TypedMultipleChoiceField(widget=forms.CheckboxSelectMultiple, **about)
        return forms.TypedChoiceField(empty_value=None, **about)
    if each.is_list:
        about |= {"widget": FilesInput} if each.type is File else {}
        return ListField(_form_field(each.entry), **about)
    if each.type is bool:
        return forms.BooleanField(**about)
    if each.type is File:
        return forms.FileField(allow_empty_file=True, **about)
    if each.type is str:
        return TextField(max_length=each.longest, empty_value="" if each.blank else None, **about)
    about |= {"min_value": each.least, "max_value": each.most}
    if each.type is Decimal:
        return forms.DecimalField(decimal_places=each.decimals, **about)
    return forms.IntegerField(**about) if each.type is int else forms.FloatField(**about)


class EditForm(forms.BaseForm):
    """Undoes no change that its user has not seen.

    Put it first among a form's bases, with the stored values as the form's initial ones. The page
    carries a digest of each value that it showed. A field that was left alone is then cleaned to
    what is stored now, and one that both people changed is an error, once.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields[_SHOWN] = forms.CharField(
            widget=forms.HiddenInput, required=False, initial=lambda: urlencode(self._stored())
        )

    def full_clean(self) -> None:
        if not self.is_bound:
            return super().full_clean()
        stored, shown = self._stored(), self._shown()
        sent = {name: _digest(self[name].data) for name in stored if name in shown}
        left_alone = [name for name in sent if sent[name] == shown[name]]
        # Django cleans a disabled field to its initial value.
        for name in left_alone:
            self.fields[name].disabled = True
        super().full_clean()
        for name in left_alone:
            self.fields[name].disabled = False
        self.cleaned_data.pop(_SHOWN, None)
        for name in sent:
            if name not in left_alone and stored[name] not in (shown[name], sent[name]):
                self.add_error(
                    name,
                    f"Nothing was saved: someone changed this to “{self._as_text(name)[:200]}” "
                    "after you opened the page. Save again to replace their change with yours.",
                )
                shown[name] = stored[name]
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data[self.add_prefix(_SHOWN)] = urlencode(shown)

    def was_offered(self, name: str) -> bool:
        """Whether the page that sent the form let its user change this field."""
        return self.add_prefix(name) in self.data or name in self._shown()

    def changes(self) -> dict[str, Any]:
        """The cleaned values that differ from the stored ones. Write no others."""
        cleaned = self.cleaned_data
        return {name: cleaned[name] for name in cleaned if cleaned[name] != self[name].initial}

    def _shown(self) -> dict[str, str]:
        return dict(parse_qsl(self.data.get(self.add_prefix(_SHOWN)) or ""))

    def _stored(self) -> dict[str, str]:
        return {
            name: _digest(self._as_text(name))
            for name, field in self.fields.items()
            if name != _SHOWN and not field.disabled and not isinstance(field, forms.FileField)
        }

    def _as_text(self, name: str) -> str:
        value = self.fields[name].prepare_value(self[name].initial)
        return "" if value is None else str(value)


def _digest(value: object) -> str:
    text = "" if value is None else str(value).replace("\r\n", "\n").strip()
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
