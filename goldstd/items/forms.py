from typing import Any

from django import forms

from goldstd.corpus.corrections import CORRECTABLE
from goldstd.corpus.options import PAPERS_SPLIT, ImportOptions, parse_shares
from goldstd.corpus.starting import check_import
from goldstd.corpus.storage import MAX_FIELD_CHARACTERS, MAX_TEXT_CHARACTERS
from goldstd.errors import Refusal
from goldstd.forms import EditForm
from goldstd.items.selection import ACTIONS
from goldstd.models import Item

_SPLIT_HELP = f"Dev to test, such as the paper's {PAPERS_SPLIT}, or train:dev:test."


def _check_ratio(ratio: str) -> None:
    try:
        parse_shares(ratio)
    except Refusal as refusal:
        raise forms.ValidationError(str(refusal)) from None


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, each) for each in data or []]


class ImportForm(forms.Form):
    uploads = FilesField(
        label="Files",
        required=False,
        allow_empty_file=True,
        help_text="Photos, pages, tables or zips, up to 1,000 files. Send a folder as a zip.",
    )
    urls = forms.CharField(
        label="Web addresses",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One page on each line.",
    )
    split = forms.CharField(
        required=False,
        validators=[_check_ratio],
        help_text=f"For items that name no split. {_SPLIT_HELP} Left empty, they are all test.",
    )
    seed = forms.IntegerField(label="Seed of the split", required=False, initial=0)
    all_images = forms.BooleanField(
        label="All images: make an item of every picture of a page, not only of the first",
        required=False,
    )
    paper_filter = forms.BooleanField(
        label="Keep only pages with one image, of 275 to 1,000 pixels a side (the paper's filter)",
        required=False,
    )
    fetch_images = forms.BooleanField(
        label="Download images that a saved page or a table gives by web address",
        required=False,
    )
    columns = forms.CharField(
        label="Columns of a table",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="For other headings than ours, one on each line, such as image=Photo. "
        "If no image column is found, you are shown the table and asked.",
    )

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        self.sources = [*given["uploads"], *_lines(given["urls"])]
        self.options = ImportOptions(
            paper_filter=given["paper_filter"],
            fetch_images=given["fetch_images"],
            split=given["split"],
            seed=given["seed"] or 0,
            columns=_lines(given["columns"]),
            all_images=given["all_images"],
        )
        try:
            check_import(self.sources, self.options)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


class SplitForm(forms.Form):
    ratio = forms.CharField(label="Shares", initial=PAPERS_SPLIT, help_text=_SPLIT_HELP)
    seed = forms.IntegerField(initial=0)


class IdsField(forms.TypedMultipleChoiceField):
    """Whether each is an item of the study is for the action to say."""

    def valid_value(self, value: str) -> bool:
        return value.isdecimal() and len(value) < 19


class SelectionForm(forms.Form):
    action = forms.ChoiceField(choices=[(action, action) for action in ACTIONS])
    items = IdsField(coerce=int)


class LinesField(forms.CharField):
    def __init__(self, label: str, rows: int, most: int, help_text: str = "") -> None:
        widget = forms.Textarea({"rows": rows})
        super().__init__(
            label=label, required=False, max_length=most, widget=widget, help_text=help_text
        )

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class CorrectionForm(EditForm, forms.Form):
    title = LinesField("Title", 2, MAX_FIELD_CHARACTERS)
    caption = LinesField("Caption", 3, MAX_FIELD_CHARACTERS)
    alt = LinesField("Alt text", 3, MAX_FIELD_CHARACTERS)
    text = LinesField("Text", 16, MAX_TEXT_CHARACTERS, "Leave an empty line between paragraphs.")
    paragraphs_before_image = forms.IntegerField(
        label="Paragraphs before the image",
        min_value=0,
        max_value=10**6,
        help_text="If you leave this alone, the image keeps its place as you edit the text.",
    )

    def __init__(self, data: Any, item: Item) -> None:
        super().__init__(data, initial={name: getattr(item, name) for name in CORRECTABLE})
        for name in CORRECTABLE:
            self.fields[name].disabled = self.is_bound and not self.was_offered(name)
