from django import forms

from goldstd.exchange.imports.run_file import EVERY_SYSTEM
from goldstd.models import CaptionMode
from goldstd.runs.names import LONGEST_NAME

_SKIP_UNKNOWN = "Skip items that are not in this study"


class AnswersForm(forms.Form):
    prefix = "answers"

    file = forms.FileField(
        help_text="A table (CSV, Excel, JSON Lines or Parquet), Label Studio's JSON "
        "export, or COCO's, Flickr's or Karpathy's captions."
    )
    field = forms.CharField(
        label="Label Studio field",
        required=False,
        max_length=200,
        help_text="Only if its project has several: the one that holds the keywords.",
    )
    server = forms.IntegerField(
        label="Label Studio server",
        required=False,
        min_value=1,
        max_value=99,
        help_text="Only for a further project: 1 if it is on the first one's server, 2 if not.",
    )
    new_people = forms.BooleanField(
        label="Unknown ids are new people",
        required=False,
        help_text="Only for a study that was restored from a bundle, and so lacks people's ids.",
    )
    simulated = forms.BooleanField(
        label="A program made these answers",
        required=False,
        help_text="They are marked as simulated everywhere, and the study then takes no real ones.",
    )
    skip_unknown = forms.BooleanField(label=_SKIP_UNKNOWN, required=False)


class RunForm(forms.Form):
    prefix = "run"

    file = forms.FileField(help_text="A table (CSV, Excel, JSON Lines or Parquet), or a TREC run.")
    name = forms.CharField(
        label="System's name",
        max_length=LONGEST_NAME,
        help_text=f"For a file of several systems, one of their names, or “{EVERY_SYSTEM}”.",
    )
    caption = forms.ChoiceField(
        label="Captions",
        required=False,
        choices=[
            ("", "As the file says, or else seen"),
            (CaptionMode.SEEN.value, "Seen by the system"),
            (CaptionMode.WITHHELD.value, "Withheld from the system"),
        ],
        help_text="Only a run made without captions is scored against them.",
    )
    skip_unknown = forms.BooleanField(label=_SKIP_UNKNOWN, required=False)
