"""The forms of the Collect pages."""

from django import forms
from django.http import QueryDict

from goldstd.forms import ActionForm, EditForm
from goldstd.models import Briefing, Link
from goldstd.recruit.costs import CostTerms
from goldstd.recruit.links import PROLIFIC_CODES, TERMS
from goldstd.recruit.platforms import PRESETS
from goldstd.recruit.texts import LONGEST_CONSENT

USUAL_IMAGES = 20


class LinkForm(EditForm, forms.ModelForm[Link]):
    """Offers only what the link's kind uses."""

    class Meta:
        model = Link
        fields = TERMS

    def __init__(self, sent: QueryDict | None, instance: Link) -> None:
        super().__init__(sent, instance=instance)
        if instance.kind != Link.Kind.GENERIC:
            del self.fields["id_parameter"], self.fields["return_url"]
        elif preset := PRESETS.get(instance.platform):
            self.fields["return_url"].help_text = preset.return_help
        if instance.kind == Link.Kind.PROLIFIC:
            self.fields["images_per_person"].required = True
            self.fields["images_per_person"].help_text = "Everyone does the same number."
            for name in PROLIFIC_CODES:
                self.fields[name].help_text = "Leave it empty to get one, or paste Prolific's."
            return
        del self.fields["no_consent_code"], self.fields["failed_attention_code"]
        if instance.is_for_volunteers:
            del self.fields["completion_code"]
        else:
            own = "Leave it empty, and each person gets a code of their own."
            self.fields["completion_code"].help_text = own


class PlanForm(ActionForm):
    action = CostTerms


class ConsentForm(EditForm, forms.Form):
    text = forms.CharField(
        label="Consent text",
        max_length=LONGEST_CONSENT,
        widget=forms.Textarea(attrs={"rows": 14}),
        help_text="Plain text. A blank line starts a paragraph, and addresses become links.",
    )


class BriefingForm(EditForm, forms.ModelForm[Briefing]):
    example_key = forms.CharField(
        label="Example image",
        required=False,
        help_text="The id of an item that people do not annotate. Empty for the built-in drawing.",
    )
    field_order = ["instructions", "example_key"]

    class Meta:
        model = Briefing
        fields = ["instructions", "example", "question", "right_answer", "wrong_answers"]
        widgets = {
            "instructions": forms.Textarea(attrs={"rows": 8}),
            "example": forms.Textarea(attrs={"rows": 3}),
            "wrong_answers": forms.Textarea(attrs={"rows": 4}),
        }
