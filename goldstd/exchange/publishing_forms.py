from django import forms

from goldstd.exchange.exports.formats import NAMES
from goldstd.models import CaptionMode


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, name) for name in NAMES])
    caption = forms.ChoiceField(choices=CaptionMode.choices, initial=CaptionMode.SEEN)
    provisional = forms.BooleanField(required=False)


class BundleForm(forms.Form):
    file = forms.FileField(label="Bundle")
    name = forms.CharField(
        label="New title",
        required=False,
        max_length=60,
        help_text="Give one if the original study is here too. Left empty, it keeps its old title.",
    )
