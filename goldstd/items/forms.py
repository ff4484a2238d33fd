from typing import Any

from django import forms

from goldstd.corpus.corrections import CORRECTABLE
from goldstd.corpus.options import ImportOptions, NewSplit
from goldstd.corpus.storage import MAX_FIELD_CHARACTERS, MAX_TEXT_CHARACTERS
from goldstd.forms import ActionForm, EditForm, FilesInput, ListField, TextField
from goldstd.models import Item


class ImportForm(ActionForm):
    action = ImportOptions
    uploads = ListField(
        forms.FileField(allow_empty_file=True),
        label="Files",
        required=False,
        widget=FilesInput,
        help_text="Photos, pages, tables or zips, up to 1,000 files. Send a folder as a zip.",
    )
    urls = ListField(
        forms.CharField(),
        label="Web addresses",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One page on each line.",
    )


class SplitForm(ActionForm):
    action = NewSplit


def _box(label: str, rows: int, most: int, help_text: str = "") -> forms.Field:
    box = forms.Textarea({"rows": rows})
    return TextField(label=label, required=False, max_length=most, widget=box, help_text=help_text)


class CorrectionForm(EditForm, forms.Form):
    title = _box("Title", 2, MAX_FIELD_CHARACTERS)
    caption = _box("Caption", 3, MAX_FIELD_CHARACTERS)
    alt = _box("Alt text", 3, MAX_FIELD_CHARACTERS)
    text = _box("Text", 16, MAX_TEXT_CHARACTERS, "Leave an empty line between paragraphs.")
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
